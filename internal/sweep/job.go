// Package sweep is the one loop that the function, the CLI and a dry run share:
// observe, decide, act, sleep. It keeps nothing that a second run could not find out again.
package sweep

import (
	"errors"
	"fmt"
	"time"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// Job is a sweep to run. With Request.DryRun it only plans.
type Job struct {
	decide.Request

	// Stack is the name or id of the stack, if there is one. For a person with no
	// Targets, the targets are what remains of it.
	Stack string
	// Resource is the sweeper's logical id in that stack.
	Resource string
	// Forecast plans as if a healthy stack were being deleted. It implies DryRun.
	Forecast bool
	// Awaited says that CloudFormation is waiting for the answer, so a stack that looks idle is a stale read.
	Awaited bool
	// Since is Result.Since of the run that this one continues.
	Since map[string]time.Time
	// Progress, if set, is called with the result so far after each pass.
	Progress func(Result)
}

// Result is how a run ended. If its context ended first, the status is report.Timeout.
type Result struct {
	report.Report
	// Err is why the sweeper could not see, or refused; the status is then report.Skipped.
	// It is one of AWS's errors, ErrNoStack or a *HealthyError.
	Err error
	// Fatal says that something remains in a target that is certainly going.
	Fatal    bool
	QuietFor time.Duration
	Account  string
	Stack    StackInfo
	// Since holds the running timers, for a later run to continue.
	Since map[string]time.Time
}

// StackInfo describes the job's stack. It is zero without one.
type StackInfo struct {
	ID, Name         string
	Status           stack.Status
	RootID, RootName string
	// Holds names the workloads that CloudFormation deletes only after the sweeper.
	Holds []string
	// Owns says that at least one target is a resource of the stack.
	Owns bool
}

// ErrNoStack says that the stack does not exist in this account and Region.
var ErrNoStack = observe.ErrNoStack

// HealthyError refuses to sweep a stack that is not being torn down.
type HealthyError struct {
	Name   string
	Status stack.Status
}

func (e *HealthyError) Error() string {
	return fmt.Sprintf("stack %s is %s; only a stack that is being deleted, or has failed to delete or to roll back its creation, can be swept", e.Name, e.Status)
}

var errBlind = errors.New("AWS gave no answer in time")
