package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

// askable holds each kind of owner that has an API to ask, with the action that asks it.
var askable = map[string]lookUp{
	"Lambda":                {awssim.Lambda, "lambda:ListFunctions"},
	"instance":              {awssim.Instance, "ec2:DescribeInstances"},
	"FSx":                   {awssim.FSx, "fsx:DescribeFileSystems"},
	"NAT gateway":           {awssim.NAT, "ec2:DescribeNatGateways"},
	"classic load balancer": {awssim.ClassicLB, "elasticloadbalancing:DescribeLoadBalancers"},
	"ALB":                   {awssim.ALB, "elasticloadbalancing:DescribeLoadBalancers"},
	"NLB":                   {awssim.NLB, "elasticloadbalancing:DescribeLoadBalancers"},
	"gateway load balancer": {awssim.GatewayLB, "elasticloadbalancing:DescribeLoadBalancers"},
	"endpoint":              {awssim.Endpoint, "ec2:DescribeVpcEndpoints"},
	"RDS instance":          {awssim.RDS, "rds:DescribeDBInstances"},
	"RDS cluster":           {awssim.RDSCluster, "rds:DescribeDBClusters"},
	"EKS":                   {awssim.EKS, "eks:DescribeCluster"},
	"mount target":          {awssim.MountTarget, "elasticfilesystem:DescribeMountTargets"},
	"SageMaker":             {awssim.SageMakerDomain, "sagemaker:DescribeDomain"},
	"ElastiCache":           {awssim.ElastiCache, "elasticache:DescribeCacheClusters"},
	"OpenSearch":            {awssim.OpenSearch, "es:DescribeDomain"},
	"transit gateway":       {awssim.TransitGateway, "ec2:DescribeTransitGatewayVpcAttachments"},
	"ECS task":              {awssim.ECSTask, "ecs:ListClusters"},
	"event source mapping":  {awssim.EventSourceMapping, "lambda:ListEventSourceMappings"},
	"MSK":                   {awssim.MSK, "kafka:DescribeClusterV2"},
	"Amazon MQ":             {awssim.MQ, "mq:DescribeBroker"},
	"DMS":                   {awssim.DMS, "dms:DescribeReplicationInstances"},
	"Firehose":              {awssim.Firehose, "firehose:DescribeDeliveryStream"},
	"Resolver endpoint":     {awssim.Resolver, "route53resolver:GetResolverEndpoint"},
	"VPC link":              {awssim.VPCLink, "apigateway:GET"},
	"directory":             {awssim.Directory, "ds:DescribeDirectories"},
	"RDS proxy":             {awssim.RDSProxy, "rds:DescribeDBProxies"},
	"notebook instance":     {awssim.Notebook, "sagemaker:ListNotebookInstances"},
	"Client VPN":            {awssim.ClientVPN, "ec2:DescribeClientVpnTargetNetworks"},
	"Instance Connect":      {awssim.InstanceConnect, "ec2:DescribeInstanceConnectEndpoints"},
}

type lookUp struct {
	kind   awssim.Kind
	action string
}

// owner describes an owner with an ENI that can outlive it.
func (l lookUp) owner() spec {
	if l.kind == awssim.Instance {
		return spec{Kind: l.kind, CNI: 1}
	}
	return spec{Kind: l.kind}
}

// sweepingOwners deploys a network whose sweeper may also remove the home that a SageMaker domain leaves.
func (s *scene) sweepingOwners(more build.Stack, after ...string) {
	s.OptIn("SageMakerMountTargets")
	s.ownNetwork(more.With(build.Stack{"Sweep": sweepAll.With("AlsoDelete", "SageMakerMountTargets").After(after...)}))
}

func lastENI(o *awssim.Owner) string { return o.ENIs()[len(o.ENIs())-1] }

func TestOwnerAlive(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.ownNetwork(nil)
		owner := s.add(l.owner())
		if l.kind == awssim.DMS { // only its placement ties it to the ENI, so no command gives its ARN
			s.fails("probably used by DMS replication instance "+owner.Name, "Fix: ")
		} else {
			s.fails(owner.ID, "Fix: ")
		}
		s.failedAfterGrace(s.request().At, lastENI(owner))
		s.wroteNothing()
		equal(s, "the owner's state", s.blocker(s.report(), lastENI(owner)).Owner.State, "alive")
	})
}

