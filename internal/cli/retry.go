package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/enisweep/enisweep/internal/act"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// deleteStack deletes the stack that was named, never the one around it, and
// follows it to the end. An operation that is under way is let finish first.
func (r *rescue) deleteStack(ctx context.Context) error {
	follower := &sweep.Follower{AWS: r.aws, StackID: r.plan.Stack.ID, Status: statusOf(r.result), OnEvent: r.showEvent, OnRetry: r.status.warn}
	err := r.follow(ctx, follower)
	if err == nil && r.clear() && follower.Status != deleteComplete {
		err = r.deleteAgain(ctx, follower)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		r.result.Status = report.Timeout
		return nil
	}
	if follower.Status == deleteComplete {
		r.result.Status, r.result.Blockers = report.Clear, []report.Blocker{}
	}
	return errors.Join(err, r.result.Err)
}

const deleteComplete stack.Status = "DELETE_COMPLETE"

// clear reports whether the latest sweep read everything, and left nothing in the way.
func (r *rescue) clear() bool { return r.result.Status == report.Clear && len(r.result.Errors) == 0 }

func (r *rescue) deleteAgain(ctx context.Context, follower *sweep.Follower) error {
	named := r.result.Stack
	permit, refusal := decide.Retry{Asked: r.retryDelete, ByGlob: r.byGlob(), Tree: r.result.Tree, Stack: named, Role: r.roleARN}.Authorize(r.result.Report)
	if refusal != nil && refusal.Condition == decide.RetryAsked {
		return &sweep.HealthyError{Name: named.Name, Status: named.Status, Reason: named.Reason}
	} else if refusal != nil {
		return errors.New(r.retryRefusal(r.result))
	}
	action, err := act.New(r.aws).DoOne(ctx, permit)
	if action.Result != "" {
		r.result.Actions = append(r.result.Actions, action)
	}
	if cloud.Is(err, "ValidationError") && named.Role != "" {
		return &serviceRoleError{err, cmp.Or(r.roleARN, named.Role)}
	} else if err != nil {
		return err
	}
	r.status.event(green, action.Result, action.Action+" "+named.Name)
	follower.Status = "DELETE_IN_PROGRESS"
	if err := r.follow(ctx, follower); err != nil {
		return err
	}
	if r.clear() && follower.Status != deleteComplete {
		r.result.Status, r.result.Message = report.Blocked, "the stack was deleted again, and is "+string(follower.Status)
		if follower.Status.Healthy() {
			r.result.Message += ": " + text.Clip(follower.Reason, 300)
		}
	}
	return nil
}

// byGlob reports whether a listing gave the stack, and no person named it.
func (s *session) byGlob() bool { return s.stackID != "" }

// retryRefusal says why --retry-delete is refused for the stack, if it was passed and is.
func (s *session) retryRefusal(r sweep.Result) string {
	if r.Stack == nil || !s.wantsDeletion(r) {
		return ""
	}
	if kept := keptStack(r); kept != nil {
		return "--retry-delete is refused, because stack " + kept.Name + " is tagged " + network.KeepTag + "; nothing was changed"
	}
	if inUse := mayBeInUse(r); s.byGlob() && len(inUse) > 0 {
		return "skipped, because deleting it would delete what may hold data or serve traffic: " + listMembers(inUse, 5) +
			"; to delete it all the same, give its name in place of the glob"
	}
	return ""
}

// serviceRoleError is a refusal to delete a stack that has a service role. CloudFormation
// has no error code of its own for a role that it cannot assume.
type serviceRoleError struct {
	error
	arn string
}

func (e *serviceRoleError) Unwrap() error { return e.error }

// follow returns when no operation is under way, or a sweep on the way is not clear.
func (r *rescue) follow(ctx context.Context, follower *sweep.Follower) error {
	err := follower.Wait(ctx, func() bool {
		if len(r.result.Blockers) > 0 {
			r.run(ctx) // these were left to CloudFormation, whose workloads may now leave orphans of their own
		} else {
			r.status.set(fmt.Sprintf("Stack %s is %s", r.plan.Stack.Name, follower.Status))
		}
		return r.clear()
	})
	named := *r.result.Stack
	named.Status, named.Reason = follower.Status, follower.Reason
	r.result.Stack = &named
	return err
}

func (r *rescue) showEvent(e stack.Resource) {
	switch e.Status {
	case "DELETE_FAILED":
		r.failures = append(r.failures, member{&e, e.Logical})
		r.status.event(red, e.Status, e.Logical+": "+text.Clip(e.StatusReason, 300))
	case "DELETE_COMPLETE", "DELETE_SKIPPED":
		r.status.event(plain, e.Status, e.Logical)
	}
}
