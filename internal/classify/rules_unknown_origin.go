package classify

import (
	"slices"

	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/teardown"
)

// unknownOriginRules is the table for an unattached ENI with no known owner. A leaked one and
// somebody's spare look the same, so it is deleted only if it could not outlive the targets anyway.
func (c *classifier) unknownOriginRules(f *Finding) report.Code {
	e, t := f.ENI, c.Teardown
	f.Ownership = c.claims.of(OfBlocker, nil, e.Tags, e.ID)
	staying := GroupsThatStay(t, e.ENI)
	losesAllGroups := len(staying) == 0 && len(e.Groups) > 0
	switch {
	case !f.Ownership.Unclaimed():
		return f.Ownership.Code
	case len(e.ElasticIPs) > 0:
		return report.HasElasticIP
	case e.BetweenAttachments:
		return report.RecentlyAttached
	case t.WillBeDeleted(e.Subnet) || t.Depth(e.VPC) == teardown.Full || t.Depth(e.ID) == teardown.Full:
		return report.DeleteUnknownENI
	case losesAllGroups && f.MayGoWithItsGroups():
		return report.DeleteUnknownENI
	case losesAllGroups:
		return report.SubnetStays
	case e.RequesterManaged || len(staying) == len(e.Groups):
		return report.GroupsCannotChange
	}
	return report.RemoveGroupsFromENI
}

// GroupsThatStay returns those of the ENI's security groups that are not certain to be deleted.
func GroupsThatStay(t *teardown.Teardown, e *network.ENI) []string {
	return slices.DeleteFunc(slices.Clone(e.Groups), t.WillBeDeleted)
}

// MayGoWithItsGroups reports whether the deletion of all its security groups justifies deleting an ENI whose subnet stays.
// One that somebody has described or tagged may hold an address that they rely on, and would outlive the groups in others.
func (f *Finding) MayGoWithItsGroups() bool {
	return f.Owner.Kind != nil || f.ENI.Description == "" && len(f.ENI.Tags) == 0
}

// betweenAttachments reports whether whoever detached the ENI may be about
// to attach it again, as is done with a fixed address when an instance is replaced.
func (c *classifier) betweenAttachments(f *Finding) bool {
	heldByOwn := c.Teardown.ResourceByName([]string{c.Memory.LastHolder(f.ID)}, owners.Instance.Resources) != nil
	return c.Memory.Has(memory.HeldByOther, f.ID) && !heldByOwn || c.Memory.Has(memory.AnyHeldByOther, "")
}

// attachedToOthers reports whether an attached ENI's holder is something that the teardown is not deleting.
func (c *classifier) attachedToOthers(f *Finding) bool {
	switch {
	case f.Owner.Kind == owners.Instance:
		// Until the instance has been looked up, only the teardown can say that it is its own.
		return !f.OfTeardown() && f.Code != report.LeftByStack && c.infer.resourceOf(f.Owner) == nil
	case f.Owner.Kind != nil:
		return false // its service is known, and will be once it is detached
	}
	pendingOwner := slices.ContainsFunc(c.Workloads, func(r *teardown.Resource) bool { return c.infer.mayOwnUnrecognised(r, f.ENI.ENI) })
	return !pendingOwner && !c.infer.deletedPossibleOwner(f)
}
