package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
)

// The listings of route tables and of egress-only gateways take no page as large as the others.
var smallPage = aws.Int32(100)

// addDependency notes something that blocks a VPC, unless its state says that it has ended.
func addDependency(into *network.Inventory, kind network.Kind, id, vpc *string, state string, tags []types.Tag) {
	x := network.VPCDependency{Kind: kind, ID: aws.ToString(id), VPC: aws.ToString(vpc), Tags: cloud.EC2Tags(tags)}
	switch strings.ToLower(state) {
	case "deleted", "detached", "disassociated", "association-failed", "rejected", "expired":
		return
	case "deleting", "detaching", "disassociating":
		x.Deleting = true
	}
	into.Dependencies = append(into.Dependencies, x)
}

func listSubnets(ctx context.Context, client *ec2.Client, filter string, values []string, visit func(types.Subnet)) error {
	return cloud.Filtered(ctx, filter, values, func(f []types.Filter) *ec2.DescribeSubnetsPaginator {
		return ec2.NewDescribeSubnetsPaginator(client, &ec2.DescribeSubnetsInput{Filters: f, MaxResults: largestPage})
	}, func(page *ec2.DescribeSubnetsOutput) {
		for _, s := range page.Subnets {
			visit(s)
		}
	})
}

func (l *listing) subnets(ctx context.Context, into *network.Inventory) error {
	return listSubnets(ctx, l.ec2, "vpc-id", l.vpcs, func(s types.Subnet) { addDependency(into, network.KindSubnet, s.SubnetId, s.VpcId, "", s.Tags) })
}

// endpoints lists those that have no ENI to be found by.
func (l *listing) endpoints(ctx context.Context, into *network.Inventory) error {
	return cloud.Endpoints(ctx, l.ec2, "vpc-id", l.vpcs, func(e types.VpcEndpoint) {
		if len(e.NetworkInterfaceIds) == 0 {
			addDependency(into, network.KindEndpoint, e.VpcEndpointId, e.VpcId, string(e.State), e.Tags)
		}
	})
}

func (l *listing) routeTables(ctx context.Context, into *network.Inventory) error {
	err := cloud.Filtered(ctx, "vpc-id", l.vpcs, func(f []types.Filter) *ec2.DescribeRouteTablesPaginator {
		return ec2.NewDescribeRouteTablesPaginator(l.ec2, &ec2.DescribeRouteTablesInput{Filters: f, MaxResults: smallPage})
	}, func(page *ec2.DescribeRouteTablesOutput) {
		for _, t := range page.RouteTables {
			if !slices.ContainsFunc(t.Associations, func(a types.RouteTableAssociation) bool { return aws.ToBool(a.Main) }) {
				addDependency(into, network.KindRouteTable, t.RouteTableId, t.VpcId, "", t.Tags)
			}
		}
	})
	tables := into.Dependencies
	if err != nil || !slices.ContainsFunc(tables, func(t network.VPCDependency) bool { return t.Tags.Stack() == "" }) {
		return err
	}
	// AWS creates a route table for a regional NAT gateway, and deletes it with the gateway.
	return cloud.NATGateways(ctx, l.ec2, "vpc-id", l.vpcs, func(g types.NatGateway) {
		for i := range tables {
			if tables[i].ID == aws.ToString(g.RouteTableId) {
				tables[i].NATGateway = aws.ToString(g.NatGatewayId)
				tables[i].Deleting = g.State == types.NatGatewayStateDeleting
			}
		}
	})
}

func (l *listing) networkACLs(ctx context.Context, into *network.Inventory) error {
	return cloud.Filtered(ctx, "vpc-id", l.vpcs, func(f []types.Filter) *ec2.DescribeNetworkAclsPaginator {
		return ec2.NewDescribeNetworkAclsPaginator(l.ec2, &ec2.DescribeNetworkAclsInput{Filters: f, MaxResults: cloud.PageSize})
	}, func(page *ec2.DescribeNetworkAclsOutput) {
		for _, acl := range page.NetworkAcls {
			if !aws.ToBool(acl.IsDefault) {
				addDependency(into, network.KindACL, acl.NetworkAclId, acl.VpcId, "", acl.Tags)
			}
		}
	})
}

func (l *listing) addGateway(into *network.Inventory, kind network.Kind, id, vpc *string, state types.AttachmentStatus, tags []types.Tag) {
	if slices.Contains(l.vpcs, aws.ToString(vpc)) {
		addDependency(into, kind, id, vpc, string(state), tags)
	}
}

