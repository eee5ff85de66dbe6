package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
)

// A security group comes with all of its rules, which can take 30 kB; see cloud.PageSize. Other items are small.
var groupPageSize, largestPage = aws.Int32(100), aws.Int32(1000)

// ListGroups visits the security groups that match a filter.
func ListGroups(ctx context.Context, client *ec2.Client, filter string, values []string, visit func(network.SecurityGroup)) error {
	return cloud.Filtered(ctx, filter, values, func(f []types.Filter) *ec2.DescribeSecurityGroupsPaginator {
		return ec2.NewDescribeSecurityGroupsPaginator(client, &ec2.DescribeSecurityGroupsInput{Filters: f, MaxResults: groupPageSize})
	}, func(page *ec2.DescribeSecurityGroupsOutput) {
		for _, g := range page.SecurityGroups {
			visit(convertGroup(g))
		}
	})
}

func convertGroup(g types.SecurityGroup) network.SecurityGroup {
	group := network.SecurityGroup{
		ID: aws.ToString(g.GroupId), Name: aws.ToString(g.GroupName), VPC: aws.ToString(g.VpcId), Account: aws.ToString(g.OwnerId), Tags: cloud.EC2Tags(g.Tags),
	}
	for _, permission := range slices.Concat(g.IpPermissions, g.IpPermissionsEgress) {
		for _, pair := range permission.UserIdGroupPairs {
			if id := aws.ToString(pair.GroupId); id != group.ID {
				group.References = append(group.References, id)
			}
		}
	}
	slices.Sort(group.References)
	group.References = slices.Compact(group.References)
	return group
}

// securityGroups lists those of the VPCs, those that are named, and those with a rule that references one that is named.
func (l *listing) securityGroups(ctx context.Context, into *network.Inventory) error {
	groups := map[string]network.SecurityGroup{}
	keep := func(g network.SecurityGroup) { groups[g.ID] = g }
	l.groupsErr = ListGroups(ctx, l.ec2, "vpc-id", slices.Concat(l.vpcs, l.groupsOf), keep)
	elsewhere := slices.DeleteFunc(network.OfKind(l.deleted, network.KindSecurityGroup), func(id string) bool { return groups[id].ID != "" })
	for _, filter := range []string{"group-id", "ip-permission.group-id", "egress.ip-permission.group-id"} {
		if l.groupsErr == nil {
			l.groupsErr = ListGroups(ctx, l.ec2, filter, elsewhere, keep)
		}
	}
	l.groups = slices.SortedFunc(maps.Values(groups), func(a, b network.SecurityGroup) int { return cmp.Compare(a.ID, b.ID) })
	into.SecurityGroups = l.groups
	return l.groupsErr
}

// groupsInScope returns the VPC of each security group that is named or is in one of the VPCs.
func (l *listing) groupsInScope() map[string]string {
	vpcOf := map[string]string{}
	for _, g := range l.groups {
		if slices.Contains(l.vpcs, g.VPC) || slices.Contains(l.groupsOf, g.VPC) || slices.Contains(l.deleted, g.ID) {
			vpcOf[g.ID] = g.VPC
		}
	}
	return vpcOf
}

// rules lists those that block a security group in scope. Neither a group's own rule does, nor one in a peer VPC.
func (l *listing) rules(ctx context.Context, into *network.Inventory) error {
	if l.groupsErr != nil {
		return l.groupsErr
	}
	inScope, vpcOf := l.groupsInScope(), map[string]string{}
	var holders []string
	for _, g := range l.groups {
		vpcOf[g.ID] = g.VPC
		if slices.ContainsFunc(g.References, func(id string) bool { return inScope[id] == g.VPC }) {
			holders = append(holders, g.ID)
		}
	}
	err := cloud.Filtered(ctx, "group-id", holders, func(f []types.Filter) *ec2.DescribeSecurityGroupRulesPaginator {
		return ec2.NewDescribeSecurityGroupRulesPaginator(l.ec2, &ec2.DescribeSecurityGroupRulesInput{Filters: f, MaxResults: largestPage})
	}, func(page *ec2.DescribeSecurityGroupRulesOutput) {
		for _, r := range page.SecurityGroupRules {
			if r.ReferencedGroupInfo == nil {
				continue
			}
			holder, referenced := aws.ToString(r.GroupId), aws.ToString(r.ReferencedGroupInfo.GroupId)
			if holder != referenced && inScope[referenced] == vpcOf[holder] {
				into.Rules = append(into.Rules, network.Rule{
					ID: aws.ToString(r.SecurityGroupRuleId), GroupID: holder, ReferencedGroupID: referenced, Egress: aws.ToBool(r.IsEgress), Tags: cloud.EC2Tags(r.Tags),
				})
			}
		}
	})
	slices.SortFunc(into.Rules, func(a, b network.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return err
}

// associations lists the security groups in scope that serve another VPC, and the groups of other VPCs that serve one in scope.
func (l *listing) associations(ctx context.Context, into *network.Inventory) error {
	if l.groupsErr != nil {
		return l.groupsErr
	}
	seen := map[[2]string]bool{}
	list := func(filter string, values []string) error {
		return cloud.Filtered(ctx, filter, values, func(f []types.Filter) *ec2.DescribeSecurityGroupVpcAssociationsPaginator {
			return ec2.NewDescribeSecurityGroupVpcAssociationsPaginator(l.ec2, &ec2.DescribeSecurityGroupVpcAssociationsInput{Filters: f, MaxResults: largestPage})
		}, func(page *ec2.DescribeSecurityGroupVpcAssociationsOutput) {
			for _, a := range page.SecurityGroupVpcAssociations {
				if key := [2]string{aws.ToString(a.GroupId), aws.ToString(a.VpcId)}; !seen[key] {
					seen[key] = true
					addDependency(into, network.KindAssociation, a.GroupId, a.VpcId, string(a.State), nil)
				}
			}
		})
	}
	if err := list("group-id", slices.Sorted(maps.Keys(l.groupsInScope()))); err != nil {
		return err
	}
	return list("vpc-id", l.vpcs)
}
