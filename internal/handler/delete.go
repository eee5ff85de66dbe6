package handler

import (
	"cmp"
	"context"
	"time"

	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
)

// delete answers a Delete, or passes it to the next invocation.
func (inv *invocation) delete(ctx context.Context, req protocol.Request, job sweep.Job) answer {
	inv.resume(&job, req.HandOver)
	if req.ResponseURL == "" && !inv.opts.DirectApply && !job.DryRun {
		inv.log.Warn("planning only", "reason", errNoDirectApply.Error())
		job.DryRun = true
	}
	if job.Awaited {
		inv.publishAbout(ctx, &job, "custom-resource", req.HandOver)
	}
	r := inv.sweep(ctx, job, earliest(job.Deadline, inv.lastMoment(ctx)))

	encode := func(next *protocol.HandOver) any {
		req.HandOver = next
		return req
	}
	if job.Awaited && inv.handsOver(ctx, job, &r, req.HandOver, encode) {
		return answer{Report: r.Report}
	}
	if r.InRetry && r.Status == report.Clear {
		inv.addWhatARetryLeaves(ctx, job, &r)
	}
	inv.finish(r, job.Started)
	inv.publishResult(ctx, r)

	a := answer{Report: r.Report, status: protocol.Success, physicalID: cmp.Or(req.PhysicalResourceID, job.PhysicalID())}
	switch {
	case r.Fails:
		a.status, a.lines = protocol.Failed, explain.Lines(r.Blockers)
		a.closing = explain.Closing(r.Status, min(time.Since(job.Started), job.Timeout), r.Tree.Root().Name, req.RequestID, inv.aws.Region)
	case r.Err != nil:
		a.lines = []string{explain.ReadFailed(r.Message)}
	}
	return a
}
