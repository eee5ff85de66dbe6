package tool

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/text"
)

// Step is a piece of the tool's progress, about one resource.
type Step struct {
	Address string
	Type    string // Terraform's name for it
	ID      string // empty where the tool does not give it
	// Deletion is false for a creation or an update.
	Deletion bool
	// RepeatedWithin, unless zero, says that the tool mentions the work again within this time for as long as it lasts.
	// Terraform's text has no line for a failure, so silence is all that shows one.
	RepeatedWithin time.Duration
}

func (s Step) silentAt(now time.Time) time.Time {
	if s.RepeatedWithin == 0 {
		return time.Time{}
	}
	return now.Add(s.RepeatedWithin)
}

// Refresh records that the tool has read a resource. It only checks that the tool has the state that was read.
func (o *Operation) Refresh(s Step) { o.withState(func() { o.agreed(s) }) }

// agreed returns the object that has the step's address, type and id, or nil. If the state has another
// security group, subnet or VPC there, it is not the state that the tool is working on, and all of it is in doubt.
func (o *Operation) agreed(s Step) *Object {
	o.followMove(s)
	objects := o.byAddress[s.Address]
	if i := slices.IndexFunc(objects, func(x *Object) bool { return x.toolID == s.ID && x.terraformType == s.Type }); i >= 0 {
		return objects[i]
	}
	if s.ID != "" && slices.ContainsFunc(objects, (*Object).isTarget) && !slices.ContainsFunc(objects, isUnknown) {
		o.err = cmp.Or(o.err, fmt.Errorf("the state that was read has another resource at %s than %s has", text.Name(s.Address), o.Name))
	}
	return nil
}

func isUnknown(object *Object) bool { return object.terraformType == "" }

// Begin records the start of a deletion, a creation or an update. A deletion counts only if it was planned.
func (o *Operation) Begin(s Step) {
	now := time.Now()
	begun := progress{state: teardown.Deleting, since: now, silentAt: s.silentAt(now)}
	if !s.Deletion {
		o.withState(func() { o.changes[s.Address] = &begun })
		return
	}
	o.update(func() { o.began = cmp.Or(o.began, now) })
	o.withState(func() {
		waiting := func(x *Object) bool { return x.fate == teardown.WillBeDeleted && x.state == teardown.NotBegun }
		object, i := o.agreed(s), slices.IndexFunc(o.byAddress[s.Address], waiting)
		switch {
		case i < 0:
			return
		case object == nil:
			// The planned deletion has begun, but what the state says of that resource is not to be relied on.
			object = o.byAddress[s.Address][i]
			object.aws, object.claims = identity{}, nil
		case !waiting(object):
			return
		}
		object.progress = begun
		o.deletions[s.Address]++
	})
}

// Continue records that the work goes on.
func (o *Operation) Continue(s Step) {
	silentAt := s.silentAt(time.Now())
	o.withState(func() {
		for _, p := range o.underWay(s) {
			p.silentAt = silentAt
		}
	})
}

// Complete records that the work is done. created is the new resource, if there is one, which is managed from now on.
func (o *Operation) Complete(s Step, created *Object) {
	o.finish(s, teardown.Deleted)
	if created != nil {
		o.withState(func() { o.addCreated(created) })
	}
}

func (o *Operation) addCreated(created *Object) {
	objects := o.byAddress[created.Address]
	known := slices.IndexFunc(objects, func(x *Object) bool { return x.toolID == created.toolID && x.state == teardown.NotBegun })
	replaced := slices.IndexFunc(objects, func(x *Object) bool { return x.Deposed && x.fate == teardown.Stays })
	switch {
	case known >= 0 && !objects[known].goes():
	case known >= 0 && replaced >= 0:
		// The state was read only after the successor had been saved. So the plan was about the object that is deposed there.
		objects[known].fate, objects[replaced].fate, objects[replaced].replaced = teardown.Stays, teardown.WillBeDeleted, true
	default:
		created.fate = teardown.Stays
		o.add(created)
	}
}

// Provision records that a provisioner has started or has succeeded.
func (o *Operation) Provision(address string, running bool) {
	o.withState(func() {
		for _, object := range o.byAddress[address] {
			object.provisioning = running && object.state == teardown.Deleting
		}
	})
}

// Errored records that the work has failed.
func (o *Operation) Errored(s Step) { o.finish(s, teardown.Failed) }

func (o *Operation) finish(s Step, state teardown.State) {
	now := time.Now()
	o.withState(func() {
		underWay := o.underWay(s)
		if s.Deletion && len(underWay) > 0 {
			// Terraform does not say which of an address's objects is done, so none counts as deleted until all are.
			if o.deletions[s.Address]--; len(underWay) > 1 && o.deletions[s.Address] > 0 && state == teardown.Deleted {
				return
			}
		}
		for _, p := range underWay {
			if p.state = state; state == teardown.Deleted {
				p.since = now
			}
		}
	})
}

func (o *Operation) underWay(s Step) (all []*progress) {
	if change := o.changes[s.Address]; !s.Deletion && change != nil {
		return []*progress{change}
	}
	for _, object := range o.byAddress[s.Address] {
		if s.Deletion && object.state == teardown.Deleting && (s.ID == "" || s.ID == object.toolID || isUnknown(object)) {
			all = append(all, &object.progress)
		}
	}
	return all
}
