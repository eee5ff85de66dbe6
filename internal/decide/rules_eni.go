package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
)

const (
	// detachAfter is how long a service gets to detach the ENI of an owner that is gone.
	detachAfter = 2 * time.Minute
	// lookupLimit is how long a look-up may keep failing before the owner counts as unknown.
	lookupLimit = readLimit
)

func (d *decider) findENI(e *network.ENI) *Finding {
	candidates := append(slices.Clone(e.Groups), e.Subnet, e.ID)
	if !d.staysInStack(e.Subnet) { // a subnet that stays is not touched, even in a VPC that does not
		candidates = append(candidates, e.VPC)
	}
	if e.PublicIP != "" {
		candidates = append(candidates, network.GatewayAttachment(e.VPC))
	}
	f := d.newFinding(e.ID, network.KindENI, candidates...)
	if f == nil {
		return nil
	}
	f.ENI, f.Owner = &ENIDetail{ENI: e}, d.ownerOf(e)
	code := d.eniRules(f)

	write := newWrite(code, e.ID)
	switch {
	case write == nil:
	case f.Owner.Deletable != nil:
		write.ID = f.Owner.Users[0].ID
	case code == report.RemoveGroupsFromENI:
		write.ENI, write.Groups = e, d.groupsThatStay(e)
	default:
		write.ENI = e
	}
	return d.conclude(f, code, write)
}

func (d *decider) ownerOf(e *network.ENI) *owners.Owner {
	if o := d.Owners[e.ID]; o != nil {
		return o
	}
	return &owners.Owner{}
}

// because records the ownership on which a rule rests, and returns its code.
func (f *Finding) because(o *Ownership) report.Code {
	f.Ownership = o
	return o.Code
}

// eniRules is the table for an ENI. In this and the other tables, the first row that applies decides.
func (d *decider) eniRules(f *Finding) report.Code {
	e, owner := f.ENI, f.Owner
	itself := d.ownership(OfBlocker, d.Stack.Listing(e.ID), e.Tags, "")
	// Services copy their owner's tags onto ENIs, so this stack's tags alone do not make it a resource.
	onlyTagged := itself.Code == report.LeftByStack && itself.Resource == ""
	// A service removes its own ENI whatever the tags say.
	beingReleased := !e.Available() && (owner.State == owners.Gone || owner.State == owners.Deleting)

	switch {
	case itself.Code == report.KeepTag && beingReleased:
		return report.AwaitingRelease
	case itself.class() >= blocked && !itself.unclaimed() && !onlyTagged:
		return f.because(itself)
	case len(owner.Users) > 0:
		return d.inUseRules(f)
	case !itself.unclaimed() && !onlyTagged:
		return f.because(itself)
	case owner.State == owners.Gone && e.Available():
		return d.orphanRules(f)
	case owner.State == owners.Gone && d.attachedTooLong(f):
		return report.StillAttached
	case owner.State == owners.Gone && f.worthDetaching() && d.firstToDetach(f) && d.stillAttached(f):
		return report.DetachOrphanENI
	case owner.State == owners.Gone || owner.State == owners.Deleting:
		return report.AwaitingRelease
	}
	return d.unknownOwnerRules(f)
}

// orphanRules is the table for an available ENI whose owner is gone. Somebody may rely on
// an Elastic IP address, and deleting the ENI disassociates it.
func (d *decider) orphanRules(f *Finding) report.Code {
	f.ENI.ownerWaitLeft = d.ownerWaitLeft(f)
	switch {
	case len(f.ENI.ElasticIPs) == 0:
		return report.DeleteOrphanENI
	case f.Depth < Full:
		return report.HasElasticIP
	}
	return report.DeleteOrphanWithAddress
}

// inUseRules is the table for an ENI whose owner exists.
func (d *decider) inUseRules(f *Finding) report.Code {
	code := f.because(d.ownershipOfUsers(f.ENI, f.Owner))
	if f.Owner.Deletable != nil && f.Ownership.unclaimed() {
		return d.deletableOwnerRules(f)
	}
	return code
}

// unknownOwnerRules is the table for an ENI whose owner has been shown neither to exist nor to be gone.
func (d *decider) unknownOwnerRules(f *Finding) report.Code {
	e, owner := f.ENI, f.Owner
	resource := d.resourceOf(owner)
	e.ReleasedBy = d.releasedBy(owner)
	denied := owner.Denied && owner.Problem != ""
	waitsLongEnough := d.req.ContinueOnTimeout || e.ReleasedBy.Before(d.req.Deadline)

	switch {
	case resource != nil && !resource.Deleted():
		return f.because(d.ownership(OfUsers, resource, nil, ""))
	case owner.Retry && d.age(unansweredTimer(e.ID)) < lookupLimit:
		return report.OwnerPending
	case denied && d.req.ByPerson:
		return report.LookupDenied
	case f.Depth < Full:
		return report.NotProvenOrphan
	case e.Available() && e.Account != d.Account:
		return report.OtherAccount
	case e.Available() && e.Operator == "" && d.ofUnknownOrigin(e.ENI, owner):
		return d.unknownOriginRules(f)
	case !d.req.InStack && len(d.activity.Workloads) > 0 && owner.Elsewhere == "":
		return report.PossibleOwnerPending
	case d.Began.Before(e.ReleasedBy) && waitsLongEnough:
		return report.SlowRelease
	case e.ReleasedBy.IsZero() && d.deletedPossibleOwner(e.ENI, owner):
		return report.PossibleOwnerDeleted
	case e.Available() && denied:
		return report.LookupDenied
	case e.Available() && owner.CannotAsk() && e.ReleasedBy.IsZero():
		return report.UnattachedServiceENI
	}
	return report.OwnerUnknown
}

// worthDetaching is false where something in the owner's name exists, since the ENI could be in use by that after all.
// It is also false where an Elastic IP address would keep the ENI from being deleted once it is detached.
func (f *Finding) worthDetaching() bool {
	couldBeDeleted := len(f.ENI.ElasticIPs) == 0 || len(f.prevents) > 0
	return f.ENI.Attachment.Detachable() && couldBeDeleted && !f.Owner.Namesake
}

func (d *decider) stillAttached(f *Finding) bool {
	return f.worthDetaching() && d.age(abandonedTimer(f.ENI.Attachment.ID)) >= detachAfter
}

// firstToDetach lets one ENI of each owner go first, until a detachment has
// worked. Most services refuse one, and an owner may have hundreds of ENIs.
func (d *decider) firstToDetach(f *Finding) bool {
	owner := ownerKey{f.Owner.Kind, f.Owner.ID}
	if d.firstAttached[owner] == "" {
		d.firstAttached[owner] = f.ID
	}
	return d.detachWorks || d.firstAttached[owner] == f.ID
}
