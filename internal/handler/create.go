package handler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// createWithin bounds the reads of a Create or an Update. A read that fails only gives a warning.
const createWithin = 20 * time.Second

// create answers Create and Update. It fails only on proof that the sweeper could never act.
// A test event, which no stack is waiting for, also gets a forecast of the deletion.
func (inv *invocation) create(ctx context.Context, job sweep.Job) (answer, error) {
	testEvent := !job.Awaited
	job.Forecast, job.Awaited = true, false
	stop := earliest(earliest(job.Deadline, inv.began.Add(createWithin)), inv.lastMoment(ctx))
	readScope := func(ctx context.Context, job sweep.Job) sweep.Result { return sweep.ReadScope(ctx, inv.aws, job) }

	r := inv.guard(ctx, job, stop, readScope)
	if couldNeverAct(job, r) && time.Until(stop) > 2*reread.ConfirmAfter {
		time.Sleep(reread.ConfirmAfter) // the listing may not show the newest resources yet
		r = inv.guard(ctx, job, stop, readScope)
	}
	if couldNeverAct(job, r) {
		return answer{}, fmt.Errorf("no target is in stack %s, so this sweeper could never act; put it in the stack that owns %s, or set AssumeDeleted",
			r.Tree.Root().Name, text.List(job.Targets, 3))
	}
	if testEvent && r.Status == report.Planned {
		r = inv.sweep(ctx, job, stop)
	}
	inv.warnAboutDeletion(r)
	if r.Status == report.Timeout {
		r.Status = report.Planned
	}
	return answer{Report: r.Report, status: protocol.Success, physicalID: job.PhysicalID()}, nil
}

func couldNeverAct(job sweep.Job, r sweep.Result) bool {
	inStack := func(id string) bool { return r.Tree.Member(id) != nil }
	return r.Tree != nil && !job.AssumeDeleted && !slices.ContainsFunc(job.Targets, inStack)
}

func (inv *invocation) warnAboutDeletion(r sweep.Result) {
	for _, problem := range r.Errors {
		inv.log.Warn("an AWS call failed, and may fail on Delete too", "error", problem)
	}
	for _, t := range r.Targets {
		if t.Depth == decide.None.String() {
			inv.log.Warn("this target will not be swept", "id", t.ID, "reason", t.Reason)
		}
	}
	for _, g := range report.Groups(r.Blockers) {
		if g.Verdict == report.Block {
			inv.log.Warn("this would block the deletion of the stack", "ids", g.IDs, "reason", g.Reason, "fix", g.Fix.String())
		}
	}
	var workloads []string
	for _, w := range r.Tree.AfterSweeper() {
		workloads = append(workloads, w.Logical)
	}
	if len(workloads) > 0 {
		inv.log.Warn("the sweeper depends on workloads, so on Delete it cannot wait for their ENIs; remove that dependency", "workloads", workloads)
	}
}
