package lookup

import (
	"cmp"
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

var eksName = regexp.MustCompile(`^[0-9A-Za-z][-\w]{0,99}$`)

func (p *pass) controlPlane(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	if !eksName.MatchString(o.ID) {
		return notFound, nil // EKS has no cluster of such a name; kOps names its clusters like domains
	}
	out, err := once(p, "eks "+o.ID, func() (*eks.DescribeClusterOutput, error) {
		return cloud.Client(p.aws, eks.NewFromConfig).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &o.ID})
	})
	if err != nil {
		return fromError(err, "ResourceNotFoundException")
	}
	c := out.Cluster
	if c == nil {
		return inconclusive, nil
	}
	config := cmp.Or(c.ResourcesVpcConfig, &types.VpcConfigResponse{})
	where := location{vpc: aws.ToString(config.VpcId), subnets: config.SubnetIds, changing: c.Status == types.ClusterStatusUpdating}
	if config.ClusterSecurityGroupId != nil { // a cluster that is being created does not show its own group yet
		where.groups = append([]string{*config.ClusterSecurityGroupId}, config.SecurityGroupIds...)
	}
	u := owners.User{ID: o.ID, Aliases: []string{aws.ToString(c.Arn)}, Deleting: c.Status == types.ClusterStatusDeleting, Tags: c.Tags, Facts: owners.Facts{}}
	u.Facts.Set("protected", aws.ToBool(c.DeletionProtection))
	return foundByName(e, o, u, where)
}
