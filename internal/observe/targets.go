package observe

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/text"
)

// Existing returns the tags of those of the security groups, subnets, VPCs and ENIs that one listing shows.
func Existing(ctx context.Context, client *ec2.Client, ids []string) (map[string]network.Tags, error) {
	found := map[string]network.Tags{}
	err := listGroups(ctx, client, "group-id", network.OfKind(ids, network.KindSecurityGroup), func(g network.SecurityGroup) { found[g.ID] = g.Tags })
	if err != nil {
		return nil, err
	}
	err = listSubnets(ctx, client, "subnet-id", network.OfKind(ids, network.KindSubnet), func(s types.Subnet) {
		found[aws.ToString(s.SubnetId)] = cloud.EC2Tags(s.Tags)
	})
	if err != nil {
		return nil, err
	}
	if err := listVPCs(ctx, client, network.OfKind(ids, network.KindVPC), found); err != nil {
		return nil, err
	}
	err = cloud.ENIs(ctx, client, "network-interface-id", network.OfKind(ids, network.KindENI), func(e *network.ENI) { found[e.ID] = e.Tags })
	return found, err
}

// VPCTags returns the tags of VPCs that something was seen in. It is an error if the listing lacks one, since that would hide a tag.
func VPCTags(ctx context.Context, client *ec2.Client, ids []string) (map[string]network.Tags, error) {
	found := map[string]network.Tags{}
	if err := listVPCs(ctx, client, ids, found); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if _, listed := found[id]; !listed {
			return nil, fmt.Errorf("ec2:DescribeVpcs did not list %s", text.Name(id))
		}
	}
	return found, nil
}

func listVPCs(ctx context.Context, client *ec2.Client, ids []string, into map[string]network.Tags) error {
	return cloud.Filtered(ctx, "vpc-id", ids, func(f []types.Filter) *ec2.DescribeVpcsPaginator {
		return ec2.NewDescribeVpcsPaginator(client, &ec2.DescribeVpcsInput{Filters: f, MaxResults: largestPage})
	}, func(page *ec2.DescribeVpcsOutput) {
		for _, vpc := range page.Vpcs {
			into[aws.ToString(vpc.VpcId)] = cloud.EC2Tags(vpc.Tags)
		}
	})
}

// VPCs returns the ids of all of the Region's VPCs.
func VPCs(ctx context.Context, client ec2.DescribeVpcsAPIClient) ([]string, error) {
	var ids []string
	err := cloud.Pages(ctx, ec2.NewDescribeVpcsPaginator(client, &ec2.DescribeVpcsInput{MaxResults: largestPage}), func(page *ec2.DescribeVpcsOutput) {
		for _, vpc := range page.Vpcs {
			ids = append(ids, aws.ToString(vpc.VpcId))
		}
	})
	return ids, err
}

// identifyGroups replaces names with ids: CloudFormation knows a security group that was
// declared without a VpcId, and so is in the default VPC, by its name.
func (s *Stacks) identifyGroups(ctx context.Context, stackID string, resources []stack.Resource) error {
	for i, r := range resources {
		if r.Type != "AWS::EC2::SecurityGroup" || r.Physical == "" || network.KindOf(r.Physical) != "" {
			continue
		}
		key := stackID + " " + r.Physical
		if s.groupIDs[key] == "" && !r.Deleted() {
			id := ""
			err := listGroups(ctx, s.aws.EC2(), "group-name", []string{r.Physical}, func(g network.SecurityGroup) {
				if g.Tags.Stack() == stackID {
					id = g.ID
				}
			})
			if err != nil {
				return err
			}
			s.groupIDs[key] = id
		}
		resources[i].Physical = cmp.Or(s.groupIDs[key], r.Physical)
	}
	return nil
}
