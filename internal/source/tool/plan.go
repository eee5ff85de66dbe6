package tool

import (
	"cmp"
	"slices"

	"github.com/enisweep/enisweep/internal/teardown"
)

// Action is what a plan says of a resource.
type Action uint8

// The actions.
const (
	Keep        Action = iota + 1
	Change             // create or update it
	Forget             // take it out of the state, and leave it
	Delete             // and create nothing in its place
	Replace            // in either order
	DeleteFirst        // replace it, and create its successor only afterwards
)

// Deletes reports whether the resource that is in the state goes.
func (a Action) Deletes() bool { return a == Delete || a == Replace || a == DeleteFirst }

// Planned is one entry of a plan.
type Planned struct {
	Address string
	Action  Action
	// ID tells apart the objects that share an address. Terraform's output does not give it. Its text says which is Deposed,
	// and its JSON does not, so that any deletion there MayBeDeposed.
	ID                    string
	Deposed, MayBeDeposed bool
}

// Move gives a resource the address that it has in the plan. It must come before the entry for that address.
func (o *Operation) Move(from, to string) {
	o.withState(func() {
		if len(o.byAddress[to]) > 0 {
			return // the state was read after the tool had saved the move, or this is its second mention
		}
		for _, object := range o.byAddress[from] {
			object.Address, object.Name = to, to
		}
		o.byAddress[to], o.byAddress[from] = o.byAddress[from], nil
	})
}

// followMove is for a destroy, which makes the moves that are pending without a word. If the state has nothing at a
// step's address, and has its type and id at exactly one other, of which the plan says nothing, that resource has moved.
func (o *Operation) followMove(s Step) {
	there, sameID := o.byAddress[s.Address], o.byToolID[s.Type+" "+s.ID]
	if s.ID == "" || len(sameID) != 1 || len(there) > 1 || len(there) == 1 && !isUnknown(there[0]) {
		return
	}
	moved := sameID[0]
	if moved.fate != teardown.Undetermined && moved.fate != teardown.Stays {
		return
	}
	if len(there) == 1 {
		moved.fate, there[0].fate = there[0].fate, teardown.Stays
	}
	o.byAddress[moved.Address] = slices.DeleteFunc(o.byAddress[moved.Address], func(x *Object) bool { return x == moved })
	moved.Address, moved.Name, o.byAddress[s.Address] = s.Address, s.Address, []*Object{moved}
}

// Plan records an entry.
func (o *Operation) Plan(p Planned) { o.withState(func() { o.plan(p) }) }

func (o *Operation) plan(p Planned) {
	if p.Action == Change || p.Action == Replace || p.Action == DeleteFirst {
		o.changes[p.Address] = &progress{}
	}
	object := o.plannedObject(p)
	if object == nil && p.Action.Deletes() {
		object = o.add(unknownObject(p.Address))
	}
	switch {
	case object == nil || object.state != teardown.NotBegun:
	case p.Action.Deletes():
		object.fate, object.replaced, object.deletedFirst = teardown.WillBeDeleted, p.Action != Delete, p.Action == DeleteFirst
	case p.Action == Forget:
		object.fate = teardown.Retained
	default:
		object.fate = teardown.Stays
	}
}

// unknownObject stands for something that the tool deletes and that the state, as it was read, does not have.
// It names nothing in AWS, and counts as coming before every target.
func unknownObject(address string) *Object { return &Object{Address: address, Name: address} }

// plannedObject returns the object that an entry is about, or nil. Every plan that deals
// with an address deletes its deposed objects, so in case of doubt those take the first deletions.
func (o *Operation) plannedObject(p Planned) *Object {
	var current *Object
	for _, object := range o.byAddress[p.Address] {
		switch {
		case p.ID != "" && object.toolID != p.ID:
		case !object.Deposed:
			current = object
		case object.fate == teardown.Undetermined && (p.Deposed || p.MayBeDeposed && p.Action == Delete):
			return object
		}
	}
	if p.Deposed {
		return nil
	}
	return current
}

// KeepTheRest says that the plan is complete, so that whatever it does not mention stays.
func (o *Operation) KeepTheRest() { o.withState(func() { o.decideTheRest(teardown.Stays) }) }

// DeleteTheRest says that the tool deletes all that it manages.
func (o *Operation) DeleteTheRest() { o.withState(func() { o.decideTheRest(teardown.WillBeDeleted) }) }

func (o *Operation) decideTheRest(fate teardown.Fate) {
	for _, object := range o.objects {
		object.fate = cmp.Or(object.fate, fate)
	}
}
