package handler

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
)

// Where the targets may survive, a sweep looks only for orphans. What else would
// make their deletion fail comes from a plan, made afterwards, that takes them to be deleted.

// planLimit is how long a deletion is held up for that plan.
const planLimit = 20 * time.Second

// addWhatADestroyLeaves takes the plan that a person would get for the same targets.
func (inv *invocation) addWhatADestroyLeaves(ctx context.Context, p props.Properties, r *report.Report) {
	plan := inv.planWhatIsLeft(ctx, sweep.Job{Request: inv.sweepRequest(decide.Person, time.Now(), p)}, inv.lastMoment(ctx))
	addAsLeft(r, plan.Blockers)
	if len(r.Blockers) > 0 {
		r.Message = explain.LeftByDestroy(len(r.Blockers)+plan.Omitted, p.Targets, plan.AlsoDelete, inv.aws.Region)
		inv.log.Warn(r.Message)
	}
}

// addWhatARetryLeaves takes the forecast for a first attempt, and logs each blocker that the stack does not remove by itself.
func (inv *invocation) addWhatARetryLeaves(ctx context.Context, job sweep.Job, r *sweep.Result) {
	forecast := sweep.Job{Request: job.Request, Stack: job.Stack, Resource: job.Resource, Forecast: true}
	plan := inv.planWhatIsLeft(ctx, forecast, earliest(job.Deadline, inv.lastMoment(ctx)))
	left := slices.DeleteFunc(plan.Blockers, func(b report.Blocker) bool {
		return b.Verdict != report.Block && !b.Verdict.Writes() && len(b.WaitsFor) == 0
	})
	if len(left) == 0 {
		return
	}
	r.Message = explain.LeftByRetry(len(left)+plan.Omitted, r.Tree.Root().Name, inv.aws.Region)
	for _, b := range left {
		inv.log.Warn("this is left", "id", b.ID, "targets", b.Targets, "reason", b.Reason, "fix", b.Fix.String())
		r.Blocking = append(r.Blocking, b.ID)
	}
	inv.log.Warn(r.Message)
	r.Blocking = slices.Compact(slices.Sorted(slices.Values(r.Blocking)))
	r.Blockers = slices.DeleteFunc(r.Blockers, func(listed report.Blocker) bool { return hasBlocker(left, listed.ID) })
	addAsLeft(&r.Report, left)
}

func (inv *invocation) planWhatIsLeft(ctx context.Context, job sweep.Job, stop time.Time) sweep.Result {
	job.DryRun, job.Started, job.Deadline = true, time.Now(), earliest(time.Now().Add(planLimit), stop)
	return inv.guard(ctx, job, job.Deadline, func(ctx context.Context, job sweep.Job) sweep.Result {
		// The list is only advice, so one reading that finds nothing need not be confirmed.
		ctx, enough := context.WithCancel(ctx)
		defer enough()
		job.OnPass = func(result func() sweep.Result) {
			if len(result().Blockers) == 0 {
				enough()
			}
		}
		r := sweep.Run(ctx, inv.aws, slog.New(slog.DiscardHandler), job)
		for _, problem := range r.Errors {
			if r.Denied {
				inv.log.Warn("the list of what is left may be incomplete", "error", problem)
			}
		}
		return r
	})
}

func addAsLeft(r *report.Report, blockers []report.Blocker) {
	for _, b := range blockers {
		if !hasBlocker(r.Blockers, b.ID) {
			b.Verdict, b.WaitsFor = report.Leave, nil
			r.Blockers = append(r.Blockers, b)
		}
	}
}

func hasBlocker(blockers []report.Blocker, id string) bool {
	return slices.ContainsFunc(blockers, func(b report.Blocker) bool { return b.ID == id })
}
