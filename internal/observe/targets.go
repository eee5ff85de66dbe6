package observe

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/text"
)

// Existing returns the tags of those of the security groups, subnets, VPCs and ENIs that exist.
func Existing(ctx context.Context, client *ec2.Client, ids []string) (found map[string]network.Tags, err error) {
	found = map[string]network.Tags{}
	reread.IfAbsent(ctx, func() bool {
		err = listByID(ctx, client, ids, found)
		return err == nil && len(found) < len(ids)
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func listByID(ctx context.Context, client *ec2.Client, ids []string, found map[string]network.Tags) error {
	err := ListGroups(ctx, client, "group-id", network.OfKind(ids, network.KindSecurityGroup), func(g network.SecurityGroup) { found[g.ID] = g.Tags })
	if err != nil {
		return err
	}
	err = listSubnets(ctx, client, "subnet-id", network.OfKind(ids, network.KindSubnet), func(s types.Subnet) {
		found[aws.ToString(s.SubnetId)] = cloud.EC2Tags(s.Tags)
	})
	if err != nil {
		return err
	}
	if err := listVPCs(ctx, client, network.OfKind(ids, network.KindVPC), found); err != nil {
		return err
	}
	return cloud.ENIs(ctx, client, "network-interface-id", network.OfKind(ids, network.KindENI), func(e *network.ENI) { found[e.ID] = e.Tags })
}

// vpcTags returns the tags of VPCs that something was seen in. It is an error if the listing lacks one, since that would hide a tag.
func vpcTags(ctx context.Context, client *ec2.Client, ids []string) (map[string]network.Tags, error) {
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
