package handler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
)

const (
	// CloudFormation retries a deletion for about this long, so a sweeper that has
	// waited as long in a quiet stack fails nothing that would have succeeded.
	cloudFormationRetries = 15 * time.Minute
)

// delete answers a Delete, or passes it to the next invocation.
func (inv *invocation) delete(ctx context.Context, req protocol.Request, job sweep.Job) answer {
	if h := req.HandOver; h != nil && !h.Started.IsZero() {
		job.Started, job.Since = earliest(h.Started, inv.began), h.Since
		job.Deadline = earliest(h.Deadline, job.Started.Add(job.Timeout))
	}
	if req.ResponseURL == "" && !inv.opts.DirectApply && !job.DryRun {
		inv.log.Warn("planning only", "reason", errNoDirectApply.Error())
		job.DryRun = true
	}
	stop := earliest(job.Deadline, inv.lastMoment(ctx))
	r := inv.sweep(ctx, job, stop)

	if !time.Now().Before(stop) && (r.Status == report.Timeout || r.Err != nil) && job.Awaited && time.Until(job.Deadline) >= worthHandingOver {
		err := inv.handOver(ctx, req, job, r.Since)
		if err == nil {
			r.Message = "handed over to the next invocation"
			inv.emit(removed(r), r.Message)
			return answer{Report: r.Report}
		}
		inv.log.Error("could not hand over, so answering now", "error", cloud.Describe(err))
	}
	inv.finish(r, job.Started)

	a := answer{Report: r.Report, status: protocol.Success, physicalID: cmp.Or(req.PhysicalResourceID, job.PhysicalID())}
	blocked := r.Status == report.Blocked && !job.ContinueOnBlocked
	// With OnBlocked: Continue, time can run out on nothing but what is blocked.
	waiting := slices.ContainsFunc(r.Blockers, func(b report.Blocker) bool { return b.Verdict == report.Wait })
	timedOut := r.Status == report.Timeout && !job.ContinueOnTimeout && (waiting || !job.ContinueOnBlocked) &&
		r.QuietFor >= min(cloudFormationRetries, job.Timeout/2)
	if r.Fatal && !job.DryRun && (blocked || timedOut) {
		a.status, a.lines, a.closing = protocol.Failed, report.Lines(r.Blockers), inv.closing(r, job)
	} else if r.Err != nil {
		a.lines = []string{"enisweep could not see, and swept no further: " + r.Message}
	}
	return a
}
