package classify

import (
	"time"

	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/teardown"
)

// othersENIWait is the longest wait for an ENI that is not the teardown's, in a target that may stay.
const othersENIWait = 20 * time.Minute

// leavesAlone works out Finding.LeftAlone.
func (c *classifier) leavesAlone(f *Finding) bool {
	switch class := f.Class(); {
	case class.In(Orphaned, Removable, WriteFailed):
		return false
	case class.In(ToolDeletes, ToolMayDelete) && c.Idle:
		return true // its deletion waits for the sweeper's answer, or for something that may
	}
	return f.Depth < teardown.Full && !c.worthAwaiting(f)
}

// worthAwaiting is for a blocker of a target that may well stay. Others may start
// and end owners there all day, and the teardown must not wait for each in turn.
func (c *classifier) worthAwaiting(f *Finding) bool {
	firstSight := !c.Memory.Has(memory.AnyListed, "")
	switch {
	case f.Class().MayStay():
		return false
	case f.OfTeardown():
		return true
	case f.ENI == nil || f.Owner.State == owners.Alive:
		return false
	case f.Class() == Unanswered, c.Memory.Has(memory.OwnENI, f.ID), firstSight:
		return true
	case !c.Memory.Running(memory.Awaited, f.ID):
		return false
	case c.Teardown.SecondAttempt:
		return true // somebody has asked again for the deletion, so it waits for as long as a first attempt
	}
	mayBeOwn := c.infer.deletedPossibleOwner(f) || c.infer.movedPossibleOwner(f.Owner)
	return mayBeOwn || c.Memory.Age(memory.Awaited, f.ID, c.Began) < othersENIWait
}
