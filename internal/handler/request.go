package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// invalidID is the physical id of a sweeper whose properties could not be read.
const invalidID = "enisweep-invalid"

// answer is a report and what to tell CloudFormation. With no status there is nothing to tell yet.
type answer struct {
	report.Report
	status, physicalID string
	lines              []string
	closing            string
}

// request handles a CloudFormation request.
func (inv *invocation) request(ctx context.Context, payload []byte) (report.Report, error) {
	var req protocol.Request
	// Unmarshal fills in all the fields that it can, which may be enough to answer.
	malformed := json.Unmarshal(payload, &req)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](malformed); ok {
		malformed = fmt.Errorf("the request is not valid: %s is a JSON %s", text.Clean(wrong.Field), wrong.Value)
	}
	inv.log = inv.log.With("stack", req.StackID, "request", req.RequestID, "resource", req.LogicalResourceID)
	if req.ResponseURL != "" {
		if err := protocol.CheckURL(req.ResponseURL, aws.ToString(inv.opts.AWS.BaseEndpoint)); err != nil {
			return report.Report{}, err
		}
	}
	inv.log.Info("request", "type", req.RequestType, "handedOver", req.HandOver != nil)

	a := inv.safely(ctx, req, malformed)
	if a.status == "" {
		return a.Report, nil
	}
	response := req.Respond(a.status, a.physicalID, a.lines, a.closing)
	a.Answer = &report.Answer{Status: response.Status, Reason: response.Reason, PhysicalResourceID: response.PhysicalResourceID}
	// Logged first: once it has the answer, CloudFormation may delete the function.
	inv.log.Info("answer", "status", response.Status, "reason", response.Reason)
	if req.ResponseURL == "" {
		return a.Report, nil
	}
	// An error here makes Lambda deliver the event again, which is the last hope of an answer.
	return a.Report, inv.send(ctx, req, response)
}

func (inv *invocation) send(ctx context.Context, req protocol.Request, response protocol.Response) error {
	stop := time.Now().Add(5 * time.Minute)
	if end, ok := ctx.Deadline(); ok {
		stop = earliest(stop, end.Add(-200*time.Millisecond))
	}
	ctx, cancel := context.WithDeadline(ctx, stop)
	defer cancel()
	return protocol.Send(ctx, inv.opts.Transport, req.ResponseURL, response)
}

// safely works out the answer, and has one even after a panic.
func (inv *invocation) safely(ctx context.Context, req protocol.Request, invalid error) (a answer) {
	deleting := strings.EqualFold(strings.TrimSpace(req.RequestType), protocol.Delete)
	refuse := func(err error) answer {
		inv.log.Error("nothing is swept", "error", err.Error())
		// Keeping the old id spares a failed Update a replacement. A Delete must never be what wedges a stack.
		a := answer{Report: report.New(report.Skipped, err.Error()), status: protocol.Failed, physicalID: cmp.Or(req.PhysicalResourceID, invalidID), lines: []string{err.Error()}}
		if deleting {
			a.status = protocol.Success
			inv.emit(measure(sweep.Result{Outcome: sweep.Outcome{Status: a.Status}}, 0), "finished", "status", a.Status)
		}
		return a
	}
	defer func() {
		if p := recover(); p != nil {
			inv.log.Error("panic", "panic", fmt.Sprint(p))
			a = refuse(errPanic)
		}
	}()

	p, err := properties(req)
	switch kind := strings.TrimSpace(req.RequestType); {
	case invalid != nil:
		return refuse(invalid)
	case !deleting && !strings.EqualFold(kind, protocol.Create) && !strings.EqualFold(kind, protocol.Update):
		return refuse(fmt.Errorf("RequestType: %s is not valid; expected Create, Update or Delete", text.Quote(kind)))
	case err != nil:
		return refuse(err)
	}
	stackID, ok := props.StackName(req.StackID)
	if !ok {
		return refuse(fmt.Errorf("StackId: %s is not valid; expected a stack's ARN", text.Quote(req.StackID)))
	}
	job := inv.job(req.Sent(inv.began), p)
	sweeper := cfn.Sweeper{Stack: stackID, Resource: strings.TrimSpace(req.LogicalResourceID), Awaited: req.ResponseURL != ""}
	if deleting {
		return inv.delete(ctx, req, job, sweeper)
	}
	a, err = inv.create(ctx, job, sweeper)
	if err != nil {
		return refuse(err)
	}
	return a
}

func properties(req protocol.Request) (props.Properties, error) {
	var raw props.Raw
	if req.ResourceProperties != nil && json.Unmarshal(req.ResourceProperties, &raw) != nil {
		return props.Properties{}, fmt.Errorf("ResourceProperties: %s is not valid; expected an object", text.Quote(string(req.ResourceProperties)))
	}
	if raw != nil && raw["ServiceTimeout"] == nil && req.ServiceTimeout != nil {
		raw["ServiceTimeout"] = req.ServiceTimeout
	}
	return props.ParseResource(raw)
}
