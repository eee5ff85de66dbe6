package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/stack"
)

// This file has what the stack can tell of an ENI's owner when the owner's service cannot.

// resourceOf returns the stack's resource that has the id that the ENI gives, or nil.
func (d *decider) resourceOf(o *owners.Owner) *stack.Resource {
	if o.Kind == nil || !o.Kind.IDIsOwners() || o.Elsewhere != "" {
		return nil
	}
	return d.Stack.Owner([]string{o.ID}, o.Kind.Resources)
}

func namesOwner(o *owners.Owner) bool {
	return o.Kind != nil && o.ID != "" && o.Kind.IDIsOwners() && len(o.Kind.Resources) > 0
}

// ofUnknownOrigin is the table for an unattached ENI: is it treated like one that no service is known to have created?
// Recognising its service must not be what keeps a leak from being cleared, nor may a live owner lose a spare.
func (d *decider) ofUnknownOrigin(e *network.ENI, o *owners.Owner) bool {
	switch resource := d.resourceOf(o); {
	case o.Kind == nil:
		return true
	case !o.CannotAsk(), o.Endpoint != "", o.Elsewhere != "" && d.depths[e.ID] < Full:
		return false
	case d.depths[e.ID] == Full, resource != nil && resource.Deleted(): // a person has named it, or the stack has deleted its owner
		return true
	case o.Kind.Spares:
		return false
	case o.Kind.Leaks:
		return true
	}
	deleted, remaining := d.resourcesOfKind(o)
	// For a healthy stack the plan is a forecast of what a sweeper would do.
	personConfirms := d.req.Consent.AtPrompt && (d.Stack == nil || !d.Stack.Root().Status.Healthy())
	return !remaining && (deleted || personConfirms)
}

// resourcesOfKind reports whether the stack has deleted, and whether it still has, a resource of
// a type that could be the owner of an ENI which names none.
func (d *decider) resourcesOfKind(o *owners.Owner) (deleted, remaining bool) {
	for _, r := range d.Stack.Resources() {
		if !namesOwner(o) && r.Is(o.Kind.Resources...) {
			deleted, remaining = deleted || r.Deleted(), remaining || !r.Deleted()
		}
	}
	return deleted, remaining
}

// releasedBy returns when a service that keeps its ENIs for hours should have released this one. It is zero for other services.
func (d *decider) releasedBy(o *owners.Owner) time.Time {
	switch {
	case o.Kind == nil || o.Kind.Release == 0:
		return time.Time{}
	case d.Stack.Running():
		return d.activity.LastWork.Add(o.Kind.Release)
	}
	return d.req.Started.Add(o.Kind.Release)
}

// deletedPossibleOwner reports whether this stack has lately deleted, or is deleting, a resource that could be the
// ENI's owner: by id if the ENI names one, and otherwise by type. Where nobody can be asked, so could any
// workload that was placed in the ENI's subnet or security groups, unless its ENIs would be recognised.
func (d *decider) deletedPossibleOwner(e *network.ENI, o *owners.Owner) bool {
	if namesOwner(o) {
		r := d.resourceOf(o)
		return r != nil && r.Deleted() && d.recently(r.Updated)
	}
	return slices.ContainsFunc(d.deletedWorkloads, func(r *stack.Resource) bool {
		return o.Kind != nil && r.Is(o.Kind.Resources...) || o.CannotAsk() && d.mayOwnUnrecognised(r, e)
	})
}

// mayOwnUnrecognised reports whether the resource could own the ENI without the ENI showing it.
func (d *decider) mayOwnUnrecognised(r *stack.Resource, e *network.ENI) bool {
	return !r.Is(owners.LabelledTypes()...) && d.placedWith(r, e)
}

// placedWith reports whether the template may have put the resource in the ENI's subnet or security groups.
func (d *decider) placedWith(r *stack.Resource, e *network.ENI) bool {
	return r.Stack.Template[r.Logical].InVPC || slices.ContainsFunc(append([]string{e.Subnet}, e.Groups...), func(id string) bool {
		return d.Stack.Before(r, d.Stack.Member(id))
	})
}
