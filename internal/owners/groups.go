package owners

import (
	"regexp"
	"strings"

	"github.com/enisweep/enisweep/internal/network"
)

// GroupMaker is a service that makes security groups by itself.
type GroupMaker struct {
	Service, Name string
	Prefix        string // of the group's name
	Tag           string // or a key that it carries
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
}

// Tags by which services mark what they made.
const (
	GuardDutyTag = "GuardDutyManaged"
	SageMakerTag = "ManagedByAmazonSageMakerResource"
)

var directoryGroup = regexp.MustCompile(`^d-[0-9a-f]{10}_controllers$`)

// MakerOf returns the service that made g, or the zero value.
func MakerOf(g network.Group) GroupMaker {
	for _, m := range GroupMakers {
		if m.Prefix != "" && strings.HasPrefix(g.Name, m.Prefix) || m.Tag != "" && g.Tags.Has(m.Tag) {
			return m
		}
	}
	if directoryGroup.MatchString(g.Name) {
		return GroupMaker{Service: "ds", Name: "Directory Service"}
	}
	return GroupMaker{}
}
