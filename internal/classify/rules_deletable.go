package classify

import (
	"slices"

	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/write"
)

// deletableOwnerRules is the table for an ENI whose owner is in no stack, and is
// GuardDuty's endpoint, a Kubernetes load balancer or a SageMaker domain's mount target.
func (c *classifier) deletableOwnerRules(f *Finding) report.Code {
	owner, creator := f.Owner.Deletable, f.Owner.Deletable.Creator
	guardDuty := owner.Kind == owners.GuardDutyEndpoint
	vpcStays := f.Depth < teardown.Full || !c.Teardown.WillBeDeleted(f.ENI.VPC)
	switch {
	case guardDuty && vpcStays:
		return report.VPCStays
	case guardDuty && c.hasPendingInstances(f.ENI.VPC):
		return report.InstancesRemain // GuardDuty creates its endpoint again while an instance runs
	case guardDuty:
		return report.DeleteGuardDutyEndpoint

	case len(creator.Users) > 0:
		return f.because(c.claims.ofUser(OfCreator, creator.Kind, creator.Users[0]))
	case c.lookupPending(f, &creator):
		return report.OwnerPending
	case creator.State != owners.Gone:
		return report.CreatorUnknown
	case owner.Protected:
		return report.DeletionProtection
	case f.Depth < teardown.Full, owner.Kind == owners.KubernetesLoadBalancer && vpcStays:
		return report.VPCStays
	case !c.OptedIn(AlsoDeleteFor(owner.Kind)):
		return report.NeedsAlsoDelete
	case owner.Kind == owners.KubernetesLoadBalancer:
		return report.DeleteLoadBalancer
	case owner.Kind == owners.SageMakerMountTarget:
		return report.DeleteMountTarget
	}
	return report.NotInStack
}

var deletesOwner = map[report.Code]write.Op{
	report.DeleteGuardDutyEndpoint: write.DeleteEndpoint,
	report.DeleteLoadBalancer:      write.DeleteLoadBalancer,
	report.DeleteMountTarget:       write.DeleteMountTarget,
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

// hasPendingInstances reports whether the VPC has an instance that the tool has yet to delete.
func (c *classifier) hasPendingInstances(vpc string) bool {
	return slices.ContainsFunc(c.ENIs, func(e *network.ENI) bool {
		o := c.ownerOf(e)
		return e.VPC == vpc && o.Kind == owners.Instance && len(o.Users) > 0 &&
			c.claims.ofUser(OfUsers, o.Kind, o.Users[0]).Code == report.StackWillDelete
	})
}

// findTargetGroup proposes to delete what a Kubernetes load balancer has left. A target group
// blocks nothing, so there is a finding only for one that can be deleted, and it is tried only once.
func (c *classifier) findTargetGroup(tg network.TargetGroup) *Finding {
	f := c.newFinding(tg.ARN, network.KindTargetGroup, tg.VPC)
	cluster := c.Clusters[tg.Cluster()]
	clusterIsGone := cluster != nil && cluster.State == owners.Gone
	if f == nil || f.BlocksNoTarget || f.Depth < teardown.Full || !c.OptedIn(props.KubernetesLoadBalancers) || !clusterIsGone {
		return nil
	}
	resource := c.Teardown.ResourceByName([]string{tg.ARN}, []string{"AWS::ElasticLoadBalancingV2::TargetGroup"})
	f.BlocksDeletionOf, f.Owner, f.Ownership = nil, cluster, c.claims.of(OfBlocker, resource, tg.Tags, tg.ARN)
	key := write.Key{Op: write.DeleteTargetGroup, ID: tg.ARN}
	if !f.Ownership.Unclaimed() || f.Ownership.InNoStack == fact.No || c.Attempts[key] != nil {
		return nil
	}
	return c.conclude(f, report.DeleteOrphanTargetGroup, write.Write{Key: key})
}