func TestOwnerDeleting(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.sweepingOwners(nil)
		ends := life{Deleting: 25 * minute, Then: awssim.StayAvailable}
		if kind := l.kind; kind == awssim.Lambda || kind == awssim.ClassicLB || kind == awssim.ALB || kind == awssim.NLB || kind == awssim.GatewayLB {
			ends = life{Attached: 25 * minute, Then: awssim.StayAvailable} // these APIs forget at once
		}
		owner := s.ending(l.owner(), ends)
		s.deletes()
		s.wroteAfter(deleteENI, lastENI(owner), 25*minute-2*second, 25*minute+10*second)
	})
}

func TestOwnerGone(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.sweepingOwners(nil)
		leaked := s.leak(l.owner())[0]
		s.deletes()
		// Only these APIs go on showing an owner that has ended. Any other could be one that is just being created.
		if slices.Contains([]awssim.Kind{awssim.Instance, awssim.NAT, awssim.TransitGateway, awssim.InstanceConnect, awssim.ECSTask}, l.kind) {
			s.wroteAfter(deleteENI, leaked, 0, second)
		} else {
			s.wroteAfter(deleteENI, leaked, 15*second, 20*second)
		}
	})
}

// A look-up that fails never means that the owner is gone, although here it is.
func TestOwnerCannotBeAsked(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.ownNetwork(nil)
		leaked := s.leak(l.owner())[0]
		s.Inject(l.action, awssim.Deny, -1)
		s.fails(leaked, l.action)
		s.remain(leaked)
		s.mentions("the errors", strings.Join(s.report().Errors, "; "), l.action+" is denied")
		if l.kind == awssim.FSx {
			s.reads("look-up-denied")
		}
	})
}

// The stack knows its workloads by id, by name or by ARN. One that it does not recognise would fail the sweeper.
func TestOwnerInTheStack(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		workload := build.Workload(l.kind, "Subnet", "Group")
		if l.kind == awssim.DMS || l.kind == awssim.EventSourceMapping {
			workload = workload.Lives(life{}) // as a rule their ENIs outlive them, and here nothing sweeps after
		}
		if l.kind == awssim.SageMakerDomain {
			// Its home appears as a blocker only after it, so here the sweeper must not be first.
			s.sweepingOwners(build.Stack{"Workload": workload})
		} else {
			s.sweepingOwners(build.Stack{"Workload": workload}, "Workload")
			defer s.took(0, 30*second)
		}
		s.deletes()
	})
}

func TestOwnerRetained(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.ownNetwork(build.Stack{"Workload": build.Workload(l.kind, "Subnet", "Group").Retained()})
		s.fails("this stack retains", "Workload)", "still bills")
		s.wroteNothing()
	})
}

// These resources stand for their owners under another name.
func TestOwnerMadeIndirectly(t *testing.T) {
	forEach(t, map[string]build.Resource{
		"CDK's EKS cluster":   build.Custom("Custom::AWSCDK-EKS-Cluster", awssim.EKS, "Subnet", "Group"),
		"a custom resource":   build.Custom("Custom::Server", awssim.Instance, "Subnet", "Group"),
		"a node group":        build.Custom("AWS::EKS::Nodegroup", awssim.Instance, "Subnet", "Group").With("ClusterName", "prod"),
		"a scaling group":     build.Custom("AWS::AutoScaling::AutoScalingGroup", awssim.Instance, "Subnet", "Group"),
		"a replication group": build.Custom("AWS::ElastiCache::ReplicationGroup", awssim.ElastiCache, "Subnet", "Group"),
		"an ECS service":      build.Workload(awssim.ECSTask, "Subnet", "Group"),
	}, func(s *scene, workload build.Resource) {
		s.ownNetwork(build.Stack{"Workload": workload, "Sweep": sweepAll.After("Workload")})
		s.deletes()
		s.took(0, 30*second)
		s.wroteNothing()
	})
}

// A listing of several pages is no snapshot: a deletion between two pages can hide a function.
func TestFunctionAmongMany(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(nil)
		for range 120 {
			s.Add(spec{Kind: awssim.Lambda})
		}
		user := s.add(spec{Kind: awssim.Lambda, Name: "zebra", Life: &life{Attached: minute, Then: awssim.StayAvailable}})
		s.fails("zebra")
		s.wroteNothing()

		s.startRetry()
		time.Sleep(5 * second)
		user.Delete()
		equal(s, "the stack", s.app.Wait(), "DELETE_COMPLETE")
		s.wrote(deleteENI, user.ENIs()...)
	})
}
