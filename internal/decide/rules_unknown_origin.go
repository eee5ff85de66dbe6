package decide

import (
	"slices"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// unknownOriginRules is the table for an unattached ENI with no known owner. A leaked one and
// somebody's spare look the same, so it is deleted only if it could not outlive the targets anyway.
func (d *decider) unknownOriginRules(f *Finding) report.Code {
	e := f.ENI
	f.Ownership = d.ownership(OfBlocker, nil, e.Tags, e.ID)
	staying := d.groupsThatStay(e.ENI)
	losesAllGroups := len(staying) == 0 && len(e.Groups) > 0
	switch {
	case !f.Ownership.unclaimed():
		return f.Ownership.Code
	case len(e.ElasticIPs) > 0:
		return report.HasElasticIP
	case d.betweenAttachments(f):
		return report.RecentlyAttached
	case d.willBeDeleted(e.Subnet) || d.depths[e.VPC] == Full || d.depths[e.ID] == Full:
		return report.DeleteUnknownENI
	case losesAllGroups && mayGoWithItsGroups(e.ENI, f.Owner):
		return report.DeleteUnknownENI
	case losesAllGroups:
		return report.SubnetStays
	case e.RequesterManaged || len(staying) == len(e.Groups):
		return report.GroupsCannotChange
	}
	return report.RemoveGroupsFromENI
}

func (d *decider) groupsThatStay(e *network.ENI) []string {
	return slices.DeleteFunc(slices.Clone(e.Groups), d.willBeDeleted)
}

// mayGoWithItsGroups reports whether the deletion of all its security groups justifies deleting an ENI whose subnet stays.
// One that somebody has described or tagged may hold an address that they rely on, and would outlive the groups in others.
func mayGoWithItsGroups(e *network.ENI, o *owners.Owner) bool {
	return o.Kind != nil || e.Description == "" && len(e.Tags) == 0
}

// betweenAttachments reports whether whoever detached the ENI may be about
// to attach it again, as is done with a fixed address when an instance is replaced.
func (d *decider) betweenAttachments(f *Finding) bool {
	holder, seen := d.lastHolders[f.ID]
	ofThisStack := holder != "" && d.Stack.Owner([]string{holder}, owners.Instance.Resources) != nil
	return seen && !ofThisStack || d.running(anyOthersTimer)
}

// attachedToOthers reports whether the ENI is attached to something that the stack is not deleting.
func (d *decider) attachedToOthers(f *Finding) bool {
	switch {
	case f.ENI.Available():
		return false
	case f.Owner.Kind == owners.Instance:
		// Until the instance has been looked up, only the stack can say that it is its own.
		return !f.ofThisStack() && f.Code != report.LeftByStack && d.resourceOf(f.Owner) == nil
	case f.Owner.Kind != nil:
		return false // its service is known, and will be once it is detached
	}
	pendingOwner := slices.ContainsFunc(d.activity.Workloads, func(r *stack.Resource) bool { return d.mayOwnUnrecognised(r, f.ENI.ENI) })
	return !pendingOwner && !d.deletedPossibleOwner(f.ENI.ENI, f.Owner)
}
