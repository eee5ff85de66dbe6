package cli

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// showNext ends the output with the step that takes things further, if one does.
func (s *view) showNext(out *screen, r sweep.Result) {
	blocked := slices.DeleteFunc(slices.Clone(r.Blockers), func(b report.Blocker) bool { return b.Verdict != report.Block })
	allBlockedAre := func(test func(report.Blocker) bool) bool {
		return len(blocked) > 0 && !slices.ContainsFunc(blocked, func(b report.Blocker) bool { return !test(b) })
	}
	switch exit := exitFor(r); {
	case healthy(r) && exit != exitClear && exit != exitBlocked:
		out.say(plain, "A sweeper in the stack would remove those, or wait for them.")
	case healthy(r) || len(r.Errors) > 0:
	case r.Tree.KeptStack() != nil:
		out.say(plain, "Stack "+r.Tree.KeptStack().Name+" is tagged "+network.KeepTag+", so enisweep does not delete the stack again.")
	case slices.ContainsFunc(blocked, s.failedMember):
		// Nothing shows that it has been fixed, so --retry-delete would always hold back.
		out.say(plain, "After the fixes above, delete the stack again:")
		out.command(2, s.deleteCommand(r))
	case allBlockedAre(blocksOnlyGateway):
		s.showFix(out, hanging(plain, "Next, "), blocked[0].Fix)
	case allBlockedAre(needsAlsoDelete):
		s.showSweep(out, r, "If those that are blocked may be removed too, run:")
	case slices.ContainsFunc(blocked, needsAlsoDelete):
		s.showSweep(out, r, "After the fixes that have no --also-delete, and if the others may be removed too, run:")
	case exit == exitBlocked:
		s.showSweep(out, r, "After the fixes above, run:")
	case len(s.otherFailures(r)) > 0 && exit == exitClear:
		s.showOtherFailures(out, r, s.otherFailures(r))
	case len(s.otherFailures(r)) > 0:
		s.showSweep(out, r, "No sweep can mend what else failed to delete. Fix that, then run:")
	case exit != exitClear:
		s.showSweep(out, r, "Next:")
	case r.StackStatus().DeleteFailed():
		s.showSweep(out, r, "To delete the stack again:")
	}
}

func needsAlsoDelete(b report.Blocker) bool {
	return b.Code == report.NeedsAlsoDelete || b.Code == report.ForeignRule
}

func blocksOnlyGateway(b report.Blocker) bool {
	return len(b.Targets) == 1 && network.AttachedVPC(b.Targets[0]) != ""
}

// showSweep gives the command that finishes the job, with every flag that the blockers call for.
func (s *view) showSweep(out *screen, r sweep.Result, lead string) {
	var flags []string
	if r.Tree != nil {
		flags = []string{"--retry-delete"}
	}
	if s.roleARN != "" {
		flags = append(flags, "--role-arn", s.roleARN)
	}
	out.say(plain, lead)
	out.command(2, s.commandFor("sweep", s.Subject, r.AlsoDelete, flags...))
}

// showOtherFailures is for a stack that nothing in the network holds up.
func (s *view) showOtherFailures(out *screen, r sweep.Result, failed []stack.Member) {
	first := failed[0]
	out.say(bold, fmt.Sprintf("The failure is not the network's. %s (%s): %s", first.Path, first.Type, text.Clip(first.StatusReason, 300)))
	out.say(plain, "Fix that, then delete the stack again:")
	out.command(2, s.deleteCommand(r))
}

func (s *view) deleteCommand(r sweep.Result) string {
	// The time of the last failure makes the token a new one for each attempt.
	seed := r.Tree.Named.ID
	for _, m := range slices.Concat(r.Tree.Members(), s.failures) {
		seed += m.Updated.String()
	}
	args := []string{"aws", "cloudformation", "delete-stack", "--stack-name", r.Tree.Named.Name, "--client-request-token", stack.RetryToken(seed), "--region", s.signedIn.Region}
	if s.roleARN != "" {
		args = append(args, "--role-arn", s.roleARN)
	}
	return s.withProfile(shellescape.QuoteCommand(args))
}
