package worlds

import (
	"slices"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// A write is most often wrong where something removable meets a teardown that leaves its target in place, or something that
// must stay meets one that does not. Chance seldom brings the two together with nothing else in the way, so this goes through the pairs.

func leaked(kind awssim.Kind) external {
	return external{Sort: leak, owner: owner{Kind: kind}, place: here}
}

// removable holds what may be removed if the whole network is deleted.
var removable = map[string][]external{
	"orphans":      {leaked(awssim.FSx), leaked(awssim.Lambda)},
	"quick writes": {{Sort: spare, place: here}, {Sort: strayGroup, What: "both", place: here}, {Sort: formerCluster, What: "named by our group", place: here}},
	"of the VPC":   {{Sort: strayGroup, place: here}, {Sort: formerCluster, place: here}},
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
	"a plain deletion":             {},
	"a retained network":           {RetainedNet: true},
	"an imported VPC":              {ImportedVPC: true, Subnets: []part{{Imported: true}}},
	"a bucket that fails":          {Bucket: &bucket{Fails: true, Takes: time.Minute}},
	"a workload that fails":        {Workloads: []workload{{owner: owner{Kind: awssim.RDS}, place: here, Fails: true}}},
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

// staying holds what must stay although the whole network is to be deleted, or must not be written to too early.
var staying = map[string]plan{
	"a kept spare":               {Outside: []external{{Sort: spare, Keep: true, place: here}}},
	"a kept orphan":              {Outside: []external{{Sort: leak, owner: owner{Kind: awssim.FSx}, Keep: true, place: here}}},
	"a kept group":               {Outside: []external{{Sort: strayGroup, Keep: true, place: here}}},
	"a spare with an address":    {Outside: []external{{Sort: spare, owner: owner{ElasticIP: true}, place: here}}},
	"another stack's spare":      {Outside: []external{{Sort: spare, InStack: true, place: here}}},
	"another stack's group":      {Outside: []external{{Sort: customMade, place: here}}},
	"another account's spare":    {Outside: []external{{Sort: spare, OtherAccount: true, place: here}}},
	"a live cluster's balancer":  {Outside: []external{{Sort: k8sLoadBalancer, What: "one node left", owner: owner{Kind: awssim.ALB}, place: here}}},
	"a protected load balancer":  {Outside: []external{{Sort: k8sLoadBalancer, What: "protected", owner: owner{Kind: awssim.ALB}, place: here}}},
	"what was not opted into":    {AlsoDelete: []string{}, Outside: []external{{Sort: sageMakerMountTargets, place: here}}},
	"a database's rule":          {Op: opCleanup, Change: dropNetwork, Outside: []external{{Sort: formerCluster, What: "named by a live database's group", place: here}}},
	"a fixed address":            {ImportedVPC: true, Subnets: []part{{Imported: true}}, Outside: []external{{Sort: staticENI, place: here, After: 10 * time.Second, Unattached: time.Minute}}},
	"a leak with a successor":    {Outside: []external{{Sort: succeeded, owner: owner{Kind: awssim.OpenSearch}, place: here}}},
	"a renamed proxy":            {Outside: []external{{Sort: renamed, owner: owner{Kind: awssim.RDSProxy}, place: here}}},
	"a leak of DMS":              {Outside: []external{leaked(awssim.DMS)}, Variants: []string{"dms-not-found"}},
	"a function with no look-up": {Outside: []external{leaked(awssim.Lambda)}, Faults: []fault{{Trouble: denied, Actions: anyLookUp, For: always}}},
}

func TestEachTeardownWithEachLeftover(t *testing.T) {
	all := map[string]plan{}
	add := func(name string, p plan) {
		if p = simple(p); p.AlsoDelete == nil {
			p.AlsoDelete = crowded.AlsoDelete
		}
		if p.Grace == nil {
			p.GraceIfStuck = new(90 * time.Second)
		}
		if p.Op != opCancelled { // a sweeper would hear nothing of it
			all[name] = p.clone().mended()
		}
		p.Watch = &watch{Alone: true, Delays: []time.Duration{500 * time.Millisecond}}
		all[name+", watched"] = p.clone().mended()
	}
	for teardown, p := range teardowns {
		for leftovers, outside := range removable {
			both := p
			both.Outside = slices.Concat(p.Outside, outside)
			add(teardown+": "+leftovers, both)
		}
	}
	for name, p := range staying {
		add(name, p)
	}
	judgeNamed(t, all)
}
