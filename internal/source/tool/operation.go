// Package tool is what the sources for Terraform, OpenTofu and Pulumi share. Each reads its tool's own formats, and tells an
// Operation what the state manages, what the plan says and what has happened. The Operation gives a source for each Region.
package tool

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/teardown"
)

// Operation is one run of a tool. It is safe for concurrent use, and telling it something never waits for the state to be read.
type Operation struct {
	Traits
	readState func(context.Context) (State, error)

	mu      sync.Mutex
	changed chan struct{} // closed and replaced on each change
	// stateWanted says that the state is worth reading. Until it has been read, all that is told waits in queued.
	stateWanted, stateRead bool
	queued                 []func()

	objects   []*Object
	byAddress map[string][]*Object
	byToolID  map[string][]*Object // by the type, a space and the id
	changes   map[string]*progress // the creations and updates, by address
	deletions map[string]int       // how many are under way at each address
	began     time.Time            // the first deletion
	ended     bool
	err       error
}

// Traits are how the tools differ.
type Traits struct {
	Name string
	// InRounds says that it deletes in rounds, each of which waits for the whole of the one before, and stops after any failure.
	// Otherwise a deletion waits only for what depends on it.
	InRounds bool
}

// State is all that the tool manages.
type State struct {
	Objects []*Object
	// Plan, unless nil, is the whole of a saved plan.
	Plan []Planned
}

// progress is how far a deletion has got. For a creation or an update, Deleting means under way and Deleted means done.
type progress struct {
	state teardown.State
	since time.Time
	// silentAt, unless zero, is when it counts as failed if nothing more is heard of it.
	silentAt time.Time
}

func (p progress) at(now time.Time) (teardown.State, time.Time) {
	if p.state == teardown.Deleting && !p.silentAt.IsZero() && now.After(p.silentAt) {
		return teardown.Failed, p.silentAt
	}
	return p.state, p.since
}

// New returns an Operation that knows nothing yet.
func New(traits Traits, readState func(context.Context) (State, error)) *Operation {
	return &Operation{
		Traits: traits, readState: readState, changed: make(chan struct{}),
		byAddress: map[string][]*Object{}, byToolID: map[string][]*Object{}, changes: map[string]*progress{}, deletions: map[string]int{},
	}
}

func (o *Operation) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	close(o.changed)
	o.changed = make(chan struct{})
}

// withState makes a change that needs the state, now or once that has been read.
func (o *Operation) withState(change func()) {
	o.update(func() {
		switch {
		case o.err != nil:
		case o.stateRead:
			change()
		default:
			o.queued = append(o.queued, change)
		}
	})
}

// lookEvery keeps a tool that says much from being slowed down by those who wait for it, and who look at all of its resources.
const lookEvery = 100 * time.Millisecond

// await returns once the condition holds, or with false when ctx ends.
func (o *Operation) await(ctx context.Context, condition func() bool) bool {
	for ctx.Err() == nil {
		holds, changed := func() (bool, chan struct{}) {
			o.mu.Lock()
			defer o.mu.Unlock()
			return condition(), o.changed
		}()
		if holds {
			return true
		}
		select {
		case <-changed:
			reread.Sleep(ctx, lookEvery)
		case <-ctx.Done():
		}
	}
	return false
}

// WantState says that a part of a network may be deleted. Most runs delete none, and are spared the reading of the state.
func (o *Operation) WantState() { o.update(func() { o.stateWanted = true }) }

// ReadState waits until the state is wanted, and reads it.
func (o *Operation) ReadState(ctx context.Context) {
	wanted := false
	o.await(ctx, func() bool {
		wanted = o.stateWanted
		return wanted || o.ended
	})
	if !wanted {
		return
	}
	state, err := o.readState(ctx)
	if ctx.Err() != nil {
		return
	} else if err != nil {
		o.Fail(err)
		return
	}
	o.update(func() {
		leaveAttachmentsToTheirResources(state.Objects)
		for _, object := range state.Objects {
			o.add(object)
		}
		for _, entry := range state.Plan {
			o.plan(entry)
		}
		if state.Plan != nil {
			o.decideTheRest(teardown.Stays)
		}
		for _, change := range o.queued {
			change()
		}
		o.queued, o.stateRead = nil, true
	})
}

func (o *Operation) add(object *Object) *Object {
	o.objects, o.byAddress[object.Address] = append(o.objects, object), append(o.byAddress[object.Address], object)
	key := object.terraformType + " " + object.toolID
	o.byToolID[key] = append(o.byToolID[key], object)
	return object
}

// Fail says that what the tool does can no longer be told. Nothing more is swept.
func (o *Operation) Fail(err error) { o.update(func() { o.err, o.queued = cmp.Or(o.err, err), nil }) }

// FailNow is Fail for an output that would not show when the tool begins to delete.
func (o *Operation) FailNow(err error) {
	o.Fail(err)
	o.update(func() { o.began = cmp.Or(o.began, time.Now()) })
}

// End says that the tool has ended, or has been told to stop and so will begin nothing more.
func (o *Operation) End() { o.update(func() { o.ended = true }) }

// HasBegun reports whether the tool has begun to delete.
func (o *Operation) HasBegun() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.began.IsZero()
}

// AwaitEnd returns once End or Fail has been called, or ctx has ended.
func (o *Operation) AwaitEnd(ctx context.Context) {
	o.await(ctx, func() bool { return o.ended || o.err != nil })
}

// AwaitFailure returns the error given to Fail. It holds that back until the tool has begun to delete,
// since it matters only then, and a warning must not land in the tool's prompt. It returns nil when ctx ends first.
func (o *Operation) AwaitFailure(ctx context.Context) error {
	var err error
	failed := func() bool {
		if !o.began.IsZero() {
			err = o.err
		}
		return err != nil
	}
	o.await(ctx, failed)
	o.update(func() { failed() })
	return err
}

// AwaitTargets returns the targets that pass the test, once the tool has begun to delete and there are any. It returns none if
// that will not happen. Once the tool has ended, only those count that it has tried, and they may still be worth explaining.
func (o *Operation) AwaitTargets(ctx context.Context, wanted func(Target) bool) (targets []Target) {
	o.await(ctx, func() bool {
		if o.err != nil || o.began.IsZero() {
			return o.err != nil || o.ended
		}
		targets = slices.DeleteFunc(o.targets(), func(t Target) bool { return !wanted(t) || o.ended && t.Tried.IsZero() })
		return len(targets) > 0 || o.ended && o.stateRead == o.stateWanted
	})
	return targets
}

// Target is a security group, subnet, VPC or gateway attachment that the tool will delete, and has not yet.
type Target struct {
	ID, Name string
	Gateway  string // for an attachment
	Place
	// Tried is when its deletion began. It is zero if that has not happened.
	Tried time.Time
}

// Targets returns them all. After Fail it returns none, since it is not known which have been deleted meanwhile.
func (o *Operation) Targets() []Target {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return nil
	}
	return o.targets()
}

func (o *Operation) targets() (targets []Target) {
	for _, object := range o.objects {
		if object.goes() && object.state != teardown.Deleted && object.isTarget() {
			targets = append(targets, Target{object.aws.id, object.Name, object.aws.gateway, object.place, object.since})
		}
	}
	return targets
}
