package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
)

const (
	// Lambda drops the invocations of a chain after about 16, and tells the sender nothing.
	maxInvocations = 15
	// Less time than this is not worth the risk of a hand-over.
	worthHandingOver = 5 * time.Second
	// maxTimers keeps the event small.
	maxTimers = 1000
	// CloudFormation retries a deletion for about this long, so a sweeper that has
	// waited as long in a quiet stack fails nothing that would have succeeded.
	cloudFormationRetries = 15 * time.Minute
)

// delete answers a Delete, or passes it to the next invocation.
func (inv *invocation) delete(ctx context.Context, req protocol.Request, job sweep.Job) answer {
	hop := 0
	if h := req.HandOver; h != nil && !h.Started.IsZero() {
		job.Started, job.Since, hop = earliest(h.Started, inv.began), h.Since, h.Hop
		job.Deadline = earliest(h.Deadline, job.Started.Add(job.Timeout))
	}
	if req.ResponseURL == "" && !inv.opts.DirectApply && !job.DryRun {
		inv.log.Warn("planning only", "reason", errNoDirectApply.Error())
		job.DryRun = true
	}
	stop := earliest(job.Deadline, inv.lastMoment(ctx))
	r := inv.sweep(ctx, job, stop)

	if !time.Now().Before(stop) && (r.Status == report.Timeout || r.Err != nil) && job.Awaited && time.Until(job.Deadline) >= worthHandingOver {
		err := inv.handOver(ctx, req, job, r, hop+1)
		if err == nil {
			r.Message = "handed over to the next invocation"
			inv.emit(removed(r), r.Message, "invocations", hop+1)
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

func (inv *invocation) handOver(ctx context.Context, req protocol.Request, job sweep.Job, r sweep.Result, hop int) error {
	if hop >= maxInvocations {
		return errors.New("Lambda would drop one more invocation as a loop; raise the function's timeout") //nolint:staticcheck // Lambda is a name
	}
	req.HandOver = &protocol.HandOver{Version: protocol.HandOverVersion, Hop: hop, Started: job.Started, Deadline: job.Deadline, Since: map[string]time.Time{}}
	for _, condition := range slices.Sorted(maps.Keys(r.Since))[:min(len(r.Since), maxTimers)] {
		req.HandOver.Since[condition] = r.Since[condition]
	}
	payload, err := json.Marshal(req)
	if err != nil {
		return err
	}
	// Half of what is left stays for the answer, should this fail.
	if end, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(end)/2)
		defer cancel()
	}
	_, err = inv.aws.Lambda().Invoke(ctx, &lambda.InvokeInput{FunctionName: &inv.functionARN, InvocationType: types.InvocationTypeEvent, Payload: payload})
	return err
}
