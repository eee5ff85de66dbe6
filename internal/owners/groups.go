package owners

import (
	"strings"

	"github.com/enisweep/enisweep/internal/network"
)

// GroupMaker is a service that makes security groups by itself.
type GroupMaker struct {
	Service, Name  string
	Prefix, Suffix string // of the group's name
	Tag            string // or a key that it carries
	// OfCluster says that the group serves one Kubernetes cluster, named by its
	// tags, and so is an orphan once that cluster is gone.
	OfCluster bool
}

// GroupMakers lists them, narrower rows first.
var GroupMakers = []GroupMaker{
	{Service: "kubernetes", Name: "Kubernetes", Prefix: "k8s-elb-", OfCluster: true},
	{Service: "eks", Name: "EKS", Prefix: "eks-cluster-sg-", OfCluster: true},
	{Service: "kubernetes", Name: "the AWS Load Balancer Controller", Tag: "elbv2.k8s.aws/cluster"},
	{Service: "eks", Name: "EKS Auto Mode", Tag: "eks:eks-cluster-name"},
	{Service: "eks", Name: "an EKS node group", Tag: "eks:nodegroup-name"},
	{Service: "sagemaker", Name: "SageMaker", Prefix: "security-group-for-", Tag: SageMakerTag},
	{Service: "emr", Name: "EMR", Prefix: "ElasticMapReduce-"},
	{Service: "guardduty", Name: "GuardDuty", Prefix: "GuardDutyManagedSecurityGroup-", Tag: GuardDutyTag},
	{Service: "cloudfront", Name: "CloudFront", Prefix: "CloudFront-VPCOrigins-Service-SG", Tag: "aws.cloudfront.vpcorigin"},
	{Service: "globalaccelerator", Name: "Global Accelerator", Prefix: "GlobalAccelerator"},
	{Service: "ds", Name: "Directory Service", Prefix: "d-", Suffix: "_controllers"},
}

// Tags by which services mark what they made.
const (
	GuardDutyTag = "GuardDutyManaged"
	SageMakerTag = "ManagedByAmazonSageMakerResource"
)

// MakerOf returns the service that made g, or the zero value.
func MakerOf(g network.Group) GroupMaker {
	for _, m := range GroupMakers {
		if m.Prefix != "" && strings.HasPrefix(g.Name, m.Prefix) && strings.HasSuffix(g.Name, m.Suffix) || m.Tag != "" && g.Tags.Has(m.Tag) {
			return m
		}
	}
	return GroupMaker{}
}
