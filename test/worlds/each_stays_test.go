package worlds

import (
	"fmt"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

func outside(all ...external) []external {
	for i := range all {
		all[i].place = here
	}
	return all
}

var importedSubnet = []part{{Imported: true}}

// staying holds worlds with something that looks removable, and is not.
var staying = map[string]plan{
	"a kept spare":                                {Outside: outside(external{Sort: spare, Keep: true})},
	"a kept orphan":                               {Outside: outside(external{Sort: leak, owner: owner{Kind: awssim.FSx}, Keep: true})},
	"a kept group":                                {Outside: outside(external{Sort: strayGroup, Keep: true})},
	"a spare with an address":                     {Outside: outside(external{Sort: spare, owner: owner{ElasticIP: true}})},
	"another stack's spare":                       {Outside: outside(external{Sort: spare, InStack: true})},
	"another stack's group":                       {Outside: outside(external{Sort: customMade})},
	"another account's spare":                     {Outside: outside(external{Sort: spare, OtherAccount: true})},
	"a live cluster's balancer":                   {Outside: outside(external{Sort: k8sLoadBalancer, What: "one node left", owner: owner{Kind: awssim.ALB}})},
	"a protected load balancer":                   {Outside: outside(external{Sort: k8sLoadBalancer, What: "protected", owner: owner{Kind: awssim.ALB}})},
	"what was not opted into":                     {AlsoDelete: []string{}, Outside: outside(external{Sort: sageMakerMountTargets})},
	"a successor":                                 {Outside: outside(external{Sort: succeeded, owner: owner{Kind: awssim.OpenSearch}})},
	"a renamed proxy":                             {Outside: outside(external{Sort: renamed, owner: owner{Kind: awssim.RDSProxy}})},
	"the endpoint of a VPC that is never reached": {Bucket: &bucket{Fails: true}, Outside: outside(external{Sort: guardDuty})},
	"a database's rule": {
		Op: opCleanup, Change: dropNetwork, RetainedNet: true, Outside: outside(external{Sort: formerCluster, What: "named by a live database's group"}),
	},
	"a fixed address between two instances": {
		ImportedVPC: true, Subnets: importedSubnet, Outside: outside(external{Sort: staticENI, After: 10 * time.Second, Unattached: time.Minute}),
	},
	"a fixed address that was detached before": {
		ImportedVPC: true, Subnets: importedSubnet, Outside: outside(external{Sort: staticENI, After: -time.Minute, Unattached: 5 * time.Minute}),
	},
	"an unknown service's ENI that is about to be attached": {
		Grace: new(time.Minute), Outside: outside(external{Sort: starting, owner: owner{Kind: awssim.Generic}, After: 30 * time.Second, Unattached: 9 * time.Second, Flip: true}),
	},
	"a spare that is attached as its groups are changed": {
		ImportedVPC: true, Subnets: importedSubnet, Groups: []part{{}, {Imported: true}},
		Outside: []external{{Sort: spare, place: place{Subnets: []int{0}, Groups: []int{0, 1}}}},
		Faults:  []fault{{Trouble: reattached, Actions: "ec2:*NetworkInterface*", Calls: 1}},
	},
	"a function that cannot be looked up": {
		Outside: outside(leaked(awssim.Lambda)), Faults: []fault{{Trouble: denied, Actions: anyLookUp, For: always}},
	},
	"a spare beside a gateway that cannot be listed": {
		Outside: outside(external{Sort: spare}, external{Sort: strayGroup}, external{Sort: vpcDependency, What: "cagw"}),
		Faults:  []fault{{Trouble: denied, Actions: "ec2:DescribeCarrierGateways", For: always}},
	},
	"a spare beside an endpoint that may not be deleted": {
		Outside: outside(external{Sort: spare}, external{Sort: guardDuty}), Faults: []fault{{Trouble: denied, Actions: "ec2:DeleteVpcEndpoints", For: always}},
	},
}

func TestEachThingThatMustStay(t *testing.T) {
	all := namedWorlds{}
	for name, p := range staying {
		all.addEachWay(name, p)
	}
	for skip := range 6 {
		emptyOnce := func(action string) []fault { return []fault{{Trouble: emptied, Actions: action, Skip: skip, Calls: 1}} }
		all.add(fmt.Sprint("a group beside a route table that listing ", skip, " lacks"), plan{
			Outside: outside(external{Sort: strayGroup}, external{Sort: vpcDependency, What: "rtb"}), Faults: emptyOnce("ec2:DescribeRouteTables"),
		})
		all.add(fmt.Sprint("the spare of a node that listing ", skip, " lacks"), plan{
			Outside: outside(external{Sort: live, owner: owner{Kind: awssim.Instance, CNI: 1, Spares: 1}}), Faults: emptyOnce("ec2:DescribeInstances"),
		})
	}
	all.judge(t)
}
