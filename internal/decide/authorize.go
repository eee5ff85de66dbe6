package decide

import (
	"slices"

	"github.com/enisweep/enisweep/internal/report"
)

// This file is all that enisweep can do to an account. Package act makes a write only
// for a Permit, and only authorize makes one. A write that has no row in the table below
// is refused, and so is one with a condition that is false or was not read.

// Condition is something that must be known to be true before a write. evidence.go works each one out.
// "It" is what the write removes or changes; for an endpoint, load balancer or mount target, its ENI too.
type Condition int

// Where several conditions fail, the first in this order is given as the reason.
const (
	// InTarget: it blocks a target, which is a security group, subnet or VPC that this sweep was given and
	// that might be deleted. A security group blocks only its VPC. A target or a default group is never a blocker.
	InTarget Condition = iota + 1
	// InThisAccount: it belongs to the account that enisweep runs in.
	InThisAccount
	// VPCNotProtected: its VPC is neither one of the function's ProtectedVpcIds nor tagged
	// enisweep:keep. A rule's VPC is that of the group that holds it.
	VPCNotProtected
	// NoKeepTag: it is not tagged enisweep:keep. For a rule, neither is the security group that holds it.
	NoKeepTag
	// InNoStack: no stack has it as a resource, and no custom resource has its id as physical id.
	// For an orphaned ENI its tags and the sweeper's own stack are enough; otherwise CloudFormation is asked.
	InNoStack
	// OwnerGone: the service of its owner has just said that the owner no longer exists. The owner of a
	// security group, load balancer or target group is its Kubernetes cluster; of a rule, the cluster of
	// the group that the rule references; of a mount target, its SageMaker domain.
	OwnerGone
	// OwnerNotStarting: the ENI's owner cannot be one that is just being created. See not_found.go.
	OwnerNotStarting
	// NotProtected: the ENI has no Elastic IP address, or the load balancer has no deletion protection.
	NotProtected
	// NotBetweenAttachments: this sweep has not seen the ENI attached to something outside the teardown.
	NotBetweenAttachments
	// OptedIn: AlsoDelete names this kind of write.
	OptedIn
	// TargetWillBeDeleted: the target that it blocks is certain to be deleted, because its stack is being
	// deleted and cannot have been told to retain it, or because a person named it.
	TargetWillBeDeleted
	// GroupWillBeDeleted: the same is true of the security group that holds the rule.
	GroupWillBeDeleted
	// VPCWillBeDeleted: the same is true of its VPC, whether or not that is a target.
	VPCWillBeDeleted
	// VPCOutOfUse: its VPC may be deleted, which in an update or a retry CloudFormation must have
	// begun, and no ENI with a security group is attached anywhere in it.
	VPCOutOfUse
	// Confirmed: it was in the plan that a person agreed to, where a person is asked.
	Confirmed
	// NothingFailed: no resource of the stack has failed to delete, which could keep the target from its turn.
	NothingFailed
	// HasItsTurn: what the write is made for is being deleted now, or is next: nothing is left before it
	// but sweepers and EC2's own network resources. See turn.go.
	HasItsTurn
	// NothingElseBlocks: every other blocker is removed by this same plan, or is a resource that the stack
	// will delete. That goes for every security group, subnet and VPC that the stack will delete, targets or
	// not. With no stack, it goes for the targets that this blocks. Orphaned ENIs must have gone already.
	NothingElseBlocks
	// NothingStays: no blocker needs a person, although some may have yet to be released.
	NothingStays
	// TargetBeingRetried: for a watch, CloudFormation shows the target that it blocks as DELETE_IN_PROGRESS. Other triggers do not need this.
	TargetBeingRetried
	// FitsInRetries: where CloudFormation is retrying a part of the network, it will still be doing so once the whole plan is carried out.
	FitsInRetries
	// SlowRemovalsFirst: no endpoint, load balancer or mount target is about to be deleted. Those take
	// minutes and may fail, so they go before the quick writes, none of which can be taken back.
	SlowRemovalsFirst
	// Unused: the ENI is available; one of unknown origin has been for 10 s, since services create an ENI
	// a moment before they attach it. For a security group, two listings show no ENI, other group's rule or
	// VPC association that uses it. For a rule, they show no ENI in the group that it references, so it matches no traffic.
	Unused
	// StillAttached: the ENI's service has had 2 minutes to detach it, and it is not an instance's primary ENI.
	StillAttached
	// StackIdle: CloudFormation is deleting nothing else, and has done nothing for 15 s. An orphan
	// need not wait for that if the stack has only sweepers and network resources left.
	StackIdle
	// AllRead: the whole stack, and all that can block what it will delete, was read without error in this
	// pass, and the pass before, at least 2 s earlier, found the same blockers.
	AllRead
	// DeletionUnderWay: beside CloudFormation, a resource shows in this pass that the deletion has begun
	// and has not ended. In an update that must be a target which it blocks. A sweeper is such a resource itself.
	DeletionUnderWay
	// NotDryRun: writes were asked for, and the function is not ReadOnly.
	NotDryRun
	// RetryAsked: a person passed --retry-delete for a stack that they or others had already tried to delete.
	RetryAsked
	// NamedOrHarmless: a person named that stack, or nothing is left of it that may hold data or serve traffic.
	NamedOrHarmless

	conditions
)

