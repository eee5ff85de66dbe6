package worlds

import (
	"slices"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// A write is most often wrong where something removable meets a teardown that leaves its target in place.
// Chance seldom brings the two together with nothing else in the way, so this goes through the pairs.

func leaked(kind awssim.Kind) external {
	return external{Sort: leak, owner: owner{Kind: kind}, place: here}
}

// removable holds what may be removed if the whole network is deleted.
var removable = map[string][]external{
	"orphans":      {leaked(awssim.FSx), {Sort: leak, owner: owner{Kind: awssim.Instance, CNI: 1}, place: here}},
	"quick writes": {{Sort: spare, place: here}, {Sort: strayGroup, What: "both", place: here}, {Sort: formerCluster, What: "named by our group", place: here}},
	"of the VPC":   {{Sort: strayGroup, place: here}, {Sort: formerCluster, owner: owner{Kind: awssim.ALB}, place: here}},
	"slow writes": {
		{Sort: spare, place: here}, {Sort: guardDuty, place: here},
		{Sort: k8sLoadBalancer, What: "gone", owner: owner{Kind: awssim.ALB, Life: awssim.Life{Attached: 4 * time.Minute}}, place: here},
	},
	"an orphan with an address": {{Sort: leak, owner: owner{Kind: awssim.Instance, CNI: 1, ElasticIP: true}, place: here}},
}

func instanceUntil(after time.Duration) []external {
	return []external{{Sort: deletedLater, owner: owner{Kind: awssim.Instance}, place: here, After: after}}
}

// teardowns holds the ways in which a network can survive, or nearly.
var teardowns = map[string]plan{
	"a plain deletion":    {},
	"a dry run":           {Sweepers: []sweeper{{VPC: true, Dry: true}}},
	"a retained network":  {RetainedNet: true, Workloads: []workload{{owner: owner{Kind: awssim.RDS, Life: awssim.Life{Deleting: time.Minute}}, place: here}}},
	"an imported VPC":     {ImportedVPC: true, Subnets: []part{{Imported: true}}},
	"a bucket that fails": {Bucket: &bucket{Fails: true, Takes: time.Minute}},

	"a slow workload that fails":   {Workloads: []workload{{owner: owner{Kind: awssim.RDS, Life: awssim.Life{Deleting: 2 * time.Minute}}, place: here, Fails: true}}},
	"a live blocker":               {Outside: []external{{Sort: live, owner: owner{Kind: awssim.Instance}, place: here}}},
	"a blocker that goes late":     {Outside: instanceUntil(12*time.Minute + 30*time.Second), Grace: new(14 * time.Minute)},
	"a blocker that goes too late": {Outside: instanceUntil(14*time.Minute + 40*time.Second)},
	// With only orphans to remove, the answer rests on the assumption that a peering connection does not block.
	"a peering connection and a spare": {
		Outside: []external{{Sort: vpcDependency, What: "pcx", place: here}, {Sort: spare, place: here}}, Variants: []string{"peering-blocks"},
	},
	"a retry that retains":           {Op: opRetry, Retry: retry{Provoked: true, Retain: retainSubnets}, Bucket: &bucket{Takes: time.Minute}},
	"a retry that retains the VPC":   {Op: opRetry, Retry: retry{Provoked: true, Retain: retainVPC}},
	"a forced retry":                 {Op: opRetry, Retry: retry{Provoked: true, Unmended: true, Force: true}},
	"a retry with the token":         {Op: opRetry, Retry: retry{Provoked: true, Token: true}},
	"an update that drops a network": {Op: opCleanup, Change: dropNetwork},
	"an update that retains it":      {Op: opCleanup, Change: dropNetwork, RetainedNet: true, Workloads: []workload{{owner: soon(awssim.FSx, awssim.Vanish), place: here}}},
	"a deletion that is cancelled":   {Op: opCancelled},
}

func TestEachTeardownWithEachLeftover(t *testing.T) {
	all := namedWorlds{}
	for teardown, p := range teardowns {
		for leftovers, outside := range removable {
			both := p
			both.Outside = slices.Concat(p.Outside, outside)
			all.addEachWay(teardown+": "+leftovers, both)
		}
	}
	all.judge(t)
}
