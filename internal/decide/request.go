package decide

import (
	"time"

	"github.com/enisweep/enisweep/internal/props"
)

// Trigger holds all that differs between the ways to start a sweep.
type Trigger struct {
	// InStack says that the sweeper is a resource of the stack. CloudFormation waits for its
	// answer, so waiting has a cost, and a blocker gets GraceSeconds to go away before the answer is FAILED.
	InStack bool
	// Watches says that the sweep runs beside CloudFormation, which does not wait for it and retries the targets
	// by itself. Its targets are all that the stack deletes without a sweeper, and it lasts as long as that does.
	Watches bool
	// ByPerson says that somebody named the stack or the targets for deletion, and is waiting for
	// the result. Their word stands in for the stack's status, and they hear of any trouble at once.
	ByPerson bool
	// ShowsPlan says that a plan is printed for the person before anything is written.
	ShowsPlan bool
	// DepthWithoutStack is the depth of the targets where there is no stack to ask.
	DepthWithoutStack Depth
	// FailsIfUnfinished says that the caller can run the sweep again, and so gets a failure for whatever is left to do.
	FailsIfUnfinished bool
}

// The triggers.
var (
	// CloudFormation is a custom resource's request. A Delete proves nothing by
	// itself, since it is also sent when an update removes or replaces the sweeper.
	CloudFormation = Trigger{InStack: true}
	// Watch is a stack's event from EventBridge.
	Watch = Trigger{Watches: true}
	// Terraform is a delete from Terraform or Pulumi, which may just as well be removing only the invocation.
	Terraform = Trigger{DepthWithoutStack: Orphans, FailsIfUnfinished: true}
	// Person is a direct call of the function.
	Person = Trigger{ByPerson: true, DepthWithoutStack: Full}
	// CLI is the enisweep command.
	CLI = Trigger{ByPerson: true, ShowsPlan: true, DepthWithoutStack: Full}
	// Scan is the CLI's search for orphans in VPCs that nobody is deleting. It only plans.
	Scan = Trigger{ByPerson: true, DepthWithoutStack: Orphans}
)

// Request is what was asked for.
type Request struct {
	props.Properties
	Trigger
	Consent           Consent
	Started, Deadline time.Time
	// ProtectedVPCs holds the ids of the VPCs in which nothing may be changed.
	ProtectedVPCs []string
	// PlanFor, unless zero, replaces the usual limit on how long a dry run waits for its look-ups.
	PlanFor time.Duration
}

// plansOnce reports whether the sweep ends as soon as it has its verdicts. A watch that may not write still follows the deletion to its end.
func (r Request) plansOnce() bool { return r.DryRun && !r.Watches }

// Consent says which blockers, other than orphans, may be removed. The zero value allows none.
type Consent struct {
	Any bool            // nobody is shown a plan first
	IDs map[string]bool // the blockers in the plan that a person agreed to
	// AtPrompt says that a person reads the plan and answers a question, and so can vouch for what enisweep cannot check.
	AtPrompt bool
}

// grace is how long something that is blocked gets to go away by itself.
func (r Request) grace() time.Duration {
	if !r.InStack || r.ContinueOnBlocked {
		return 0
	}
	return r.Grace
}
