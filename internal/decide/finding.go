package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
)

// Finding is one blocker and what was decided about it. Each field is set by one step, and never again.
type Finding struct {
	ID      string
	Kind    network.Kind
	Targets []string
	Depth   Depth // the greatest among its targets

	// Set by the rules: what the blocker is, the reason code, and the write if one is proposed.
	ENI        *ENIDetail
	Group      *network.SecurityGroup // the blocker, or the group that holds the rule
	Rule       *network.Rule
	Dependency *network.VPCDependency
	Owner      *owners.Owner // of an ENI; for anything else its cluster, if it has one
	Ownership  *Ownership    // what stacks and tags say, where that matters
	// GroupsStack is the other stack that has the security group which holds the rule.
	GroupsStack string
	Code        report.Code
	Write       *Write
	Attempt     *Attempt

	// Refusal is set by authorize, for a write that is not allowed now.
	Refusal *Refusal

	// Set last, by verdict.
	Verdict report.Verdict
	Note    Note
	// WaitsFor holds the first few blocked findings that keep its write from being made.
	WaitsFor []string

	// prevents holds those of the targets and Snapshot.Others that will be deleted once this is gone.
	prevents []string
	turn     turn // of a write that needs one
	// outside says that it blocks none of the targets. Targets then holds the Others that it blocks.
	outside bool
}

// ENIDetail is what a finding holds only for an ENI.
type ENIDetail struct {
	*network.ENI
	// Users are the owners that Ownership describes, and OtherUsers are further ones that also stay.
	Users, OtherUsers []owners.User
	// ReleasedBy is when a service that is slow to release its ENIs should have done so.
	ReleasedBy time.Time

	ownerships    []*Ownership  // of all its users
	ownerWaitLeft time.Duration // see not_found.go
}

// Note says where the state of the stack gave a blocker another verdict than its code alone would.
type Note uint8

// The notes.
const (
	NoNote      Note = iota
	Deferred         // left to CloudFormation, which the sweeper is holding up
	StackFailed      // not waited for, because another resource has failed to delete
	ReadFailed       // not removed, because a read keeps failing
	NoTurn           // not removed, because the sweep must end before what it blocks has its turn
)

// class sorts reason codes by what can be expected of the blocker. Of an
// ENI's several owners, the one whose class comes last here decides.
type class int

const (
	orphaned       class = iota + 1 // enisweep removes it, since its owner is gone
	removable                       // enisweep removes it, if it is the last thing in the way
	releasing                       // it or its owner is being deleted or is gone, so waiting helps
	stackDeletes                    // CloudFormation has yet to delete it or its owner
	stackMayDelete                  // the same is possible, and cannot be shown
	pending                         // a read that decides the matter has yet to be answered
	ownerUnknown                    // it is attached, and nothing says to what
	writeFailed                     // AWS does not take the write that would remove it
	blocked                         // only its owner or a person can remove it, which they may yet do
	retained                        // it is proven to stay
)

var classes = map[report.Code]class{
	report.DeleteOrphanENI: orphaned, report.DetachOrphanENI: orphaned, report.DeleteOrphanGroup: orphaned,
	report.RevokeOrphanRule: orphaned, report.DeleteOrphanTargetGroup: orphaned,

	report.DeleteOrphanWithAddress: removable, report.DeleteUnknownENI: removable, report.RemoveGroupsFromENI: removable, report.DeleteUnusedGroup: removable,
	report.RevokeRuleInDeleted: removable, report.RevokeRuleInVPC: removable, report.RevokeForeignRule: removable,
	report.DeleteGuardDutyEndpoint: removable, report.DeleteLoadBalancer: removable, report.DeleteMountTarget: removable,

	report.BeingDeleted: releasing, report.OtherStackDeleting: releasing, report.OutlivesResource: releasing,
	report.AwaitingRelease: releasing, report.StillAttached: releasing, report.SlowRelease: releasing, report.PossibleOwnerDeleted: releasing,
	report.BeingRemoved: releasing, report.DetachRefused: releasing,

	report.StackWillDelete: stackDeletes,

	report.PolicyUnknown: stackMayDelete, report.PossibleOwnerPending: stackMayDelete,
	report.InstancesRemain: stackMayDelete, report.GroupInUse: stackMayDelete,

	report.StackPending: pending, report.OwnerPending: pending,

	report.OwnerUnknown: ownerUnknown,

	report.WriteDenied: writeFailed, report.WriteRefused: writeFailed,

	report.NotInStack: blocked, report.OtherStack: blocked, report.RetainedByOtherStack: blocked, report.LeftByStack: blocked,
	report.StackUnknown: blocked, report.OtherAccount: blocked, report.LookupDenied: blocked, report.NotProvenOrphan: blocked,
	report.UnattachedServiceENI: blocked, report.HasElasticIP: blocked, report.GroupsCannotChange: blocked,
	report.RecentlyAttached: blocked, report.SubnetStays: blocked, report.MayBlock: blocked,
	report.VPCStays: blocked, report.CreatorUnknown: blocked, report.DeletionProtection: blocked,
	report.NeedsAlsoDelete: blocked, report.ForeignRule: blocked, report.ProtectedVPC: blocked,

	report.KeepTag: retained, report.RetainedByStack: retained, report.StaysInStack: retained, report.FailedToDelete: retained,
}

func (f *Finding) class() class { return classes[f.Code] }

// VPC returns the id of the VPC that the blocker is in. For a rule, that is the VPC of the group that holds it.
func (f *Finding) VPC() string {
	switch {
	case f.ENI != nil:
		return f.ENI.VPC
	case f.Group != nil:
		return f.Group.VPC
	case f.Dependency != nil:
		return f.Dependency.VPC
	}
	return f.Targets[0] // a target group's only target
}

// needsTargetDeleted reports whether the finding proposes a write that is not the removal of an orphan.
func (f *Finding) needsTargetDeleted() bool {
	return f.Write != nil && classes[f.Write.Reason] == removable && f.class() != releasing
}

// conclude gives a finding the code that its rule chose, and the write that the code stands for.
func (d *decider) conclude(f *Finding, code report.Code, write *Write) *Finding {
	switch {
	case write == nil:
		f.Code = code
	case d.inProtectedVPC(f) && write.Op == DetachENI:
		f.Code = report.AwaitingRelease
	case d.inProtectedVPC(f):
		f.Code, f.Write = report.ProtectedVPC, write // authorize refuses it, and the fix tells a person how to make it
	default:
		f.Write, f.Attempt = write, d.mem.Attempts[write.Key]
		f.Code = f.Attempt.codeAfter(write, d.Began)
		if slices.Contains(writes[write.Reason].needs, HasItsTurn) {
			f.turn = d.turnOf(f)
		}
	}
	return f
}
