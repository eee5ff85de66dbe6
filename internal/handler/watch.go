package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/notify"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/sweep"
)

// watchFor is the longest that a watch follows one deletion. It fits into the hand-overs that Lambda allows.
const watchFor = 3 * time.Hour

// stackEvent is as much as is read of EventBridge's event, and is also what a watch hands over.
// Whatever else it says of the stack may be late or forged, and so is read from CloudFormation.
type stackEvent struct {
	Source  string `json:"source"`
	Type    string `json:"detail-type"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
	Detail  struct {
		StackID string `json:"stack-id"`
	} `json:"detail"`

	HandOver *protocol.HandOver `json:"EnisweepHandOver,omitempty"`
}

func fromEventBridge(event props.Raw) bool {
	return event["detail-type"] != nil || event["detail"] != nil || event["source"] != nil
}

// watch handles a stack's event. It never fails: Lambda would only deliver the event again.
func (inv *invocation) watch(ctx context.Context, payload []byte) report.Report {
	event, stackARN, err := inv.readStackEvent(ctx, payload)
	if err != nil {
		return inv.ignore(err.Error())
	}
	inv.log = inv.log.With("stack", stackARN.String())
	job := inv.job(inv.began, props.Properties{Timeout: watchFor, AlsoDelete: inv.opts.AlsoDelete})
	inv.resume(&job, event.HandOver)
	inv.publishAbout(ctx, &job, notify.Subject{Trigger: "watch", StackID: stackARN.String()}, event.HandOver)

	r := inv.guard(ctx, job, job.Deadline, with[sweep.Followed](sweep.Follow, &cfn.Watch{
		AWS: inv.aws, Stack: stackARN.String(), Watched: inv.opts.Watched, Started: job.Started,
		Function: inv.functionName(), Continued: event.HandOver != nil, Tried: job.Earlier.Tried,
	}))
	switch {
	case errors.Is(r.Err, cfn.ErrNotWatched), errors.Is(r.Err, cloud.ErrNoStack):
		return inv.ignore(r.Err.Error())
	case event.HandOver == nil && r.Err == nil && len(r.Targets) == 0:
		return inv.ignore("the stack is deleting no security group, subnet or VPC")
	}
	encode := func(next *protocol.HandOver) any {
		event.HandOver = next
		return event
	}
	if inv.handsOver(ctx, job, r, event.HandOver, encode) {
		return handedOver(r)
	}
	inv.finish(r, job.Started)
	inv.publishResult(ctx, r)
	return r.Report()
}

func (inv *invocation) readStackEvent(ctx context.Context, payload []byte) (event stackEvent, stackARN arn.ARN, err error) {
	if !inv.opts.Watch {
		return event, stackARN, errors.New("the function does not watch stacks: ENISWEEP_WATCH is not true")
	}
	if json.Unmarshal(payload, &event) != nil || event.Source != "aws.cloudformation" || event.Type != "CloudFormation Stack Status Change" {
		return event, stackARN, errors.New(`it is not a "CloudFormation Stack Status Change" from aws.cloudformation`)
	}
	id, wellFormed := props.StackName(event.Detail.StackID)
	if stackARN, err = arn.Parse(id); err != nil || !wellFormed {
		return event, stackARN, fmt.Errorf("detail.stack-id: %w", notValid(id, "a stack's ARN"))
	}
	switch {
	case stackARN.Region != inv.aws.Region || cmp.Or(event.Region, stackARN.Region) != stackARN.Region:
		return event, stackARN, errors.New("it is from another Region")
	case cmp.Or(event.Account, stackARN.AccountID) != stackARN.AccountID || inv.isOtherAccount(ctx, stackARN.AccountID):
		return event, stackARN, errors.New("it is from another account")
	}
	return event, stackARN, nil
}

// isOtherAccount asks STS if the function's ARN does not settle it. Under "sam local invoke" that ARN always has the account
// 012345678912, which cannot be set. Without an answer the stack is tried: CloudFormation describes no other account's.
func (inv *invocation) isOtherAccount(ctx context.Context, account string) bool {
	if account == inv.functionAccount() {
		return false
	}
	caller, err := inv.aws.STS().GetCallerIdentity(ctx, nil)
	return err == nil && aws.ToString(caller.Account) != account
}

// ignore logs the one line of an event that calls for nothing. Most do, so they count in no metric.
func (inv *invocation) ignore(why string) report.Report {
	inv.log.Info("ignored an event", "reason", why)
	return report.New(report.Skipped, why)
}