func listInternetGateways(ctx context.Context, client *ec2.Client, filter string, values []string, visit func(types.InternetGateway)) error {
	return cloud.Filtered(ctx, filter, values, func(f []types.Filter) *ec2.DescribeInternetGatewaysPaginator {
		return ec2.NewDescribeInternetGatewaysPaginator(client, &ec2.DescribeInternetGatewaysInput{Filters: f, MaxResults: largestPage})
	}, func(page *ec2.DescribeInternetGatewaysOutput) {
		for _, g := range page.InternetGateways {
			visit(g)
		}
	})
}

func (l *listing) internetGateways(ctx context.Context, into *network.Inventory) error {
	return listInternetGateways(ctx, l.ec2, "attachment.vpc-id", l.vpcs, func(g types.InternetGateway) {
		for _, a := range g.Attachments {
			l.addGateway(into, network.KindInternetGW, g.InternetGatewayId, a.VpcId, a.State, g.Tags)
		}
	})
}

// egressOnlyGateways lists them all, because the call has no filter for a VPC.
func (l *listing) egressOnlyGateways(ctx context.Context, into *network.Inventory) error {
	if len(l.vpcs) == 0 {
		return nil
	}
	pages := ec2.NewDescribeEgressOnlyInternetGatewaysPaginator(l.ec2, &ec2.DescribeEgressOnlyInternetGatewaysInput{MaxResults: smallPage})
	return cloud.Pages(ctx, pages, func(page *ec2.DescribeEgressOnlyInternetGatewaysOutput) {
		for _, g := range page.EgressOnlyInternetGateways {
			for _, a := range g.Attachments {
				l.addGateway(into, network.KindEgressOnlyGW, g.EgressOnlyInternetGatewayId, a.VpcId, a.State, g.Tags)
			}
		}
	})
}

func (l *listing) vpnGateways(ctx context.Context, into *network.Inventory) error {
	for filters := range cloud.Filters("attachment.vpc-id", l.vpcs...) {
		out, err := l.ec2.DescribeVpnGateways(ctx, &ec2.DescribeVpnGatewaysInput{Filters: filters}) // has no pages
		if err != nil {
			return err
		}
		for _, g := range out.VpnGateways {
			for _, a := range g.VpcAttachments {
				l.addGateway(into, network.KindVPNGW, g.VpnGatewayId, a.VpcId, a.State, g.Tags)
			}
		}
	}
	return nil
}

func (l *listing) carrierGateways(ctx context.Context, into *network.Inventory) error {
	return cloud.Filtered(ctx, "vpc-id", l.vpcs, func(f []types.Filter) *ec2.DescribeCarrierGatewaysPaginator {
		return ec2.NewDescribeCarrierGatewaysPaginator(l.ec2, &ec2.DescribeCarrierGatewaysInput{Filters: f, MaxResults: largestPage})
	}, func(page *ec2.DescribeCarrierGatewaysOutput) {
		for _, g := range page.CarrierGateways {
			addDependency(into, network.KindCarrierGW, g.CarrierGatewayId, g.VpcId, string(g.State), g.Tags)
		}
	})
}

// peeringConnections lists them all, because no one filter matches a VPC on either side.
func (l *listing) peeringConnections(ctx context.Context, into *network.Inventory) error {
	if len(l.vpcs) == 0 {
		return nil
	}
	pages := ec2.NewDescribeVpcPeeringConnectionsPaginator(l.ec2, &ec2.DescribeVpcPeeringConnectionsInput{MaxResults: largestPage})
	return cloud.Pages(ctx, pages, func(page *ec2.DescribeVpcPeeringConnectionsOutput) {
		for _, c := range page.VpcPeeringConnections {
			sides := []*types.VpcPeeringConnectionVpcInfo{c.RequesterVpcInfo, c.AccepterVpcInfo}
			i := slices.IndexFunc(sides, func(side *types.VpcPeeringConnectionVpcInfo) bool {
				return side != nil && slices.Contains(l.vpcs, aws.ToString(side.VpcId))
			})
			if i < 0 || c.Status == nil || c.Status.Code == types.VpcPeeringConnectionStateReasonCodeFailed {
				continue
			}
			kind := network.KindPeering
			if sides[i] == c.AccepterVpcInfo && pendingFromAnotherAccount(c) {
				kind = network.KindPeeringRequest
			}
			addDependency(into, kind, c.VpcPeeringConnectionId, sides[i].VpcId, string(c.Status.Code), c.Tags)
		}
	})
}

func pendingFromAnotherAccount(c types.VpcPeeringConnection) bool {
	return c.Status.Code == types.VpcPeeringConnectionStateReasonCodePendingAcceptance &&
		c.RequesterVpcInfo != nil && aws.ToString(c.RequesterVpcInfo.OwnerId) != aws.ToString(c.AccepterVpcInfo.OwnerId)
}
