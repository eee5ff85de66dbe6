package tool

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/teardown"
)

// conversion is one reading of an operation, for one account and Region.
type conversion struct {
	*teardown.Teardown
	operation *Operation
	source    *Source
	now       time.Time

	deleted     []ordered            // what the tool deletes or forgets, whether or not it has yet
	targetsLeft []*teardown.Resource // of those, the targets that it has yet to delete
	working     map[*teardown.Resource]bool
}

// teardown says in no tool's terms what the operation deletes there. The caller holds the lock.
func (o *Operation) teardown(s *Source, now time.Time) *teardown.Teardown {
	c := conversion{operation: o, source: s, now: now, working: map[*teardown.Resource]bool{}, Teardown: &teardown.Teardown{
		Account: s.Account, Tool: o.Name, Local: true, DeletesLambdaENIs: true, Healthy: o.began.IsZero(),
		Activity: teardown.Activity{Running: !o.began.IsZero() && !o.ended, Began: o.began, Read: now, LastChange: o.began, LastWork: o.began},
		End:      teardown.End{AtRest: o.ended},
	}}
	c.addObjects()
	c.order(c.addChanges())
	c.noteActivity()
	return c.Teardown
}

// addObjects adds first what stays, which thus prevails where two objects manage the same thing.
func (c *conversion) addObjects() {
	for _, object := range c.operation.objects {
		if object.goes() || object.forgotten() || !c.source.holds(object.place) {
			continue
		}
		if object.fate != teardown.WillBeDeleted {
			c.Resources = append(c.Resources, c.convert(object))
		}
		for _, claim := range object.claims {
			c.Resources = append(c.Resources, &teardown.Resource{ID: claim.id, Type: claim.resourceType, Name: object.Name, Fate: teardown.Stays})
		}
	}
	for _, object := range c.operation.objects {
		if object.fate != teardown.WillBeDeleted {
			continue
		}
		r := c.convert(object)
		c.Resources, c.deleted = append(c.Resources, r), append(c.deleted, ordered{object, r})
		c.working[r] = r.Deleting() && !object.Logical // older versions of Pulumi have no event for the end of a component's deletion
		if object.goes() && object.isTarget() && r.ID != "" {
			c.addTarget(object, r)
		}
	}
}

func (c *conversion) convert(object *Object) *teardown.Resource {
	r := &teardown.Resource{Name: object.Name, Fate: object.fate, Replaced: object.replaced, RetriedFor: object.retriedFor}
	r.State, r.Changed = object.at(c.now)
	if c.AtRest && r.Deleting() {
		r.State = teardown.Failed
	}
	dependable := object.Logical || resourcetype.Network.Has(object.aws.resourceType)
	r.Dependable = (dependable || object.Retained) && r.State != teardown.Failed
	// What is elsewhere has only its place in the order, since its name may be that of something else here.
	if !c.source.holds(object.place) || object.forgotten() {
		return r
	}
	// The id of a type that enisweep does not know may be its parent's, so its deletion says nothing about what has that id.
	r.ID, r.Type, r.Custom = object.aws.id, object.aws.resourceType, object.aws.resourceType == "" && !r.Deleted()
	r.Workload = object.inVPC
	if r.Type != "" {
		r.Workload = resourcetype.MayOwnENIs(r.Type, object.inVPC)
	}
	r.InVPC = r.Workload && object.inVPC
	switch {
	case object.fate != teardown.WillBeDeleted:
	case object.Retained:
		r.Fate, r.State = teardown.Retained, teardown.NotBegun
	case object.Uncertain:
		r.Fate, r.State = teardown.Undetermined, teardown.NotBegun
		r.Dependable = true
	case object.provisioning && !r.Deleted():
		r.Fate, r.Dependable = teardown.MayBeDeleted, false
	}
	if waitedUntil := c.source.lambdaWaits[r.ID].seen; waitedUntil.After(r.Changed) {
		r.RetriedFor += waitedUntil.Sub(r.Changed)
	}
	return r
}

func (c *conversion) addTarget(object *Object, r *teardown.Resource) {
	target := teardown.Target{ID: r.ID, Depth: teardown.Full, Reason: c.Tool + " deletes it"}
	switch {
	case r.Deleted():
		target = teardown.Gone(r.ID)
	case c.AtRest && (!c.source.givenUp || !r.Reached()):
		target = teardown.Target{ID: r.ID, Reason: c.Tool + " has ended"}
	default:
		if r.Fate == teardown.MayBeDeleted {
			target.Depth, target.Reason = teardown.Orphans, "its destroy-time provisioner may fail"
		}
		c.targetsLeft = append(c.targetsLeft, r)
	}
	if r.Reached() {
		c.Tried = append(c.Tried, r.ID)
	}
	if c.AtRest && r.Reached() {
		c.GivenUp = append(c.GivenUp, r.ID)
	}
	target.Name, target.Gateway = object.Name, object.aws.gateway
	c.Targets = append(c.Targets, target)
}

// addChanges adds a resource for each creation or update that is not done, and returns those. Any of them may fail.
func (c *conversion) addChanges() (unfinished []*teardown.Resource) {
	for _, address := range slices.Sorted(maps.Keys(c.operation.changes)) {
		state, since := c.operation.changes[address].at(c.now)
		c.LastChange = latest(c.LastChange, since)
		if state == teardown.Deleted {
			continue
		}
		r := &teardown.Resource{Name: address, Changed: since}
		if state == teardown.Failed {
			r.State = state
		}
		c.Resources, c.working[r], unfinished = append(c.Resources, r), state == teardown.Deleting, append(unfinished, r)
	}
	return unfinished
}

// order errs on the side of putting things first, which only makes a write wait until the deletion of its target has begun.
// Under create_before_destroy a deletion waits for creations and updates, and the state does not show where that applies.
func (c *conversion) order(changes []*teardown.Resource) {
	var known []ordered
	var unknown []*teardown.Resource
	for _, x := range c.deleted {
		if isUnknown(x.Object) {
			unknown = append(unknown, x.resource)
		} else {
			known = append(known, x)
		}
	}
	if c.operation.InRounds {
		orderInRounds(known)
	} else {
		orderByDependency(known)
	}
	orderFirst(unknown, known, (*Object).isTarget)
	orderFirst(changes, known, func(x *Object) bool { return x.isTarget() && !x.deletedFirst })
}

// noteActivity counts only the work that could change a blocker or keep a target from its turn.
// A CloudFront distribution can take as long to delete as the provider retries a security group.
func (c *conversion) noteActivity() {
	beforeTarget := beforeAny(c.Resources, c.targetsLeft)
	for _, r := range c.Resources {
		working, concerned := c.working[r]
		isChange := r.Fate == teardown.Undetermined && r.ID == ""
		if r.State == teardown.Failed && (beforeTarget[r] || c.operation.InRounds) && c.Running {
			c.Failure = cmp.Or(c.Failure, r)
		}
		if !concerned || !beforeTarget[r] && !r.Workload && !isChange {
			continue
		}
		// The deletion of a part of the network may be waiting for the very blocker that the sweep sees.
		works := !resourcetype.Blockable.Has(r.Type)
		if works || r.Deleted() {
			c.LastChange = latest(c.LastChange, r.Changed)
		}
		if works {
			c.LastWork, c.Busy = latest(c.LastWork, r.Changed), c.Busy || working && c.Running
		}
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
