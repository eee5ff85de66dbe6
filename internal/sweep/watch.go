package sweep

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/text"
)

// Watch sweeps beside CloudFormation until the stack comes to rest. If CloudFormation has then given
// up on a target, the result says why, from the plan that a person would get. That writes nothing more.
func Watch(ctx context.Context, aws *cloud.Clients, log *slog.Logger, job Job) Result {
	if err := job.Watched.acceptName(stack.NameOf(job.Stack)); err != nil {
		return Result{Report: report.New(report.Skipped, err.Error()), Err: err}
	}
	r := Run(ctx, aws, log, job)
	switch {
	case r.Unfinished || r.Err != nil:
		return r
	case len(r.unexplained) > 0:
		r = explainFailure(ctx, aws, job, r)
	case wasCancelled(r.Tree):
		r.Status, r.Message = report.Skipped, "CloudFormation has cancelled the deletion: "+text.Clip(r.Tree.Root().Reason, 300)
	case !r.Tree.Root().Status.Removing():
		r.Status, r.Message = report.Clear, ""
	}
	if r.Unfinished {
		return r
	}
	for _, b := range r.WouldRemove {
		if !slices.ContainsFunc(r.Blockers, func(listed report.Blocker) bool { return listed.ID == b.ID }) {
			r.Blockers = append(r.Blockers, b)
		}
	}
	if job.DryRun && len(r.Blockers) > 0 {
		r.Status = report.Planned
	}
	return r
}

// wasCancelled goes by the reason, since the status is the one from before the deletion and no error code says so.
func wasCancelled(tree *stack.Tree) bool {
	return !tree.Running() && strings.Contains(tree.Root().Reason, " as it is in use by ")
}

// givenUpOn returns the targets of a watch that a failed deletion has left, or that an update's cleanup tried to delete.
// CloudFormation forgets the latter whether or not they were deleted.
func (s state) givenUpOn() (ids []string) {
	if !s.job.Watches || !s.snap.ScopeRead || s.own.Status.Removing() {
		return nil
	}
	for _, t := range s.snap.Targets {
		left := t.Basis == decide.Unaffected || t.Basis == decide.NotInStack
		if left && (s.own.Status.DeleteFailed() || slices.Contains(s.reached, t.ID)) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func explainFailure(ctx context.Context, aws *cloud.Clients, job Job, watched Result) Result {
	plan := Job{Request: job.Request, MaxBlockers: job.MaxBlockers}
	plan.Trigger, plan.DryRun, plan.Targets, plan.Started = decide.Person, true, watched.unexplained, time.Now()
	if watched.Stack.Status.DeleteFailed() {
		plan.Stack = watched.Stack.ID
	}
	r := Run(ctx, aws, slog.New(slog.DiscardHandler), plan)
	r.Actions, r.WouldRemove, r.Reached, r.Tree, r.Stack = watched.Actions, watched.WouldRemove, watched.Reached, watched.Tree, watched.Stack
	if r.Unfinished || r.Err != nil {
		return r
	}
	// If another resource has failed, CloudFormation may not have tried the targets, and what was waited for is not the cause.
	tried := func(b report.Blocker) bool {
		return plan.Stack == "" || slices.ContainsFunc(b.Targets, func(id string) bool { return r.Tree.Member(id) != nil && r.Tree.Member(id).Reached() })
	}
	r.blameIfNoneIsBlocked(func(b report.Blocker) bool { return tried(b) && isInTheWay(b) })
	r.blameIfNoneIsBlocked(tried)
	switch r.InTheWay = len(r.Blocking); {
	case r.InTheWay > 0:
		r.Status = report.Blocked
	case slices.ContainsFunc(r.Blockers, isInTheWay):
		r.Status = report.Timeout
	default:
		r.Status = report.Clear
	}
	return r
}
