// Package sweep is the one loop that every trigger runs: read, decide, write, sleep.
// It keeps nothing that a second run could not find out again.
package sweep

import (
	"fmt"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/text"
)

// Job is a sweep to run. With Request.DryRun it only plans.
type Job struct {
	decide.Request

	// Stack is the name or id of the stack, if there is one. With no Targets, the targets are what remains of it.
	Stack string
	// Resource is the sweeper's logical id in that stack.
	Resource string
	// Forecast plans as if a healthy stack were being deleted. It implies DryRun.
	Forecast bool
	// DescribeNested reads the tags, parameters and outputs of nested stacks, which stack.Tree's KeptStack and WithSweeper need.
	DescribeNested bool
	// Awaited says that CloudFormation sent the request and is waiting for the answer. So the
	// stack exists, and a status that shows no operation is out of date.
	Awaited bool
	// Watched says which stacks a watch acts on.
	Watched Watched
	// Timers is Result.Timers of the run that this one continues.
	Timers decide.Timers
	// WouldRemove and Reached are those of that run's Result.
	WouldRemove []report.Blocker
	Reached     []string
	// MaxBlockers, unless zero, limits the blockers in the report to the most important.
	MaxBlockers int

	// OnPass, if set, is called after each pass with a function that gives the result if the sweep ended there.
	// That function may be called later, from any goroutine.
	OnPass func(result func() Result)
	// OnBlocked, if set, is called in the same way after each pass that confirms the blockers of Result.Blocking.
	OnBlocked func(ids []string, result func() Result)
	// OnRetry, if set, is told of each call that failed and will be tried again.
	OnRetry func(error)

	// wholeRegion says that the targets are all of the Region's VPCs, and that only orphans matter.
	wholeRegion bool
}

// ErrNoStack says that the stack does not exist in this account and Region.
var ErrNoStack = observe.ErrNoStack

// HealthyError refuses to sweep a stack that nobody is deleting.
type HealthyError struct {
	Name   string
	Status stack.Status
	// Reason is CloudFormation's for that status. Only this says why it has cancelled a deletion.
	Reason string
}

func (e *HealthyError) Error() string {
	status := string(e.Status)
	if e.Reason != "" {
		status += " (" + text.Clip(e.Reason, 300) + ")"
	}
	return fmt.Sprintf("stack %s is %s; only a stack that is being deleted, or has failed to delete or to roll back its creation, can be swept", e.Name, status)
}
