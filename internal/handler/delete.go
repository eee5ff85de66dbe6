package handler

import (
	"cmp"
	"context"
	"time"

	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/notify"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/sweep"
)

// delete answers a Delete, or passes it to the next invocation.
func (inv *invocation) delete(ctx context.Context, req protocol.Request, job sweep.Job, sweeper cfn.Sweeper) answer {
	inv.resume(&job, req.HandOver)
	if req.ResponseURL == "" && !inv.opts.DirectApply && !job.DryRun {
		inv.log.Warn("planning only", "reason", errNoDirectApply.Error())
		job.DryRun = true
	}
	if sweeper.Awaited {
		inv.publishAbout(ctx, &job, notify.Subject{Trigger: "custom-resource", Sweeper: sweeper.Resource, StackID: sweeper.Stack}, req.HandOver)
	}
	r := inv.guard(ctx, job, job.Deadline, with(sweep.Hold, sweeper))

	encode := func(next *protocol.HandOver) any {
		req.HandOver = next
		return req
	}
	if sweeper.Awaited && inv.handsOver(ctx, job, r, req.HandOver, encode) {
		return answer{Report: handedOver(r)}
	}
	if r.Status == report.Clear && r.Teardown.SecondAttempt {
		inv.addWhatARetryLeaves(ctx, job, sweeper, &r)
	}
	inv.finish(r, job.Started)
	inv.publishResult(ctx, r)

	a := answer{Report: r.Report(), status: protocol.Success, physicalID: cmp.Or(req.PhysicalResourceID, job.PhysicalID())}
	switch {
	case r.Fails:
		a.status, a.lines = protocol.Failed, explain.Lines(r.Blockers)
		a.closing = explain.Closing(r.Status, min(time.Since(job.Started), job.Timeout), r.Tree.Root().Name, req.RequestID, inv.aws.Region)
	case r.Err != nil:
		a.lines = []string{explain.ReadFailed(r.Message)}
	}
	return a
}
