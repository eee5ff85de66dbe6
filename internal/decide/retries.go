package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// CloudFormation waits for a sweeper, but not for a watch or a person, and not for what is no sweeper's
// target. This file says whether a write made beside it comes while it is still trying the deletion.

const (
	// cloudFormationRetries is about how long CloudFormation retries a deletion that a dependent object blocks.
	cloudFormationRetries = 15 * time.Minute
	// sureOfRetryFor is for how long it is sure to try once more. A write after its last
	// try would leave a target that survives, and is no longer whole.
	sureOfRetryFor = cloudFormationRetries - time.Minute
	// quickWritesTake allows for a chain of them, such as an ENI, then a rule, then a security group.
	quickWritesTake = time.Minute
)

// slowRemovals holds the writes after which AWS takes minutes to release the ENIs, with the time that a plan allows for each.
var slowRemovals = map[Op]time.Duration{
	DeleteEndpoint: 3*time.Minute + 30*time.Second, DeleteMountTarget: 2 * time.Minute, DeleteLoadBalancer: 5 * time.Minute,
}

func (f *Finding) isSlowRemoval() bool { return f.needsTargetDeleted() && slowRemovals[f.Write.Op] > 0 }

// fitsInRetries reports whether all the proposed writes would take effect before CloudFormation gives up on any part of the network.
func (d *decider) fitsInRetries() bool {
	planTakes := quickWritesTake
	for key, attempt := range d.mem.Attempts {
		if slowRemovals[key.Op] > 0 && attempt.Result == report.Done {
			planTakes = 0 // the rest was allowed for when the plan was begun, and to stop now would waste that removal
		}
	}
	for _, f := range d.findings {
		if !f.outside && f.isSlowRemoval() && f.turn.reached == Yes {
			planTakes = max(planTakes, slowRemovals[f.Write.Op])
		}
	}
	return !slices.ContainsFunc(d.Stack.Resources(), func(r *stack.Resource) bool {
		return r.Blockable() && r.Deleting() && d.Ended.Sub(r.Updated)+planTakes >= sureOfRetryFor
	})
}

func (d *decider) targetBeingRetried(f *Finding) bool {
	return slices.ContainsFunc(f.Targets, func(id string) bool { return d.depths[id] == Full && d.Stack.Member(id).Deleting() })
}

// deletionUnderWay does not go by the stack's status alone. CloudFormation shows DELETE_IN_PROGRESS for a deletion
// that it is about to cancel because an export is imported, and an update may retain all that it removes.
func (d *decider) deletionUnderWay(f *Finding) Fact {
	switch {
	case d.req.InStack, !d.req.Watches && !d.Stack.Running():
		return Yes
	case d.req.Watches && d.Stack.Root().Status.CleaningUp():
		reached := slices.ContainsFunc(f.Targets, func(id string) bool { return d.Stack.Member(id) != nil && d.Stack.Member(id).Reached() })
		return known(reached).and(readIf(d.Fresh.Stack))
	}
	return readIf(d.Fresh.Stack && slices.ContainsFunc(d.Stack.Resources(), (*stack.Resource).Deleting))
}
