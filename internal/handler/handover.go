package handler

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
)

const (
	// Lambda drops the invocations of a chain after about 16, and tells the sender nothing.
	maxInvocations = 15
	// Less time than this is not worth the risk of a hand-over.
	worthHandingOver = 5 * time.Second
	// maxTimers keeps the timers under 200 kB; Lambda has allowed at least 256 kB for an asynchronous one.
	maxTimers = 2300
	// An Invoke whose reply was lost may have arrived, so sending it again may fork
	// the chain. A limit for each call would let the forks multiply with every hop.
	maxRepeatsInChain = 2
)

// resume makes the job go on from where the invocation before left it, if there was one.
func (inv *invocation) resume(job *sweep.Job, last *protocol.HandOver) {
	if last != nil && !last.Started.IsZero() {
		job.Started = earliest(last.Started, inv.began)
		job.Earlier = sweep.Carried{Memory: memory.Decode(last.Since), WouldRemove: last.Earlier.WouldRemove, Tried: last.Earlier.Reached}
		job.Deadline = earliest(last.Deadline, job.Started.Add(job.Timeout))
	}
}

// nextEvent returns this invocation's event with another hand-over in it.
type nextEvent func(*protocol.HandOver) any

// handsOver passes an unfinished sweep to a new invocation, and reports whether it did.
func (inv *invocation) handsOver(ctx context.Context, job sweep.Job, r sweep.Result, last *protocol.HandOver, event nextEvent) bool {
	if !r.Unfinished || time.Until(job.Deadline) < worthHandingOver {
		return false
	}
	if err := inv.handOver(ctx, job, r, last, event); err != nil {
		inv.log.Error("could not hand over, so finishing now", "error", cloud.Describe(err))
		return false
	}
	inv.emit(removed(r), handedOverMessage)
	return true
}

const handedOverMessage = "handed over to the next invocation"

// handedOver is the report of an invocation that has handed over.
func handedOver(r sweep.Result) report.Report {
	return sweep.Result{Outcome: sweep.Outcome{Status: report.Timeout, Message: handedOverMessage}, Found: r.Found}.Report()
}

// handOver invokes the function with the sweep's deadline and running timers.
func (inv *invocation) handOver(ctx context.Context, job sweep.Job, r sweep.Result, last *protocol.HandOver, event nextEvent) error {
	next := protocol.HandOver{
		Hop: 1, Started: job.Started, Deadline: job.Deadline, Since: r.Memory.Encode(maxTimers),
		Earlier: inv.publisher.HandOver(r),
	}
	if last != nil {
		next.Hop, next.Repeats = max(last.Hop, 0)+1, max(last.Repeats, 0)
	}
	if next.Hop >= maxInvocations {
		return errors.New("one more invocation would be dropped as a loop; raise the function's timeout")
	}
	// Half of what is left stays for the answer, should this fail.
	if end, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(end)/2)
		defer cancel()
	}
	for ; ; next.Repeats++ {
		payload, err := json.Marshal(event(&next))
		if err != nil {
			return err
		}
		_, err = inv.aws.Lambda().Invoke(ctx, &lambda.InvokeInput{FunctionName: &inv.functionARN, InvocationType: types.InvocationTypeEvent, Payload: payload}, inv.retryThrottlesOnly)
		if err == nil || cloud.Refused(err) || ctx.Err() != nil || next.Repeats >= maxRepeatsInChain {
			return err
		}
	}
}

// retryThrottlesOnly repeats only the calls that are known not to have started an invocation.
func (inv *invocation) retryThrottlesOnly(o *lambda.Options) {
	o.Retryer = retry.NewStandard(func(s *retry.StandardOptions) {
		s.Retryables = []retry.IsErrorRetryable{retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes}}
		s.Backoff = cloud.Backoff(inv.aws.Jitter, time.Second)
	})
}
