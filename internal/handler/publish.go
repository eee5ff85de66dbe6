package handler

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/notify"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/sweep"
)

// publishBeforeAnswer is the longest that an answer waits for the last events. They go
// first because, once it has the answer, CloudFormation may delete the function's role.
const publishBeforeAnswer = time.Second

// publishAbout makes the job's events go to the bus. It is not called for a mere plan or a test event.
func (inv *invocation) publishAbout(ctx context.Context, job *sweep.Job, subject notify.Subject, last *protocol.HandOver) {
	subject.DryRun, subject.Account, subject.Region = job.DryRun, inv.functionAccount(), inv.aws.Region
	if id, err := arn.Parse(subject.StackID); err == nil {
		subject.Account = id.AccountID
	}
	client := func() notify.Client { return cloud.Client(inv.aws, eventbridge.NewFromConfig) }
	publisher := notify.New(client, inv.log, subject, cmp.Or(last, &protocol.HandOver{}).Earlier)
	inv.publisher = publisher
	job.OnBlocked = func(ids []string, result func() sweep.Result) { publisher.Blocked(ctx, ids, result) }
}

func (inv *invocation) publishResult(ctx context.Context, r sweep.Result) {
	if inv.publisher != nil {
		inv.publisher.Finished(ctx, r)
		inv.awaitEvents(ctx, publishBeforeAnswer)
	}
}

// publishBeforeReturn is the longest that an invocation waits for its events. Lambda freezes the process once it returns.
const publishBeforeReturn = 15 * time.Second

func (inv *invocation) awaitEvents(ctx context.Context, limit time.Duration) {
	if inv.publisher == nil {
		return
	}
	if end, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(end)/4)
	}
	inv.publisher.Wait(time.Now().Add(limit))
}
