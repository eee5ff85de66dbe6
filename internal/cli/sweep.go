package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// rescue is a plan that a person has agreed to, being carried out.
type rescue struct {
	*session
	plan   sweep.Result
	status *tracker
	result sweep.Result // the latest, with the actions of all runs
}

// sweep plans, asks, and carries the plan out.
func (s *session) sweep(ctx context.Context) int {
	s.mayWrite = !s.dryRun
	if s.subject.several() {
		return s.sweepSeveral(ctx)
	}
	plan, talk := s.plan(ctx, false), s.talk()
	if !s.propose(talk, &plan) {
		return s.finish(plan, s.exitUnapplied(plan))
	}
	if !s.confirm(ctx, talk, sweeps(plan), s.deletes(plan), "the stack") {
		return s.finish(plan, s.exitUnapplied(plan))
	}
	status := talk.status("Starting")
	r := s.newRescue(plan, status)
	r.carryOut(ctx)
	status.stop()
	r.showResult(ctx.Err() != nil)
	return s.finish(r.result, exitFor(r.result))
}

// talk returns the screen for the plan, which must be seen where the question is.
func (s *session) talk() *screen {
	if !s.yes && !s.dryRun && terminalWidth(s.out.w) == 0 {
		return newScreen(s.Stderr)
	}
	return s.out
}

// propose shows a plan, and reports whether there is anything to carry out. If not, the plan becomes the result.
func (s *session) propose(talk *screen, plan *sweep.Result) bool {
	if plan.Err != nil {
		return false
	}
	// The sweep would be made for the sake of a deletion that is not going to happen.
	if refusal := s.retryRefusal(*plan); refusal != "" {
		plan.Status, plan.Message = report.Blocked, refusal
		s.complain(s.name + refusal)
		return false
	}
	if s.dryRun && s.json {
		return false
	}
	s.showPlan(talk, *plan)
	if s.deletes(*plan) {
		s.showDeletion(talk, *plan)
	} else if s.retryDelete && statusOf(*plan) != deleteComplete {
		talk.say(plain, "This run will not delete the stack.")
	}
	if !s.dryRun && (sweeps(*plan) || s.deletes(*plan)) {
		return true
	}
	s.showNext(talk, *plan)
	if !s.dryRun && plan.Status == report.Planned {
		plan.Status = report.Clear
		if has(*plan, report.Block) {
			plan.Status = report.Blocked
		}
	}
	return false
}

func (s *session) newRescue(plan sweep.Result, status *status) *rescue {
	return &rescue{session: s, plan: plan, status: status.track(s.name), result: plan}
}

// sweeps reports whether the plan has something to remove or to wait for.
func sweeps(plan sweep.Result) bool { return len(removable(plan)) > 0 || has(plan, report.Wait) }

// deletes reports whether the plan includes deleting the stack.
func (s *session) deletes(plan sweep.Result) bool {
	return s.wantsDeletion(plan) && !has(plan, report.Block) && len(plan.Errors) == 0
}

// wantsDeletion reports whether --retry-delete applies to the stack.
func (s *session) wantsDeletion(plan sweep.Result) bool {
	// Nobody has asked to delete a stack that is only rolling back its creation, and a glob is not that.
	rollingBack := s.foundRunning && strings.HasPrefix(string(statusOf(plan)), "ROLLBACK_") && !statusOf(plan).DeleteFailed()
	return s.retryDelete && !rollingBack && statusOf(plan) != deleteComplete
}

// exitUnapplied is the exit code for a plan that is not carried out.
func (s *session) exitUnapplied(plan sweep.Result) int {
	if exit := exitFor(plan); exit != exitClear || !s.deletes(plan) {
		return exit
	}
	return exitSweepable
}

func (s *session) showDeletion(out *screen, plan sweep.Result) {
	var left []string
	for _, m := range s.members {
		left = append(left, m.path)
	}
	prose := "Once it is clear, stack " + plan.Stack.Name + " is deleted"
	if len(left) > 0 {
		prose += ", with whatever it does not retain of: " + text.List(left, 30)
	}
	out.say(plain, prose+".")
}

