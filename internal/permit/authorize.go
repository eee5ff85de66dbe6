package permit

import (
	"slices"

	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/write"
)

// This file is all that enisweep can do to an account. Package act makes a write only
// for a Permit, and only authorize makes one. A write that has no row in the table below
// is refused, and so is one with a condition that is false or was not read.

//go:generate go test . -run TestTheDocsHaveTheTables -update

// Condition is something that must be known to be true before a write. evidence.go works each one out, and the docs have these comments.
// Under enisweep run, "the stack" is what Terraform or Pulumi manages.
// "It" is what the write removes or changes; for an endpoint, load balancer or mount target, its ENI too.
type Condition int

// Where several conditions fail, the first in this order is given as the reason.
const (
	// InTarget: it blocks a target that will or might be deleted, or is an ENI that a person named.
	// A security group blocks only its VPC. A target or a default group is never a blocker.
	InTarget Condition = iota + 1
	// InThisAccount: it belongs to the account that enisweep runs in.
	InThisAccount
	// VPCNotProtected: its VPC is neither one of the function's ProtectedVpcIds nor tagged
	// enisweep:keep. A rule's VPC is that of the group that holds it.
	VPCNotProtected
	// NoKeepTag: it is not tagged enisweep:keep. For a rule, neither is the security group that holds it;
	// for an endpoint, load balancer or mount target, neither is its ENI; for a stack, no stack of its tree is.
	NoKeepTag
	// InNoStack: no stack has it as a resource, and no custom resource has its id as physical id.
	// For an orphaned ENI its tags and the sweeper's own stack are enough; otherwise CloudFormation is asked.
	InNoStack
	// OwnerGone: its owner's own API has just shown the owner as ended, or has not found it. Absence from a listing counts only if another,
	// 2 s later, agrees. A Kubernetes cluster is gone when EKS does not know it in that VPC and no instance there has its tag. The owner of a
	// security group, load balancer or target group is its Kubernetes cluster; of a rule, the cluster of
	// the group that the rule references; of a mount target, its SageMaker domain.
	OwnerGone
	// OwnerNotStarting: the ENI's owner cannot be one that is just being created, which is not found either. That holds at once if the API
	// shows the owner as ended, if this sweep saw the owner or saw the ENI attached, or if the ENI was in the first two listings and this attempt
	// has deleted its owner. Otherwise the owner must still not be found after 15 s, or after 2 minutes if the ENI appeared later.
	OwnerNotStarting
	// NotProtected: the ENI has no Elastic IP address, or the load balancer has no deletion protection.
	NotProtected
	// NotBetweenAttachments: this sweep has not seen the ENI attached to something outside the teardown.
	NotBetweenAttachments
	// OptedIn: AlsoDelete names this kind of write.
	OptedIn
	// TargetWillBeDeleted: the target that it blocks is certain to be deleted, because its stack is being
	// deleted and cannot have been told to retain it, because Terraform's or Pulumi's plan deletes it, or because a person named it.
	TargetWillBeDeleted
	// GroupWillBeDeleted: the same is true of the security group that holds the rule.
	GroupWillBeDeleted
	// VPCWillBeDeleted: the same is true of its VPC, whether or not that is a target.
	VPCWillBeDeleted
	// VPCOutOfUse: its VPC may be deleted, which in an update or a retry CloudFormation must have
	// begun, and no ENI with a security group is attached anywhere in it.
	VPCOutOfUse
	// Consented: it was in the plan that a person agreed to, where a person is asked. Every plan covers the ENIs that become orphans meanwhile.
	Consented
	// NothingFailed: no resource of the stack has failed to delete in this attempt, which could keep the target from its turn.
	NothingFailed
	// HasItsTurn: what the write is made for is being deleted now, or is next: nothing is left before it
	// but sweepers, their function and role, and EC2's own network resources. A bucket or a custom resource that comes first may fail.
	HasItsTurn
	// NothingElseBlocks: every other blocker is removed by this same plan, or is a resource that the stack
	// will delete. That goes for every security group, subnet and VPC that the stack will delete, targets or
	// not. With no stack, it goes for the targets that this blocks. Orphaned ENIs must have gone already. A peering connection counts as a blocker.
	NothingElseBlocks
	// NothingStays: no blocker needs a person, although some may have yet to be released.
	NothingStays
	// TargetBeingRetried: for a watch and for enisweep run, the tool is deleting the target that it blocks now.
	TargetBeingRetried
	// FitsInRetries: where the tool is retrying a part of the network, the whole plan ends a minute before those retries do.
	// A plan is taken to last 5 minutes with a load balancer, 3.5 with an endpoint, 2 with a mount target, and otherwise 1.
	FitsInRetries
	// KeepsRetries: Terraform's provider deletes a Lambda ENI itself, and only then begins its retries. So beside it such an ENI
	// stays while its VPC has another blocker that enisweep cannot remove: to delete it sooner would make those retries end sooner.
	KeepsRetries
	// SlowRemovalsFirst: no endpoint, load balancer or mount target is about to be deleted. Those take
	// minutes and may fail, so they go before the quick writes, none of which can be taken back.
	SlowRemovalsFirst
	// Unused: the ENI is available; one of unknown origin has been for 10 s, since services create an ENI
	// a moment before they attach it. For a security group, two listings show no ENI, other group's rule or
	// VPC association that uses it. For a rule, they show no ENI in the group that it references, so it matches no traffic.
	Unused
	// StillAttached: the ENI's service has had 2 minutes to detach it, it is not an instance's primary ENI,
	// nothing else has its owner's name, and no Elastic IP address rules out its deletion.
	StillAttached
	// StackIdle: the tool is deleting nothing else, and has done nothing for 15 s. For Terraform and Pulumi only what may own ENIs or comes
	// before a target counts. An orphan need not wait for that if the stack has only sweepers and network resources left.
	StackIdle
	// AllRead: the whole stack, and all that can block what it will delete, was read without error in this
	// pass, and the pass before, at least 2 s earlier, found the same blockers.
	AllRead
	// DeletionUnderWay: beside a tool, a resource shows in this pass that the deletion has begun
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
type Evidence [conditions]fact.Fact

var everyWrite = []Condition{InTarget, InThisAccount, VPCNotProtected, NoKeepTag, InNoStack, DeletionUnderWay, NotDryRun}

// Nothing uses an orphan and nothing will again, so removing one is harmless even if the target survives.
var orphan = and(everyWrite, OwnerGone)

// Anything else may be somebody's. Only the deletion of a target justifies removing
// it, so it must be the last thing in the way: a target that survives must survive whole.
var lastBlocker = and(everyWrite,
	TargetWillBeDeleted, Consented, NothingFailed, HasItsTurn, NothingElseBlocks, TargetBeingRetried, FitsInRetries, StackIdle, AllRead)

// unusedLastBlocker is for an ENI, a security group or a rule, which are removed in a moment.
var unusedLastBlocker = and(lastBlocker, Unused, SlowRemovalsFirst)

type calls []write.Op

var revoke = calls{write.RevokeIngress, write.RevokeEgress}

// writes lists every write: its reason, the API calls that it may make, and all that it needs.
var writes = map[report.Code]struct {
	ops   calls
	needs []Condition
}{
	report.DeleteOrphanENI:         {calls{write.DeleteENI}, and(orphan, Unused, OwnerNotStarting, NotProtected, KeepsRetries)},
	report.DetachOrphanENI:         {calls{write.DetachENI}, and(orphan, StillAttached)},
	report.DeleteOrphanGroup:       {calls{write.DeleteSecurityGroup}, and(orphan, Unused, VPCOutOfUse)},
	report.RevokeOrphanRule:        {revoke, and(orphan, Unused, VPCOutOfUse)},
	report.DeleteOrphanTargetGroup: {calls{write.DeleteTargetGroup}, and(orphan, OptedIn, VPCWillBeDeleted, NothingFailed, HasItsTurn, NothingStays)},

	report.DeleteOrphanWithAddress: {calls{write.DeleteENI}, and(unusedLastBlocker, OwnerGone, OwnerNotStarting)},
	report.DeleteUnknownENI:        {calls{write.DeleteENI}, and(unusedLastBlocker, NotProtected, NotBetweenAttachments)},
	report.RemoveGroupsFromENI:     {calls{write.SetSecurityGroups}, and(unusedLastBlocker, NotProtected, NotBetweenAttachments)},
	report.DeleteUnusedGroup:       {calls{write.DeleteSecurityGroup}, and(unusedLastBlocker, VPCWillBeDeleted)},
	report.RevokeRuleInDeleted:     {revoke, and(unusedLastBlocker, GroupWillBeDeleted)},
	report.RevokeRuleInVPC:         {revoke, and(unusedLastBlocker, VPCWillBeDeleted)},
	report.RevokeForeignRule:       {revoke, and(unusedLastBlocker, OptedIn)},
	report.DeleteGuardDutyEndpoint: {calls{write.DeleteEndpoint}, and(lastBlocker, VPCWillBeDeleted)},
	report.DeleteLoadBalancer:      {calls{write.DeleteLoadBalancer}, and(lastBlocker, OwnerGone, OptedIn, VPCWillBeDeleted, NotProtected)},
	report.DeleteMountTarget:       {calls{write.DeleteMountTarget}, and(lastBlocker, OwnerGone, OptedIn)},

	// Only the CLI asks for this one, and the function's role does not allow it.
	retryDeletion: {calls{write.DeleteStack}, []Condition{RetryAsked, NoKeepTag, NamedOrHarmless, NothingElseBlocks, AllRead}},
}

// Needs returns the conditions of the write that has this reason.
func Needs(reason report.Code) []Condition { return slices.Clone(writes[reason].needs) }

// NetworkWrites returns the IAM action of every write to a network that can be allowed.
func NetworkWrites() (actions []string) {
	for code, row := range writes {
		for _, op := range row.ops {
			if code != retryDeletion {
				actions = append(actions, string(op))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(actions)))
}

func and(common []Condition, more ...Condition) []Condition {
	return slices.Sorted(slices.Values(slices.Concat(common, more)))
}

// Permit allows one write. The zero value allows none.
type Permit struct{ write write.Write }

// Write returns the write that is allowed.
func (p Permit) Write() write.Write { return p.write }

// Refusal says why a write is not allowed: a condition, and whether it is false or was not read.
type Refusal struct {
	Condition Condition // zero for a write that is not in the table
	Fact      fact.Fact
}

// authorize returns a permit, or else the first condition that is false or, if none is, the first that was not read.
func authorize(w write.Write, evidence Evidence) (Permit, *Refusal) {
	allowed, listed := writes[w.Reason]
	if !listed || !slices.Contains(allowed.ops, w.Op) {
		return Permit{}, &Refusal{Fact: fact.No}
	}
	var refusal *Refusal
	for _, condition := range allowed.needs {
		switch {
		case evidence[condition] == fact.No:
			return Permit{}, &Refusal{condition, fact.No}
		case evidence[condition] != fact.Yes && refusal == nil:
			refusal = &Refusal{condition, fact.NotRead}
		}
	}
	if refusal != nil {
		return Permit{}, refusal
	}
	return Permit{w}, nil
}
