package classify

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/teardown"
)

// inference is what the teardown can tell of an ENI's owner when the owner's service cannot.
type inference struct {
	*Snapshot
	options Options
	// deletedWorkloads holds those that the tool is deleting, or has deleted lately.
	deletedWorkloads []*teardown.Resource
}

func newInference(snap *Snapshot, options Options) inference {
	return inference{snap, options, snap.Teardown.Select(func(r *teardown.Resource) bool {
		return r.Workload && (r.Deleting() || r.Deleted() && snap.changedRecently(r))
	})}
}

// resourceOf returns the teardown's resource that has the id that the ENI gives, or nil.
func (i inference) resourceOf(o *owners.Owner) *teardown.Resource {
	if o.Kind == nil || !o.Kind.IDIsOwners() || o.Elsewhere != "" {
		return nil
	}
	return i.Teardown.ResourceByName([]string{o.ID}, o.Kind.Resources)
}

func namesOwner(o *owners.Owner) bool {
	return o.Kind != nil && o.ID != "" && o.Kind.IDIsOwners() && len(o.Kind.Resources) > 0
}

// ofUnknownOrigin is the table for an unattached ENI: is it treated like one that no service is known to have created? If
// we cannot query the service, its unattached ENI may be deleted when the service leaks ENIs, but not when it keeps spares.
func (i inference) ofUnknownOrigin(f *Finding) bool {
	o, named := f.Owner, i.Teardown.Depth(f.ID) == teardown.Full
	switch {
	case o.Kind == nil:
		return true
	case !o.CannotAsk(), o.Endpoint != "", o.Elsewhere != "" && !named:
		return false
	case named, i.resourceOf(o).Deleted():
		return true
	case o.Kind.Spares:
		return false
	case o.Kind.Leaks:
		return true
	}
	// An ENI that names no owner could belong to any resource of its service's types.
	couldOwn := func(r *teardown.Resource) bool { return !namesOwner(o) && r.Is(o.Kind.Resources...) }
	deleted := i.Teardown.Has(func(r *teardown.Resource) bool { return couldOwn(r) && r.Deleted() })
	remaining := i.Teardown.Has(func(r *teardown.Resource) bool { return couldOwn(r) && !r.Deleted() })
	// For a healthy teardown the plan is a forecast of what a sweeper would do, and no person is there to vouch for that.
	vouched := i.options.Vouched && !i.Teardown.Healthy
	return !remaining && (deleted || vouched)
}

// releasedBy returns when a service that keeps its ENIs for hours should have released this one. It is zero for other services.
func (i inference) releasedBy(o *owners.Owner) time.Time {
	switch {
	case o.Kind == nil || o.Kind.Release == 0:
		return time.Time{}
	case i.Teardown.Running:
		return i.Teardown.LastWork.Add(o.Kind.Release)
	}
	return i.options.Started.Add(o.Kind.Release)
}

// deletedOwner reports whether the operation under way has deleted the very owner that the ENI names. The resource
// may still show as being deleted, as a function does for as long as CloudFormation waits for its ENIs. An earlier
// attempt does not count, since somebody may have started another owner of that name since then.
func (i inference) deletedOwner(f *Finding) bool {
	named := i.resourceOf(f.Owner)
	return i.Teardown.Running && slices.ContainsFunc(i.deletedWorkloads, func(r *teardown.Resource) bool {
		isFunction := f.Owner.Kind == owners.Function && r.Is(owners.Function.Resources...)
		isOwner := r == named || isFunction && owners.DescribesFunction(f.ENI.Description, r.ID)
		return isOwner && !r.Changed.Before(i.Teardown.Began)
	})
}

// deletedPossibleOwner reports whether the tool has lately deleted, or is deleting, a resource that could be the
// ENI's owner: by id if the ENI names one, and otherwise by type. Where nobody can be asked, so could any
// workload that was placed in the ENI's subnet or security groups, unless its ENIs would be recognised.
func (i inference) deletedPossibleOwner(f *Finding) bool {
	o := f.Owner
	if namesOwner(o) {
		r := i.resourceOf(o)
		return r.Deleted() && i.changedRecently(r)
	}
	return slices.ContainsFunc(i.deletedWorkloads, func(r *teardown.Resource) bool {
		return o.Kind != nil && r.Is(o.Kind.Resources...) || o.CannotAsk() && i.mayOwnUnrecognised(r, f.ENI.ENI)
	})
}

// movedPossibleOwner reports whether an update may have taken the owner out of the
// target. Only Lambda's and RDS's ENIs, which name no owner, are left behind that way.
func (i inference) movedPossibleOwner(o *owners.Owner) bool {
	return o.Kind != nil && o.ID == "" && i.Teardown.Has(func(r *teardown.Resource) bool {
		return r.Is(o.Kind.Resources...) && r.State == teardown.Updated && i.changedRecently(r)
	})
}

// mayOwnUnrecognised reports whether the resource may be in the ENI's subnet or security groups, and own it without the ENI showing that.
func (i inference) mayOwnUnrecognised(r *teardown.Resource, e *network.ENI) bool {
	dependsOn := func(id string) bool { return i.Teardown.Before(r, i.Teardown.EC2Resource(id)) }
	return !r.Is(owners.LabelledTypes()...) && (r.InVPC || dependsOn(e.Subnet) || slices.ContainsFunc(e.Groups, dependsOn))
}
