package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// healthy reports whether a plan is for a stack that nobody has begun to delete.
func healthy(r sweep.Result) bool {
	return r.Stack != nil && r.Stack.Status.Healthy()
}

// sweptTargets returns the targets that exist and may be swept.
func sweptTargets(r sweep.Result) []string {
	ids := []string{}
	for _, t := range r.Targets {
		if t.Depth != decide.None.String() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// showPlan shows what enisweep read and what it found.
func (s *session) showPlan(out *screen, r sweep.Result) {
	if r.Stack != nil {
		name := r.Stack.Name
		if root := r.Tree.Root(); root.ID != r.Stack.ID {
			name += ", nested in " + root.Name + ","
		}
		out.paragraph(hanging(faint, "Stack    "), bold, name+" is "+string(r.Stack.Status))
	}
	out.paragraph(hanging(faint, "Account  "), plain, s.account)
	out.paragraph(hanging(faint, "Region   "), plain, s.region)
	if healthy(r) && r.Stack.Reason != "" { // such as why a deletion was cancelled
		out.paragraph(hanging(faint, "Reason   "), plain, text.Clip(r.Stack.Reason, 300))
	}
	if statusOf(r).DeleteFailed() {
		s.showFailures(out, s.members)
		if inUse := mayBeInUse(r); len(inUse) > 0 {
			out.paragraph(hanging(yellow, "Remains  "), plain, listMembers(inUse, 10)+", which may hold data or serve traffic, and would be deleted with the stack.")
		}
	}
	for _, t := range r.Targets {
		if t.Stack != "" {
			out.paragraph(hanging(yellow, "Warning  "), plain, t.ID+" belongs to stack "+t.Stack+", which is not being deleted. A sweep treats it as about to be deleted.")
		}
	}
	s.showTree(out, r)
	out.blank()
	s.showTally(out, r)
}

// showFailures shows what CloudFormation failed to delete. Where a target failed
// the tree says why; any other failure is beyond a sweep, so its reason is given.
func (s *session) showFailures(out *screen, members []member) {
	var targets, others []string
	for _, m := range members {
		switch {
		case m.Status != "DELETE_FAILED" || m.Type == stack.NestedType:
		case ofNetwork(m.Resource):
			targets = append(targets, m.path)
		default:
			others = append(others, fmt.Sprintf("%s (%s): %s", m.path, m.Type, text.Clip(m.StatusReason, 300)))
		}
	}
	const most = 5
	if len(others) > most {
		others = append(others[:most], fmt.Sprintf("and %d more", len(others)-most))
	}
	out.paragraph(hanging(faint, "Failed   "), plain, text.List(targets, 10))
	for _, failure := range others {
		out.paragraph(hanging(faint, "Failed   "), plain, failure)
	}
}

// counts puts the verdicts in a few words.
func counts(r sweep.Result) string {
	var blocked, waiting, after, later int
	for _, b := range r.Blockers {
		switch {
		case b.Verdict == report.Block:
			blocked++
		case len(b.WaitsFor) > 0:
			after++
		case b.Verdict == report.Wait:
			waiting++
		case awaitsDeletion(r, b):
			later++
		}
	}
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{
		{blocked, "blocked"}, {after, "sweepable after that"}, {len(removable(r)), "sweepable"}, {waiting, "to wait for"},
		{later, "sweepable while the stack is being deleted"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.what))
		}
	}
	return strings.Join(parts, ", ")
}

// showTally sums up a plan.
func (s *session) showTally(out *screen, r sweep.Result) {
	switch tally := counts(r); {
	case statusOf(r) == deleteComplete:
		out.say(green, "The stack is already deleted.")
	case len(sweptTargets(r)) == 0 && r.Stack != nil:
		out.say(bold, "The stack has no security group, subnet or VPC left to delete.")
	case len(sweptTargets(r)) == 0:
		out.say(bold, "Already gone, or not in "+s.where()+". If you expected otherwise, check --region and --profile.")
	case tally != "" && healthy(r):
		out.say(bold, "If the stack were deleted now: "+tally+".")
	case tally != "":
		out.say(bold, tally+".")
	case len(r.Errors) > 0:
		out.say(yellow, "No blocker was seen, but not everything could be read.")
	case healthy(r):
		out.say(green, "If the stack were deleted now, nothing would be in the way.")
	default:
		out.say(green, "Nothing is in the way.")
	}
	if n := len(r.Blockers) - len(s.shown(r)); n > 0 {
		out.say(faint, fmt.Sprintf("Not shown: %d that the stack's own deletion should remove; --all shows them.", n))
	}
}

// withoutSweeper returns those of a healthy stack's security groups, subnets and VPCs that its deletion would reach, and that no sweeper names.
func withoutSweeper(r sweep.Result) []string {
	if !healthy(r) || r.Err != nil {
		return nil
	}
	named := r.Tree.WithSweeper()
	return slices.DeleteFunc(sweptTargets(r), func(id string) bool { return named[id] || network.KindOf(id) == "" })
}

func (s *session) showWithoutSweeper(out *screen, r sweep.Result) {
	var names []string
	for _, id := range withoutSweeper(r) {
		names = append(names, fmt.Sprintf("%s (%s)", s.nameOf(id), id))
	}
	limit := 20
	if s.all {
		limit = len(names)
	}
	switch {
	case len(names) > 0:
		out.say(yellow, "No sweeper in the stack names "+text.List(names, limit)+". Add one, or deploy enisweep with Watch=true.")
	case healthy(r) && len(sweptTargets(r)) > 0:
		out.say(plain, "Each security group, subnet and VPC has a sweeper.")
	}
}