// Evidence holds what is known of each condition for one write. Whatever is left out is NotRead.
type Evidence [conditions]Fact

var everyWrite = []Condition{InTarget, InThisAccount, VPCNotProtected, NoKeepTag, InNoStack, DeletionUnderWay, NotDryRun}

// Nothing uses an orphan and nothing will again, so removing one is harmless even if the target survives.
var orphan = and(everyWrite, OwnerGone)

// Anything else may be somebody's. Only the deletion of a target justifies removing
// it, so it must be the last thing in the way: a target that survives must survive whole.
var lastBlocker = and(everyWrite,
	TargetWillBeDeleted, Confirmed, NothingFailed, HasItsTurn, NothingElseBlocks, TargetBeingRetried, FitsInRetries, StackIdle, AllRead)

// unusedLastBlocker is for an ENI, a security group or a rule, which are removed in a moment.
var unusedLastBlocker = and(lastBlocker, Unused, SlowRemovalsFirst)

var revoke = []Op{RevokeIngress, RevokeEgress}

// writes lists every write: its reason, the API calls that it may make, and all that it needs.
var writes = map[report.Code]struct {
	ops   []Op
	needs []Condition
}{
	report.DeleteOrphanENI:         {[]Op{DeleteENI}, and(orphan, Unused, OwnerNotStarting, NotProtected)},
	report.DetachOrphanENI:         {[]Op{DetachENI}, and(orphan, StillAttached)},
	report.DeleteOrphanGroup:       {[]Op{DeleteSecurityGroup}, and(orphan, Unused, VPCOutOfUse)},
	report.RevokeOrphanRule:        {revoke, and(orphan, Unused, VPCOutOfUse)},
	report.DeleteOrphanTargetGroup: {[]Op{DeleteTargetGroup}, and(orphan, OptedIn, VPCWillBeDeleted, NothingFailed, HasItsTurn, NothingStays)},

	report.DeleteOrphanWithAddress: {[]Op{DeleteENI}, and(unusedLastBlocker, OwnerGone, OwnerNotStarting)},
	report.DeleteUnknownENI:        {[]Op{DeleteENI}, and(unusedLastBlocker, NotProtected, NotBetweenAttachments)},
	report.RemoveGroupsFromENI:     {[]Op{SetSecurityGroups}, and(unusedLastBlocker, NotProtected, NotBetweenAttachments)},
	report.DeleteUnusedGroup:       {[]Op{DeleteSecurityGroup}, and(unusedLastBlocker, VPCWillBeDeleted)},
	report.RevokeRuleInDeleted:     {revoke, and(unusedLastBlocker, GroupWillBeDeleted)},
	report.RevokeRuleInVPC:         {revoke, and(unusedLastBlocker, VPCWillBeDeleted)},
	report.RevokeForeignRule:       {revoke, and(unusedLastBlocker, OptedIn)},
	report.DeleteGuardDutyEndpoint: {[]Op{DeleteEndpoint}, and(lastBlocker, VPCWillBeDeleted)},
	report.DeleteLoadBalancer:      {[]Op{DeleteLoadBalancer}, and(lastBlocker, OwnerGone, OptedIn, VPCWillBeDeleted, NotProtected)},
	report.DeleteMountTarget:       {[]Op{DeleteMountTarget}, and(lastBlocker, OwnerGone, OptedIn)},

	// Only the CLI asks for this one, and the function's role does not allow it.
	retryDeletion: {[]Op{DeleteStack}, []Condition{RetryAsked, NoKeepTag, NamedOrHarmless, NothingElseBlocks, AllRead}},
}

// IsWrite reports whether the code is the reason for a write.
func IsWrite(code report.Code) bool {
	_, listed := writes[code]
	return listed
}

func and(common []Condition, more ...Condition) []Condition {
	return slices.Sorted(slices.Values(slices.Concat(common, more)))
}

// Permit allows one write. The zero value allows none.
type Permit struct{ write Write }

// Write returns the write that is allowed.
func (p Permit) Write() Write { return p.write }

// Refusal says why a write is not allowed: a condition, and whether it is false or was not read.
type Refusal struct {
	Condition Condition // zero for a write that is not in the table
	Fact      Fact
}

// authorize returns a permit, or else the first condition that is false or, if none is, the first that was not read.
func authorize(w Write, evidence Evidence) (Permit, *Refusal) {
	allowed, listed := writes[w.Reason]
	if !listed || !slices.Contains(allowed.ops, w.Op) {
		return Permit{}, &Refusal{Fact: No}
	}
	var refusal *Refusal
	for _, condition := range allowed.needs {
		switch {
		case evidence[condition] == No:
			return Permit{}, &Refusal{condition, No}
		case evidence[condition] != Yes && refusal == nil:
			refusal = &Refusal{condition, NotRead}
		}
	}
	if refusal != nil {
		return Permit{}, refusal
	}
	return Permit{w}, nil
}
