package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/stack"
)

// "Not found" is not "gone". A service creates an ENI before it attaches it, and its API may not show the
// new owner yet. EC2 does not say when an ENI was created, so only watching it for a while tells the two apart.

const (
	// notFoundWait is for an ENI that was there when the sweep began, and is most likely old.
	notFoundWait = 15 * time.Second
	// newENIWait is for one that appeared during the sweep, and so is known to be new.
	newENIWait = 2 * time.Minute
	// longestRelease is the longest that an ENI is known to stay attached after its owner's end.
	longestRelease = 45 * time.Minute
)

// ownerWait returns for how long the owner of an available ENI must not be found before it counts as gone.
func (d *decider) ownerWait(f *Finding) time.Duration {
	switch {
	case f.Owner.Ended, d.running(inUseTimer(f.ID)):
		return 0
	case !d.foundAtStart(f):
		return newENIWait
	case d.stackDeletedOwner(f):
		return 0
	}
	return notFoundWait
}

// foundAtStart reports whether the ENI was in one of the first two listings of its targets. One listing may come back empty for no reason.
func (d *decider) foundAtStart(f *Finding) bool {
	return d.running(atStartTimer(f.ID)) || !slices.ContainsFunc(f.Targets, func(id string) bool { return d.running(listedTwiceTimer(id)) })
}

// stackDeletedOwner reports whether the operation under way has deleted the very owner that the ENI names. The resource
// may still be DELETE_IN_PROGRESS, as a function's is for as long as CloudFormation waits for its ENIs. An earlier
// attempt does not count, since somebody may have started another owner of that name since then.
func (d *decider) stackDeletedOwner(f *Finding) bool {
	named := d.resourceOf(f.Owner)
	return d.Stack.Running() && slices.ContainsFunc(d.deletedWorkloads, func(r *stack.Resource) bool {
		namedFunction := f.Owner.Kind == owners.Function && r.Is(owners.Function.Resources...) && owners.DescribesFunction(f.ENI.Description, r.Physical)
		return (r == named || namedFunction) && !r.Updated.Before(d.Stack.Began)
	})
}

// ownerNotStarting is the fact that a call which began after the wait has not found the owner either.
func (d *decider) ownerNotStarting(f *Finding) Fact {
	wait := d.ownerWait(f)
	since, running := d.mem.Timers[notFoundTimer(f.ID)]
	return readIf(wait == 0 || running && f.Owner.AsOf.Sub(since) >= wait)
}

// ownerWaitLeft is negative once the wait is over.
func (d *decider) ownerWaitLeft(f *Finding) time.Duration {
	return d.ownerWait(f) - d.age(notFoundTimer(f.ID))
}

// WaitsForOwner reports whether the finding's write waits to see whether the ENI's owner is just being created.
func (f *Finding) WaitsForOwner() bool { return f.ENI != nil && f.ENI.ownerWaitLeft > 0 }

// askOwnersAfter returns the latest end of a wait that is over. An answer from before that time settles nothing.
func (d *decider) askOwnersAfter() (latest time.Time) {
	for _, f := range d.findings {
		if f.Refusal == nil || f.Refusal.Condition != OwnerNotStarting || f.WaitsForOwner() {
			continue
		}
		if end := d.Began.Add(d.ownerWaitLeft(f)); end.After(latest) {
			latest = end
		}
	}
	return latest
}

// attachedTooLong reports whether an ENI has outlasted any release since its owner was first not
// found. Its owner is then unknown: it may have been renamed, or be of a kind that cannot be listed.
// It is still waited for, since nothing else can be done, and it is never detached.
func (d *decider) attachedTooLong(f *Finding) bool {
	return d.age(unreleasedTimer(f.ID)) >= longestRelease && !d.deletedPossibleOwner(f.ENI.ENI, f.Owner)
}

// timeOwner runs the timers of this file for an ENI.
func (d *decider) timeOwner(f *Finding, run func(timer string, holds bool)) {
	e, owner := f.ENI, f.Owner
	inUse := d.running(inUseTimer(e.ID)) || !e.Available() || len(owner.Users) > 0
	run(inUseTimer(e.ID), inUse && !owner.CannotAsk())
	run(atStartTimer(e.ID), !inUse && !owner.CannotAsk() && d.foundAtStart(f))
	// A look-up that fails neither starts these nor ends them.
	notFound := func(timer string) bool {
		return owner.State == owners.Gone || owner.Retry && (owner.Problem == "" || d.running(timer))
	}
	run(notFoundTimer(e.ID), !inUse && notFound(notFoundTimer(e.ID)))
	run(unreleasedTimer(e.ID), !e.Available() && !owner.Ended && notFound(unreleasedTimer(e.ID)))
}
