package decide

import (
	"slices"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
)

// deletableOwnerRules is the table for an ENI whose owner is in no stack, and is
// GuardDuty's endpoint, a Kubernetes load balancer or a SageMaker domain's mount target.
func (d *decider) deletableOwnerRules(f *Finding) report.Code {
	owner, creator := f.Owner.Deletable, f.Owner.Deletable.Creator
	guardDuty := owner.Kind == owners.GuardDutyEndpoint
	vpcStays := f.Depth < Full || !d.willBeDeleted(f.ENI.VPC)
	switch {
	case guardDuty && vpcStays:
		return report.VPCStays
	case guardDuty && d.stackHasInstances(f.ENI.VPC):
		return report.InstancesRemain // GuardDuty creates its endpoint again while an instance runs
	case guardDuty:
		return report.DeleteGuardDutyEndpoint

	case len(creator.Users) > 0:
		return f.because(d.ownershipOfUser(OfCreator, creator.Kind, creator.Users[0]))
	case creator.Retry && d.age(unansweredTimer(f.ID)) < lookupLimit:
		return report.OwnerPending
	case creator.State != owners.Gone:
		return report.CreatorUnknown
	case owner.Protected:
		return report.DeletionProtection
	case f.Depth < Full, owner.Kind == owners.KubernetesLoadBalancer && vpcStays:
		return report.VPCStays
	case !d.optedIn(AlsoDeleteFor(owner.Kind)):
		return report.NeedsAlsoDelete
	case owner.Kind == owners.KubernetesLoadBalancer:
		return report.DeleteLoadBalancer
	case owner.Kind == owners.SageMakerMountTarget:
		return report.DeleteMountTarget
	}
	return report.NotInStack
}

// AlsoDeleteFor returns the value of AlsoDelete that allows deleting such an owner, or "".
func AlsoDeleteFor(kind owners.DeletableKind) props.Extra {
	switch kind {
	case owners.KubernetesLoadBalancer:
		return props.KubernetesLoadBalancers
	case owners.SageMakerMountTarget:
		return props.SageMakerMountTargets
	}
	return ""
}

func (d *decider) optedIn(extra props.Extra) bool { return slices.Contains(d.req.AlsoDelete, extra) }

// stackHasInstances reports whether the VPC has an instance that the stack has yet to delete.
func (d *decider) stackHasInstances(vpc string) bool {
	return slices.ContainsFunc(d.ENIs, func(e *network.ENI) bool {
		o := d.ownerOf(e)
		return e.VPC == vpc && o.Kind == owners.Instance && len(o.Users) > 0 &&
			d.ownershipOfUser(OfUsers, o.Kind, o.Users[0]).Code == report.StackWillDelete
	})
}

// findTargetGroup proposes to delete what a Kubernetes load balancer has left. A target group
// blocks nothing, so there is a finding only for one that can be deleted, and it is tried only once.
func (d *decider) findTargetGroup(tg network.TargetGroup) *Finding {
	f := d.newFinding(tg.ARN, network.KindTargetGroup, tg.VPC)
	cluster := d.Clusters[tg.Cluster()]
	if f == nil || f.outside || f.Depth < Full || !d.optedIn(props.KubernetesLoadBalancers) || cluster == nil || cluster.State != owners.Gone {
		return nil
	}
	f.prevents, f.Owner = nil, cluster
	f.Ownership = d.ownership(OfBlocker, d.Stack.Owner([]string{tg.ARN}, []string{"AWS::ElasticLoadBalancingV2::TargetGroup"}), tg.Tags, tg.ARN)
	write := newWrite(report.DeleteOrphanTargetGroup, tg.ARN)
	if !f.Ownership.unclaimed() || f.Ownership.inNoStack == No || d.mem.Attempts[write.Key] != nil {
		return nil
	}
	return d.conclude(f, write.Reason, write)
}
