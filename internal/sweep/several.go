package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/enisweep/enisweep/internal/lookup"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/parallel"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/source/named"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/text"
)

const (
	// CloudFormation and Lambda allow the whole account few calls a second, and a plan makes its calls in one go.
	plansAtOnce = 4
	// maxScannedENIs is the most that Orphans reads. The function's lower limit is for its memory.
	maxScannedENIs = 200_000
)

// NotSwept is a stack that matches a glob, and has no plan.
type NotSwept struct {
	cfn.Summary
	Why string
	// Unfinished says that somebody has tried to delete it.
	Unfinished bool
	// Err is why it could not be read.
	Err error
}

// ProposeSeveral plans for the stacks that were named, and for those that may be swept and match a glob, in
// the order in which they can be deleted. It calls onPlan after each.
func (r Request) ProposeSeveral(interrupt context.Context, names, globs []string, onPlan func(done, all int)) ([]Proposal, []NotSwept, error) {
	var subjects, listed []Subject
	for _, name := range names {
		subjects = append(subjects, Subject{Stack: name})
	}
	if len(globs) > 0 {
		var err error
		if listed, err = r.rootStacks(interrupt, cfn.Existing()); err != nil {
			return nil, nil, err
		}
		listed = slices.DeleteFunc(listed, func(s Subject) bool { return !props.MatchesAny(globs, s.Stack) })
	}
	for _, s := range listed {
		if s.Listed.Status.Removing() || s.Listed.Status.DeleteFailed() {
			subjects = append(subjects, s)
		}
	}
	all := withoutRepeats(proposeEach(subjects, onPlan, func(s Subject) Proposal { return r.Propose(interrupt, s) }))
	all, notSwept := setAside(all, listed)
	for i, n := range notSwept {
		if n.Unfinished {
			notSwept[i] = r.unlessKept(interrupt, n)
		}
	}
	if all = r.inOrder(interrupt, all); interrupt.Err() != nil {
		return nil, nil, ErrInterrupted
	}
	return all, notSwept, nil
}

