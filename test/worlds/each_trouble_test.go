package worlds

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// Chance seldom picks one given call or permission, so these tests go through them in turn.

func soon(kind awssim.Kind, then awssim.FinalState) owner {
	return owner{Kind: kind, Life: awssim.Life{Deleting: 5 * time.Second, Attached: 10 * time.Second, Then: then}}
}

// crowded is a world that needs every kind of write, and deletes only with the sweeper.
var crowded = simple(plan{
	Groups: []part{{}, {InApp: true}}, Gateway: true, FunctionTimeout: 2 * time.Minute,
	AlsoDelete: []string{"KubernetesLoadBalancers", "SageMakerMountTargets", "ForeignRules"},
	Sweepers:   []sweeper{{Only: &here, VPC: true, Timeout: 30 * time.Minute}},
	Workloads:  []workload{{owner: soon(awssim.FSx, awssim.StayAttached), place: here}, {owner: soon(awssim.Lambda, awssim.StayAvailable), place: here}},
	Outside: []external{
		{Sort: spare, place: here}, {Sort: strayGroup, What: "both", Flip: true, place: here}, {Sort: guardDuty, place: here},
		{Sort: sageMakerMountTargets, place: here}, {Sort: k8sLoadBalancer, What: "gone", owner: owner{Kind: awssim.ALB}, place: here},
	},
})

// inhabited is a world with a live owner of every kind that has an API, and so with most to harm.
var inhabited = func() plan {
	p := simple(plan{Sweepers: []sweeper{{VPC: true, Timeout: time.Minute}}, Grace: new(20 * time.Second), AlsoDelete: crowded.AlsoDelete})
	for _, kind := range lookedUp {
		p.Outside = append(p.Outside, external{Sort: live, owner: owner{Kind: kind, Spares: 1}, place: here})
	}
	p.Outside = append(p.Outside, external{Sort: k8sLoadBalancer, What: "live", owner: owner{Kind: awssim.ClassicLB}, place: here},
		external{Sort: k8sLoadBalancer, What: "one node left", owner: owner{Kind: awssim.NLB}, place: here}, external{Sort: spare, InStack: true, place: here})
	return p
}()

// selfClearing is a world that deletes without the sweeper.
var selfClearing = simple(plan{Workloads: []workload{
	{owner: soon(awssim.Lambda, awssim.Vanish), place: here}, {owner: soon(awssim.RDS, awssim.Vanish), place: here},
	{owner: soon(awssim.NAT, awssim.Vanish), place: here, Order: after},
}})

var chosen = map[string]plan{"crowded": crowded, "inhabited": inhabited, "self-clearing": selfClearing}

// inTurn judges each of the worlds under each of the faults that it is given.
func inTurn(t *testing.T, worlds map[string]plan, faults func(healthy *verdict) []fault) *summary {
	if racing() {
		t.Skip("too slow under the race detector; the random worlds have the same faults")
	}
	var names []string
	var all []plan
	for _, name := range slices.Sorted(maps.Keys(worlds)) {
		p := worlds[name]
		healthy := judge(t, p)
		if len(healthy.breaches) > 0 || healthy.attempts[0].deleted() == (name == "inhabited") {
			t.Fatalf("%s is not as it should be even without a fault: %v\n%s", name, healthy.breaches, healthy.trace(false))
		}
		for _, f := range faults(healthy) {
			p.Faults = []fault{f}
			names, all = append(names, fmt.Sprintf("(%s, %v)", name, f)), append(all, p)
		}
	}
	return judgeAll(t, len(all), func(i int) (string, plan) { return names[i], all[i] })
}

func TestEachPermissionDenied(t *testing.T) {
	inTurn(t, chosen, func(healthy *verdict) (faults []fault) {
		for _, action := range slices.Sorted(maps.Keys(healthy.Calls())) {
			if action != answering {
				faults = append(faults, fault{Trouble: denied, Actions: action, For: always})
			}
		}
		return faults
	}).wants(t, "fault: "+string(denied), "fault: in "+handingOver, "answer: FAILED, hampered by a fault")
}

func TestEachListingEmptyOnce(t *testing.T) {
	inTurn(t, chosen, func(healthy *verdict) (faults []fault) {
		calls := healthy.Calls()
		for _, action := range slices.Sorted(maps.Keys(calls)) {
			for n := 0; n < min(calls[action], 3) && strings.HasPrefix(action, "ec2:Describe"); n++ {
				faults = append(faults, fault{Trouble: emptied, Actions: action, Skip: n, Calls: 1})
			}
		}
		return faults
	}).wants(t, "fault: "+string(emptied))
}

func TestKilledAtEachCall(t *testing.T) {
	inTurn(t, map[string]plan{"crowded": crowded, "self-clearing": selfClearing}, func(healthy *verdict) (faults []fault) {
		// A read changes nothing, so where there are many it is enough to die on each side of every write.
		calls := healthy.Calls()
		for _, action := range slices.Sorted(maps.Keys(calls)) {
			read := strings.Contains(action, ":Describe") || strings.Contains(action, ":List") || strings.Contains(action, ":Get")
			for n := 0; n < calls[action] && (!read || healthy.TotalCalls() < 100); n++ {
				faults = append(faults, fault{Trouble: killed, Actions: action, Skip: n, Calls: 1})
				if !read {
					faults = append(faults, fault{Trouble: killedLate, Actions: action, Skip: n, Calls: 1})
				}
			}
		}
		return faults
	}).wants(t, "fault: "+string(killed), "fault: in "+answering, "fault: in "+handingOver)
}

func TestOutages(t *testing.T) {
	inTurn(t, chosen, func(*verdict) (faults []fault) {
		for _, trouble := range []trouble{throttled, broken, hung} {
			for _, actions := range []string{"*", "ec2:Describe*", "ec2:[^D]*", "ec2:Delete*", "cloudformation:*", "lambda:*"} {
				faults = append(faults, fault{Trouble: trouble, Actions: actions, Skip: 1, For: 75 * time.Second})
			}
			faults = append(faults, fault{Trouble: trouble, Actions: answering, For: 2 * time.Minute})
		}
		return append(faults, fault{Trouble: throttled, Actions: "*", Skip: 9, For: 10 * time.Minute}, fault{Trouble: hung, Actions: "*", Skip: 9, For: always})
	}).wants(t, "fault: "+string(throttled), "fault: "+string(hung), "fault: in "+answering, "fault: in "+handingOver)
}
