package decide

import (
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
)

// group is a security group with the facts that the rules need about it.
type group struct {
	*network.SecurityGroup
	ownership *Ownership
	cluster   *owners.Owner // the one that it was created for, if it is Kubernetes's

	// deletedByOthers says that CloudFormation, or the person who named it, will delete it.
	deletedByOthers bool
	// mayBeDeletedByOthers also covers a group that an update removes from the stack, and may retain.
	mayBeDeletedByOthers bool
	// unowned says that it is in this account and, as far as is known, nobody's.
	unowned bool
	// orphan says that it is unowned, that its cluster is gone, and that its VPC may be deleted and is out of use.
	orphan bool
	// deletedWithVPC says that it is unowned and that its VPC will be deleted, which only its removal allows.
	deletedWithVPC bool

	enis, rules, associations int // how many of each use it
	// These say that one of them will still be there when the sweeper answers, without being a reason to fail.
	enisAreLeft, rulesAreLeft, associationsAreLeft bool
}

// vpcsOutOfUse returns the VPCs that may or may not be deleted, and in which no security group filters any traffic. Only there
// may a former cluster's groups be removed without being the last blockers: in a VPC that is in use, people build on them.
// An update or a retry that retains a VPC has been told to leave it as it is, so there CloudFormation must be deleting it.
func (d *decider) vpcsOutOfUse() map[string]bool {
	vpcs := map[string]bool{}
	for _, t := range d.Targets {
		member := d.Stack.Member(t.ID)
		mayBeRetained := d.dropped[t.ID] && (member == nil || !member.Deleting())
		vpcs[t.ID] = network.KindOf(t.ID) == network.KindVPC && t.Depth == Orphans && !mayBeRetained
	}
	for _, e := range d.ENIs {
		vpcs[e.VPC] = vpcs[e.VPC] && (e.Available() || len(e.Groups) == 0)
	}
	return vpcs
}

func (d *decider) newGroup(sg *network.SecurityGroup) *group {
	g := &group{SecurityGroup: sg, deletedByOthers: d.willBeDeleted(sg.ID)}
	g.mayBeDeletedByOthers = g.deletedByOthers || d.Stack.Pending(d.Stack.Member(sg.ID))
	g.ownership = d.ownership(OfBlocker, d.Stack.Listing(sg.ID), sg.Tags, sg.ID)
	if owners.CreatorOf(*sg).OfCluster {
		g.cluster = d.Clusters[sg.Cluster()]
	}
	g.unowned = g.ownership.unclaimed() && sg.Account == d.Account && d.depths[sg.ID] == None && !sg.Default()
	g.orphan = g.unowned && g.cluster != nil && g.cluster.State == owners.Gone && d.outOfUse[sg.VPC]
	g.deletedWithVPC = g.unowned && d.willBeDeleted(sg.VPC)
	return g
}

func (d *decider) findGroup(g *group) *Finding {
	f := d.newFinding(g.ID, network.KindSecurityGroup, g.VPC)
	if f == nil || g.Default() || g.mayBeDeletedByOthers || f.Depth < Full && !g.orphan {
		return nil
	}
	f.Group, f.Owner, f.Ownership = g.SecurityGroup, g.cluster, g.ownership
	code := d.groupRules(g)
	return d.conclude(f, code, newWrite(code, g.ID))
}

// groupRules is the table for a security group in a VPC that is a target.
func (d *decider) groupRules(g *group) report.Code {
	switch {
	case g.Account != d.Account:
		return report.OtherAccount
	case !g.unowned:
		return g.ownership.Code
	case g.enisAreLeft || g.rulesAreLeft || g.associationsAreLeft:
		return report.GroupInUse
	case g.orphan:
		return report.DeleteOrphanGroup
	}
	return report.DeleteUnusedGroup
}