// setAside takes out what only a glob has matched, if it is tagged enisweep:keep or has become healthy since it was listed. A kept stack that
// RetryDelete applies to stays in, to be refused in so many words. It returns all the listed stacks that are left without a plan.
func setAside(all []Proposal, listed []Subject) (planned []Proposal, notSwept []NotSwept) {
	why := map[string]NotSwept{}
	for _, s := range listed {
		why[s.Stack] = notBeingDeleted(*s.Listed)
	}
	for _, p := range all {
		healthy, isHealthy := errors.AsType[*cfn.HealthyError](p.Plan.Err)
		switch tree := p.Plan.Tree; {
		case p.Listed != nil && isHealthy:
			now := *p.Listed
			now.Status, now.Reason = healthy.Stack.Status, healthy.Stack.Reason
			why[p.Stack] = notBeingDeleted(now)
		case p.Listed != nil && tree != nil && tree.Named.Kept() && !p.wantsDeletion(p.Plan):
			why[p.Stack] = kept(*p.Listed)
		default:
			planned = append(planned, p)
			delete(why, stack.NameOf(p.Stack))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(why)) {
		notSwept = append(notSwept, why[name])
	}
	return planned, notSwept
}

func kept(s cfn.Summary) NotSwept {
	return NotSwept{Summary: s, Why: "it is tagged " + network.KeepTag}
}

// unlessKept reads the tags of a stack whose deletion was cancelled and of its nested stacks, which
// a listing lacks. Nobody is told to delete a stack again unless it is known that none of them is kept.
func (r Request) unlessKept(interrupt context.Context, n NotSwept) NotSwept {
	ctx, cancel := context.WithDeadline(interrupt, r.Deadline)
	defer cancel()
	tree, err := cfn.DescribeTree(ctx, r.AWS, n.ID)
	switch tagged := tree.KeptStack(); {
	case err != nil:
		return NotSwept{Summary: n.Summary, Why: n.Why + ". It could not be read, and may be tagged " + network.KeepTag, Err: err}
	case tagged == nil:
		return n
	case tree.Named.Kept():
		return kept(n.Summary)
	default:
		return NotSwept{Summary: n.Summary, Why: "its nested stack " + tagged.Name + " is tagged " + network.KeepTag}
	}
}

func notBeingDeleted(s cfn.Summary) NotSwept {
	if !s.Status.Running() && stack.Cancelled(s.Reason) {
		return NotSwept{Summary: s, Why: "CloudFormation cancelled its deletion: " + text.Clip(s.Reason, 300), Unfinished: true}
	}
	return NotSwept{Summary: s, Why: "it is " + string(s.Status) + ", and is not being deleted"}
}

func (r Request) rootStacks(interrupt context.Context, statuses []stack.Status) (subjects []Subject, err error) {
	ctx, cancel := context.WithDeadline(interrupt, r.Deadline)
	defer cancel()
	listed, err := cfn.List(ctx, r.AWS.CloudFormation(), statuses...)
	for _, root := range listed {
		if !root.Nested {
			subjects = append(subjects, Subject{Stack: root.Name, Listed: &root})
		}
	}
	if interrupt.Err() != nil {
		err = ErrInterrupted
	}
	return subjects, err
}

func proposeEach(subjects []Subject, onPlan func(done, all int), propose func(Subject) Proposal) []Proposal {
	all := make([]Proposal, len(subjects))
	var done atomic.Int32
	parallel.Each(subjects, plansAtOnce, func(i int, s Subject) {
		all[i] = propose(s)
		onPlan(int(done.Add(1)), len(all))
	})
	return all
}

// withoutRepeats leaves out a stack that is there twice, or with its root stack.
func withoutRepeats(all []Proposal) (kept []Proposal) {
	has := func(among []Proposal, s *stack.Stack) bool {
		return slices.ContainsFunc(among, func(p Proposal) bool { return p.Plan.Tree != nil && p.Plan.Tree.Named.ID == s.ID })
	}
	for _, p := range all {
		switch tree := p.Plan.Tree; {
		case tree == nil:
			kept = append(kept, p)
		case has(kept, tree.Named), tree.Named != tree.Root() && has(all, tree.Root()):
		default:
			kept = append(kept, p)
		}
	}
	return kept
}

// Orphans returns a plan whose blockers are the Region's ENIs whose owners are proven to be gone. An
// attached ENI is among them only if its service is known to leave ENIs behind; any other is about to be released.
func (r Request) Orphans(interrupt context.Context) Result {
	ctx, cancel := context.WithDeadline(interrupt, r.Deadline)
	defer cancel()
	vpcs, err := observe.VPCs(ctx, r.AWS)
	if interrupt.Err() != nil {
		err = ErrInterrupted
	}
	if err != nil {
		return Result{Outcome: Stopped(err)}
	}
	job, lookUpFor := Job{AWS: r.AWS, Started: time.Now(), Deadline: r.Deadline, Length: r.Length}, time.Until(r.Deadline)*3/4
	d := job.forPerson(&named.Source{AWS: r.AWS, IDs: vpcs, MayStay: true}, nil).planning(planner{limit: lookUpFor})
	d.reading.MaxENIs, d.reading.Lookups = maxScannedENIs, lookup.Options{Budget: lookUpFor, OnlyLikelyOrphans: true}
	plan := r.planInTime(interrupt, job, d)

	if unanswered := len(plan.idsOf(func(b report.Blocker) bool { return b.Code == report.OwnerPending })); unanswered > 0 {
		plan.Errors = append(plan.Errors, fmt.Sprintf("the owners of %d ENIs could not be looked up in time", unanswered))
	}
	plan.Blockers = slices.DeleteFunc(plan.Blockers, func(b report.Blocker) bool {
		leftByOwner := slices.Contains([]report.Code{report.DeleteOrphanENI, report.AwaitingRelease, report.HasElasticIP}, b.Code)
		return b.Kind != network.KindENI || b.Owner.State != owners.Gone.String() || !leftByOwner
	})
	return plan
}
