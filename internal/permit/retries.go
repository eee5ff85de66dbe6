package permit

import (
	"maps"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/write"
)

// A tool waits for a sweeper, but not for a watch or a person, and not for what is no sweeper's
// target. This file says whether a write made beside it comes while it is still trying the deletion.

const (
	// lastTry is how long before the end of its retries a tool is sure to try once more. A write
	// after its last try would leave a target that survives, and is no longer whole.
	lastTry = time.Minute
	// quickWritesTake allows for a chain of them, such as an ENI, then a rule, then a security group.
	quickWritesTake = time.Minute
)

// slowRemovals holds the writes after which AWS takes minutes to release the ENIs, with the time that a plan allows for each.
var slowRemovals = map[write.Op]time.Duration{
	write.DeleteEndpoint:     3*time.Minute + 30*time.Second,
	write.DeleteMountTarget:  2 * time.Minute,
	write.DeleteLoadBalancer: 5 * time.Minute,
}

func (r *Ruling) isSlowRemoval() bool { return r.NeedsTargetDeleted() && slowRemovals[r.Write.Op] > 0 }

// fitsInRetries reports whether all the proposed writes would take effect before the tool gives up on any part of the network.
func fitsInRetries(found *classify.Result, rulings []*Ruling) bool {
	planTakes := quickWritesTake
	if found.Attempts.Worked(slices.Collect(maps.Keys(slowRemovals))...) {
		planTakes = 0 // the rest was allowed for when the plan was begun, and to stop now would waste that removal
	}
	for _, r := range rulings {
		if !r.BlocksNoTarget && r.isSlowRemoval() && r.turn.reached == fact.Yes {
			planTakes = max(planTakes, slowRemovals[r.Write.Op])
		}
	}
	return !found.Teardown.Has(func(r *teardown.Resource) bool {
		endsTooLate := !found.Ended.Add(planTakes).Before(r.Changed.Add(r.RetriedFor - lastTry))
		return r.Deleting() && resourcetype.Blockable.Has(r.Type) && endsTooLate
	})
}

// vpcsThatNeedRetries returns those with a blocker that may yet go by itself, for a tool that waits for Lambda's ENIs before it retries.
func vpcsThatNeedRetries(found *classify.Result) map[string]bool {
	vpcs := map[string]bool{}
	for _, f := range found.Findings {
		// A workload that the tool has yet to delete may leave its ENI for a while.
		goesWithTool := f.ENI == nil && f.Class() == classify.ToolDeletes
		if found.Teardown.DeletesLambdaENIs && !ofLambda(f) && !classify.IsWrite(f.Code) && !goesWithTool {
			vpcs[f.VPC()] = true
		}
	}
	return vpcs
}

func ofLambda(f *classify.Finding) bool { return f.ENI != nil && f.ENI.OfLambda() }
