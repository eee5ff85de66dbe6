package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// verdict says what happens to a blocker now, given its code and the state of the stack.
func (d *decider) verdict(f *Finding, way *inTheWay) (report.Verdict, Note) {
	class := f.class()
	switch {
	case class == orphaned || class == removable:
		return d.verdictOnWrite(f, way)
	case d.stalled && f.Depth == Full && class < writeFailed:
		return report.Block, StackFailed
	case d.leaves(f) && (f.Depth == Full || !way.heldUpBy(f)):
		return report.Leave, NoNote
	case d.deferring:
		return report.Leave, Deferred
	case class >= writeFailed, class == ownerUnknown && d.stuckFor() >= d.unknownOwnerWait():
		return report.Block, NoNote
	}
	return report.Wait, NoNote
}

// verdictOnWrite keeps the write as the verdict for as long as it may yet be allowed.
func (d *decider) verdictOnWrite(f *Finding, way *inTheWay) (report.Verdict, Note) {
	cannot := report.Block
	if f.Depth < Full {
		cannot = report.Leave
	}
	if f.Kind == network.KindTargetGroup && f.Refusal != nil && f.Refusal.Condition != NotDryRun && !d.allowedSoon(f) {
		return report.Leave, NoNote // it blocks nothing
	}
	refusal, readError := f.Refusal, d.ReadErrorFor(f)
	switch {
	case refusal == nil || refusal.Condition == NotDryRun || d.allowedSoon(f):
		return f.Write.verdict(), NoNote
	case d.deferring:
		return report.Leave, Deferred
	case refusal.Fact == NotRead && readError != nil:
		return cannot, ReadFailed
	case refusal.Condition == OwnerNotStarting && f.Depth == Full:
		return report.Wait, NoNote
	case refusal.Condition == HasItsTurn && d.cannotAwaitTurn(f):
		return report.Leave, NoTurn
	case refusal.Condition == HasItsTurn && (!f.awaitsTurn() || d.blocksOwnTurn(f)):
		return cannot, NoNote
	case refusal.Condition == NothingElseBlocks && way.allLeft(f):
		return report.Leave, NoNote
	case slices.Contains(mayComeTrue, refusal.Condition):
		return f.Write.verdict(), NoNote
	}
	return cannot, NoNote
}

// mayComeTrue holds the conditions that other writes, or CloudFormation's progress, can make true.
var mayComeTrue = []Condition{HasItsTurn, NothingElseBlocks, TargetBeingRetried, FitsInRetries, SlowRemovalsFirst, Unused, StackIdle, DeletionUnderWay}

// allowedSoon reports whether all that a refused write lacks is another read, or a few seconds.
func (d *decider) allowedSoon(f *Finding) bool {
	switch {
	case f.Refusal == nil:
		return false
	case f.Refusal.Fact == NotRead:
		readError := d.ReadErrorFor(f)
		return (readError == nil || !d.givenUpOn(*readError)) && (f.ENI == nil || f.ENI.ownerWaitLeft <= notFoundWait)
	}
	return f.Refusal.Condition == StackIdle && !d.activity.Busy
}

// leaves reports whether the sweeper neither removes a blocker, nor waits for it, nor fails because of it.
func (d *decider) leaves(f *Finding) bool {
	switch f.class() {
	case orphaned, removable, writeFailed:
		return false
	case stackDeletes, stackMayDelete:
		// In an idle stack its deletion waits for the sweeper's answer, or for something that may.
		return d.idle || f.Depth < Full && !d.awaits(f)
	}
	return f.Depth < Full && !d.awaits(f)
}

// blocksDeletion reports whether a person should be told of the blocker: only they or its owner can
// remove it, and CloudFormation is trying to delete what it blocks, or is about to.
func (d *decider) blocksDeletion(f *Finding) bool {
	if f.Verdict != report.Leave || f.class() < writeFailed {
		return isBlocked(f) || f.Note == NoTurn
	}
	return slices.ContainsFunc(f.Targets, func(id string) bool {
		// What an update drops may be retained. A watch can wait to see, and a sweeper must answer first.
		member := d.Stack.Member(id)
		if d.req.Watches {
			return member != nil && member.Reached()
		}
		return d.depths[id] == Full || d.dropped[id]
	})
}

// awaits says what is worth waiting for in a target that may well stay. Others may
// start and end owners there all day, and the stack must not wait for each in turn.
func (d *decider) awaits(f *Finding) bool {
	switch {
	case f.class() > pending:
		return false
	case f.ofThisStack():
		return true
	case f.ENI == nil || f.Owner.State == owners.Alive:
		return false
	case f.class() == pending, d.running(ownTimer(f.ID)), !d.running(listedTimer):
		return true
	case !d.running(awaitedTimer(f.ID)):
		return false
	}
	// Somebody has asked again for the stack to be deleted, so a retry waits for as long as a first attempt.
	return d.inRetry() || d.age(awaitedTimer(f.ID)) < othersENIWait || d.deletedPossibleOwner(f.ENI.ENI, f.Owner) || d.movedPossibleOwner(f.Owner)
}

// othersENIWait is the longest wait for an ENI that is not the stack's, in a target that may stay.
const othersENIWait = 20 * time.Minute

func (d *decider) inRetry() bool {
	return slices.ContainsFunc(d.Targets, func(t Target) bool { return t.Basis == InRetry })
}

func (f *Finding) ofThisStack() bool { return f.Ownership != nil && f.Ownership.Resource != "" }

// movedPossibleOwner reports whether an update may have taken the owner out of the
// target. Only Lambda's and RDS's ENIs, which name no owner, are left behind that way.
func (d *decider) movedPossibleOwner(o *owners.Owner) bool {
	return o.Kind != nil && o.ID == "" && slices.ContainsFunc(d.Stack.Resources(), func(r *stack.Resource) bool {
		return r.Is(o.Kind.Resources...) && r.Status == "UPDATE_COMPLETE" && d.recently(r.Updated)
	})
}
