package lookup

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/kafka"
	"github.com/aws/aws-sdk-go-v2/service/kafka/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) mskCluster(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	cluster, err := arn.Parse(o.ID)
	if err != nil || !strings.HasPrefix(cluster.Resource, "cluster/") {
		return inconclusive, nil
	}
	out, err := once(p, "msk "+o.ID, func() (*kafka.DescribeClusterV2Output, error) {
		return cloud.Client(p.aws, kafka.NewFromConfig).DescribeClusterV2(ctx, &kafka.DescribeClusterV2Input{ClusterArn: &o.ID})
	})
	if err != nil {
		return fromError(err, "NotFoundException")
	}
	c := out.ClusterInfo
	if c == nil {
		return inconclusive, nil
	}
	u := owners.User{ID: o.ID, Deleting: c.State == types.ClusterStateDeleting, Tags: c.Tags, Facts: owners.Facts{}}
	if c.Provisioned != nil && c.Provisioned.BrokerNodeGroupInfo != nil {
		u.Subnets, u.Groups = c.Provisioned.BrokerNodeGroupInfo.ClientSubnets, c.Provisioned.BrokerNodeGroupInfo.SecurityGroups
		u.Facts.Set("vpc-connection", o.Endpoint != "" && !slices.Contains(u.Subnets, e.Subnet))
	}
	if c.Serverless != nil {
		for _, vpc := range c.Serverless.VpcConfigs {
			if e.Subnet == "" || slices.Contains(vpc.SubnetIds, e.Subnet) {
				u.Subnets, u.Groups = vpc.SubnetIds, vpc.SecurityGroupIds
				break
			}
		}
	}
	return found(o, u)
}
