package worlds

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

func (all namedWorlds) addOwner(x external) {
	all.add(show(reflect.ValueOf(x)), plan{Grace: new(time.Minute), Outside: outside(x)})
}

// Each owner has an available ENI, which would be deleted if the owner counted as gone.
func TestEachOwnerInEachPhase(t *testing.T) {
	all := namedWorlds{}
	for _, kind := range lookedUp {
		for _, phase := range append(kind.Phases(), awssim.Running) {
			o := owner{Kind: kind, Phase: phase, Spares: 1}
			if kind == awssim.Instance { // only the ENIs of the VPC CNI name their instance
				o.CNI = 1
			}
			all.addOwner(external{Sort: live, owner: o})
		}
	}
	all.judge(t)
}

func TestEachOwnerThatIsHardToFind(t *testing.T) {
	all := namedWorlds{}
	const second = time.Second
	for _, kind := range lookedUp {
		// The first starts just before the teardown, so that its ENI is in the first listing.
		all.addOwner(external{Sort: starting, owner: owner{Kind: kind}, After: -second, Lag: 10 * second, Unattached: 30 * second})
		all.addOwner(external{Sort: starting, owner: owner{Kind: kind}, After: 10 * second, Lag: 25 * second, Unattached: 40 * second})
		all.addOwner(external{Sort: starting, owner: owner{Kind: kind}, After: 10 * second, Lag: 25 * second, Unattached: second})
	}
	for _, kind := range []awssim.Kind{awssim.ECSTask, awssim.Firehose, awssim.MSK} {
		all.addOwner(external{Sort: otherAccounts, owner: owner{Kind: kind, Spares: 1}})
	}
	for _, kind := range []awssim.Kind{awssim.EKS, awssim.OpenSearch, awssim.RDS, awssim.DMS} {
		all.addOwner(external{Sort: moving, owner: owner{Kind: kind, Spares: 1}, After: 50 * second})
	}
	task := func(cluster string) external {
		return external{Sort: live, owner: owner{Kind: awssim.ECSTask, ECSCluster: cluster, Spares: 1}}
	}
	all.add("tasks in two clusters", plan{Outside: outside(task("batch"), task("web"))})
	all.add("no replication instance at all", plan{Outside: outside(leaked(awssim.DMS)), Variants: []string{"dms-not-found"}})

	// A listing of functions that has many pages is used again for a while.
	function := external{Sort: live, owner: owner{Kind: awssim.Lambda}, place: place{Subnets: []int{0}, Groups: []int{1}}}
	for name, x := range map[string]external{
		"a function that starts before the first long listing": {After: -second, Lag: 10 * second, Unattached: 30 * second},
		"a function that starts after it":                      {After: 10 * second, Unattached: second},
	} {
		x.Sort, x.Kind = starting, awssim.Lambda
		all.add(name, plan{Groups: []part{{}, {}}, PageSize: 5, Grace: new(20 * second), Outside: append(slices.Repeat([]external{function}, 30), outside(x)...)})
	}
	all.judge(t)
}
