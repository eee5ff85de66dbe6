package worlds

import (
	"reflect"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// Each owner has an available ENI, which would be deleted if the owner counted as gone.
func TestEachOwnerInEachPhase(t *testing.T) {
	all := map[string]plan{}
	add := func(x external) {
		x.place = here
		all[show(reflect.ValueOf(x))] = simple(plan{Grace: new(time.Minute), Outside: []external{x}})
	}
	for _, kind := range lookedUp {
		for _, phase := range append(kind.Phases(), awssim.Running) {
			o := owner{Kind: kind, Phase: phase, Spares: 1}
			if kind == awssim.Instance { // only the ENIs of the VPC CNI name their instance
				o.CNI = 1
			}
			add(external{Sort: live, owner: o})
		}
		// One starts just before the teardown, so that its ENI is in the first listing.
		add(external{Sort: starting, owner: owner{Kind: kind}, After: -time.Second, Lag: 10 * time.Second, Unattached: 30 * time.Second})
		add(external{Sort: starting, owner: owner{Kind: kind}, After: 10 * time.Second, Lag: 25 * time.Second, Unattached: 40 * time.Second})
	}
	for _, kind := range []awssim.Kind{awssim.ECSTask, awssim.Firehose, awssim.MSK} {
		add(external{Sort: otherAccounts, owner: owner{Kind: kind, Spares: 1}})
	}
	for _, kind := range []awssim.Kind{awssim.EKS, awssim.OpenSearch, awssim.RDS, awssim.DMS} {
		add(external{Sort: moving, owner: owner{Kind: kind, Spares: 1}, After: 50 * time.Second})
	}
	add(external{Sort: live, owner: owner{Kind: awssim.ECSTask, ECSCluster: "web", Spares: 1}})
	judgeNamed(t, all)
}
