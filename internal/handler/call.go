package handler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

var errNoDirectApply = errors.New("this function writes only for CloudFormation: it was deployed with ENISWEEP_DIRECT_APPLY=false")

// call handles a direct call. Its caller waits for the result, so it is never handed over.
func (inv *invocation) call(ctx context.Context, event props.Raw) (report.Report, error) {
	tf, fromTerraform := event["tf"]
	delete(event, "tf")
	p, err := props.ParseCall(event)
	if fromTerraform {
		return inv.terraform(ctx, tf, p, err)
	}
	if err != nil {
		return report.Report{}, err
	}
	p.DryRun = p.DryRun || !p.Apply
	r, err := inv.direct(ctx, p, decide.Person, "direct-call")
	if _, healthy := errors.AsType[*sweep.HealthyError](r.Err); healthy {
		return r.Report, r.Err
	} else if errors.Is(r.Err, sweep.ErrNoStack) {
		return r.Report, fmt.Errorf("%w in %s, the function's Region", r.Err, inv.aws.Region)
	}
	inv.publishResult(ctx, r)
	return r.Report, err
}

// refusesDirect reports whether a direct call would write, and may not.
func (inv *invocation) refusesDirect(p props.Properties) bool {
	return !p.DryRun && !inv.opts.ReadOnly && !inv.opts.DirectApply
}

func (inv *invocation) direct(ctx context.Context, p props.Properties, trigger decide.Trigger, triggerName string) (sweep.Result, error) {
	if inv.refusesDirect(p) {
		return sweep.Result{}, errNoDirectApply
	}
	if p.StackName != "" {
		inv.log = inv.log.With("stack", p.StackName)
	}
	job := sweep.Job{Request: inv.sweepRequest(trigger, inv.began, p), Stack: p.StackName}
	job.Deadline = earliest(job.Deadline, inv.lastMoment(ctx))
	if !p.DryRun {
		inv.publishAbout(ctx, &job, triggerName, nil)
	}
	r := inv.sweep(ctx, job, job.Deadline)
	if !p.DryRun && inv.opts.ReadOnly && r.Message == "" {
		r.Message = "nothing was changed: the function was deployed with ENISWEEP_READ_ONLY=true"
	}
	inv.finish(r, inv.began)
	return r, nil
}

// terraform handles the Lambda invocation resource of Terraform and Pulumi, to
// which only a function error is a failure.
func (inv *invocation) terraform(ctx context.Context, tf json.RawMessage, p props.Properties, invalid error) (report.Report, error) {
	var lifecycle struct{ Action string }
	_ = json.Unmarshal(tf, &lifecycle) // whatever is wrong shows as a missing action
	if invalid == nil && p.StackName != "" {
		invalid = errors.New("invalid properties: StackName cannot be used from Terraform or Pulumi; expected SecurityGroupIds, SubnetIds or VpcId")
	}
	switch strings.ToLower(strings.TrimSpace(lifecycle.Action)) {
	case "create", "update":
		if invalid == nil && inv.refusesDirect(p) {
			invalid = errNoDirectApply // better now than when the destroy needs it
		}
		return report.New(report.Skipped, "the properties are valid; nothing is swept before the delete"), invalid
	case "delete":
	default:
		return report.Report{}, fmt.Errorf("tf.action: %s is not valid; expected create, update or delete", text.Quote(lifecycle.Action))
	}
	if invalid != nil {
		inv.log.Error("nothing is swept", "error", invalid.Error())
		return report.New(report.Skipped, invalid.Error()), nil
	}
	r, err := inv.direct(ctx, p, decide.Terraform, "terraform")
	switch {
	case err != nil:
	case r.Fails && r.Err != nil:
		err = errors.New(explain.ReadFailed(r.Message))
	case r.Fails:
		err = errors.New(explain.Unfinished(r.Report))
	case r.Status == report.Clear:
		inv.addWhatADestroyLeaves(ctx, p, &r.Report)
	}
	inv.publishResult(ctx, r)
	return r.Report, err
}