// confirm asks the one question, unless --yes has answered it. stacks is what would be deleted, in words.
func (s *session) confirm(ctx context.Context, out *screen, sweeps, deletes bool, stacks string) bool {
	if out.blank(); s.yes {
		return true
	}
	question := "Delete " + stacks
	if sweeps {
		out.say(faint, "ENIs that become orphaned during the sweep are also deleted.")
		question = "Sweep"
		if deletes {
			question = "Sweep and delete " + stacks
		}
	}
	answer, err := s.ask(ctx, fmt.Sprintf("%s in %s? [y/N]", question, s.where()))
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		out.say(plain, "Nothing was changed.")
		return false
	}
	return true
}

func (r *rescue) carryOut(interrupt context.Context) {
	ctx, cancel := context.WithDeadline(interrupt, r.deadline)
	defer cancel()
	if len(sweptTargets(r.plan)) > 0 {
		r.run(ctx)
	}
	if r.deletes(r.plan) && r.clear() {
		r.result.Err = r.deleteStack(ctx)
	}
	// A call that Ctrl-C cut short is no fault.
	if interrupt.Err() != nil && r.result.Err != nil {
		r.result.Status, r.result.Message, r.result.Errors, r.result.Err = report.Timeout, "", nil, nil
	}
}

// run sweeps the plan's targets. The stack goes by its id: by now its name may be another's.
func (r *rescue) run(ctx context.Context) {
	job := r.job("", sweptTargets(r.plan))
	if r.plan.Stack != nil {
		job.Stack = r.plan.Stack.ID
	}
	job.Consent.IDs, job.OnRetry = removable(r.plan), r.status.warn
	job.OnPass = func(result func() sweep.Result) {
		now := result()
		r.status.wrote(now.Actions)
		r.status.progress(now)
	}
	now := sweep.Run(ctx, r.aws, slog.New(slog.DiscardHandler), job)
	r.status.wrote(now.Actions)
	if now.Err != nil {
		now.Tree, now.Stack, now.Targets = r.result.Tree, r.result.Stack, r.result.Targets
	}
	now.Actions = append(r.result.Actions, now.Actions...)
	r.result = now
}

func (r *rescue) showResult(interrupted bool) {
	out, result := r.out, r.result
	if counts(result) != "" {
		r.showTree(out, result)
	}
	if out.blank(); r.name != "" && statusOf(result) != deleteComplete {
		out.paragraph(hanging(faint, "Stack    "), bold, r.subject.stack)
	}
	changes := 0
	for _, a := range result.Actions {
		if a.Result == report.Done {
			changes++
		}
	}
	done := fmt.Sprintf("%d %s in %s.", changes, text.Plural(changes, "change", "changes"), brief(time.Since(r.status.began)))
	remains := ""
	if counts(result) != "" {
		remains = " Left: " + counts(result) + "."
	}
	if statusOf(result).Running() {
		remains += " CloudFormation carries on with the stack."
	}
	switch {
	case statusOf(result) == deleteComplete:
		out.say(green, "Stack "+result.Stack.Name+" is deleted. "+done)
		if root := r.plan.Tree.Root(); root.ID != r.plan.Stack.ID {
			out.say(plain, "Stack "+root.Name+", its root stack, was not touched. To look at that:")
			out.command(2, r.withProfile("enisweep explain "+root.Name+" --region "+r.region))
		}
	case result.Err != nil || len(result.Errors) > 0:
		out.say(red, "Unfinished. "+done+remains)
	case result.Status == report.Timeout && interrupted:
		out.say(yellow, "Interrupted. "+done+remains+" Run the same command to go on.")
	case result.Status == report.Timeout:
		out.say(yellow, "Out of time. "+done+remains+" Run the same command to go on.")
	case result.Status == report.Blocked && statusOf(result).Healthy() && result.Stack != nil:
		out.say(red, "CloudFormation cancelled the deletion of stack "+result.Stack.Name+": "+text.Clip(result.Stack.Reason, 300)+". "+done)
	case result.Status == report.Blocked && result.Message != "" && len(notOfNetwork(result.Tree, r.failures)) > 0:
		out.say(red, "Stack "+result.Stack.Name+" failed to delete again. "+done)
		r.showOtherFailures(out, result, notOfNetwork(result.Tree, r.failures))
	case result.Status == report.Blocked && result.Message != "":
		out.say(red, "Stack "+result.Stack.Name+" failed to delete again. "+done+" To see why:")
		out.command(2, r.withProfile(r.command("explain")))
	case result.Status == report.Blocked:
		out.say(red, "Blocked. "+done+remains)
		r.showNext(out, result)
	default:
		out.say(green, "Clear. "+done+remains)
		r.showNext(out, result)
	}
}
