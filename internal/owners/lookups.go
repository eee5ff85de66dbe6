package owners

import "slices"

// Lookup is a way to ask a service about an owner. Package lookup has a file for each, and a table of them all.
type Lookup struct {
	Actions []string // of IAM, for every call that it makes
	// Resource limits the actions to this part of the service, where they would allow much more. It has no account.
	Resource string
	// WithoutID says that the ENI names no owner, which is found by the ENI's subnet, security groups or attachment.
	WithoutID bool
}

const elb = "elasticloadbalancing"

// The look-ups.
var (
	AskClassicLoadBalancer     = asks(elb+":DescribeLoadBalancers", elb+":DescribeTags")
	AskClientVPN               = asks("ec2:DescribeClientVpnTargetNetworks")
	AskDMS                     = asks("dms:DescribeReplicationInstances", "dms:DescribeReplicationConfigs", "dms:ListInstanceProfiles").withoutID()
	AskDirectory               = asks("ds:DescribeDirectories")
	AskECSTask                 = asks("ecs:ListClusters", "ecs:ListTasks", "ecs:DescribeTasks").withoutID()
	AskEKSCluster              = asks("eks:DescribeCluster")
	AskElastiCache             = asks("elasticache:DescribeCacheClusters")
	AskEventSourceMapping      = asks("lambda:ListEventSourceMappings", "kafka:DescribeClusterV2", "mq:DescribeBroker").withoutID()
	AskFSx                     = asks("fsx:DescribeFileSystems")
	AskFirehose                = asks("firehose:DescribeDeliveryStream")
	AskFunction                = asks("lambda:ListFunctions", "lambda:GetFunctionConfiguration", "lambda:ListEventSourceMappings").withoutID()
	AskInstance                = asks("ec2:DescribeInstances")
	AskInstanceConnectEndpoint = asks("ec2:DescribeInstanceConnectEndpoints")
	AskKubernetesCluster       = asks("eks:DescribeCluster", "ec2:DescribeInstances")
	AskLoadBalancer            = asks(elb+":DescribeLoadBalancers", elb+":DescribeTags", elb+":DescribeLoadBalancerAttributes",
		"ec2:DescribeVpcEndpointServiceConfigurations")
	AskMQ                       = asks("mq:DescribeBroker")
	AskMSK                      = asks("kafka:DescribeClusterV2")
	AskMountTarget              = asks("elasticfilesystem:DescribeMountTargets", "elasticfilesystem:DescribeFileSystems")
	AskNATGateway               = asks("ec2:DescribeNatGateways")
	AskNotebook                 = asks("sagemaker:ListNotebookInstances", "sagemaker:DescribeNotebookInstance")
	AskOpenSearch               = asks("es:DescribeDomain")
	AskPod                      = asks("ec2:DescribeNetworkInterfaces", "ec2:DescribeInstances")
	AskRDSDatabase              = asks("rds:DescribeDBInstances", "rds:DescribeDBClusters").withoutID()
	AskRDSProxy                 = asks("rds:DescribeDBProxies", "rds:DescribeDBProxyEndpoints")
	AskResolverEndpoint         = asks("route53resolver:GetResolverEndpoint")
	AskSageMakerDomain          = asks("sagemaker:DescribeDomain")
	AskTransitGatewayAttachment = asks("ec2:DescribeTransitGatewayVpcAttachments")
	AskVPCEndpoint              = asks("ec2:DescribeVpcEndpoints")
	AskVPCLink                  = asks("apigateway:GET").only("/vpclinks/*")
)

// Lookups returns each look-up of the catalogue once.
func Lookups() []*Lookup {
	var all []*Lookup
	for _, k := range Catalogue {
		if k.Lookup != nil && !slices.Contains(all, k.Lookup) {
			all = append(all, k.Lookup)
		}
	}
	return all
}

func asks(actions ...string) *Lookup { return &Lookup{Actions: actions} }

func (l *Lookup) withoutID() *Lookup {
	l.WithoutID = true
	return l
}

func (l *Lookup) only(resource string) *Lookup {
	l.Resource = resource
	return l
}
