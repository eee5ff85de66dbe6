package classify

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/owners"
)

// "Not found" is not "gone". A service creates an ENI before it attaches it, and its API may not show the
// new owner yet. EC2 does not say when an ENI was created, so only watching it for a while tells the two apart.

const (
	// NotFoundWait is for an ENI that was there when the sweep began, and is most likely old.
	NotFoundWait = 15 * time.Second
	// newENIWait is for one that appeared during the sweep, and so is known to be new.
	newENIWait = 2 * time.Minute
	// longestRelease is the longest that an ENI is known to stay attached after its owner's end.
	longestRelease = 45 * time.Minute
)

// ownerWait returns for how long the owner of an available ENI must not be found before it counts as gone.
func (c *classifier) ownerWait(f *Finding) time.Duration {
	switch {
	case f.Owner.Ended, c.Memory.Has(memory.InUse, f.ID):
		return 0
	case !c.foundAtStart(f):
		return newENIWait
	case c.infer.deletedOwner(f):
		return 0
	}
	return NotFoundWait
}

// foundAtStart reports whether the ENI was in one of the first two listings of its targets. One listing may come back empty for no reason.
func (c *classifier) foundAtStart(f *Finding) bool {
	listedTwice := func(target string) bool { return c.Memory.Has(memory.ListedTwice, target) }
	return c.Memory.Has(memory.AtStart, f.ID) || !slices.ContainsFunc(f.Targets, listedTwice)
}

// ownerNotStarting is the fact that a call which began after the wait has not found the owner either.
func (c *classifier) ownerNotStarting(f *Finding) fact.Fact {
	return fact.ReadIf(f.Owner.State == owners.Gone && max(c.Memory.Age(memory.NotFound, f.ID, f.Owner.AsOf), 0) >= c.ownerWait(f))
}

// attachedTooLong reports whether an ENI has outlasted any release since its owner was first not
// found. Its owner is then unknown: it may have been renamed, or be of a kind that cannot be listed.
// It is still waited for, since nothing else can be done, and it is never detached.
func (c *classifier) attachedTooLong(f *Finding) bool {
	return c.Memory.Age(memory.Unreleased, f.ID, c.Began) >= longestRelease && !c.infer.deletedPossibleOwner(f)
}

// rememberOwner keeps the timers and flags of this file for an ENI.
func (c *classifier) rememberOwner(f *Finding) {
	e, owner := f.ENI, f.Owner
	inUse := c.Memory.Has(memory.InUse, e.ID) || !e.Available() || len(owner.Users) > 0
	c.Next.Set(memory.InUse, e.ID, inUse && !owner.CannotAsk())
	c.Next.Set(memory.AtStart, e.ID, !inUse && !owner.CannotAsk() && c.foundAtStart(f))
	// A look-up that fails neither starts these timers nor ends them.
	notFound := func(timer memory.Timer) bool {
		return owner.State == owners.Gone || owner.Retry && (owner.Problem == "" || c.Memory.Running(timer, e.ID))
	}
	c.Next.Time(memory.NotFound, e.ID, !inUse && notFound(memory.NotFound))
	c.Next.Time(memory.Unreleased, e.ID, !e.Available() && !owner.Ended && notFound(memory.Unreleased))
}
