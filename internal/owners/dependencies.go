package owners

import "github.com/enisweep/enisweep/internal/network"

// Dependency is a row for something that blocks a VPC, is no ENI, and is never removed by enisweep.
// Package observe has a listing for each; that of peering connections gives the requests too.
type Dependency struct {
	Kind    network.Kind
	Name    string
	Actions []string // of IAM, for its listing
	// SomeRegions says that a Region may lack the feature, and then refuses the listing as unsupported.
	SomeRegions bool
	// Disputed says that it may not block at all. It holds back every write but the removal of an orphan, and is otherwise only named.
	Disputed bool
	// Part says that whoever names the VPC means this too, and deletes it with the VPC.
	Part bool
	Fix  Fix // {id} is its own id, and {vpc} that of the VPC
}

// Dependencies lists them.
var Dependencies = []Dependency{{
	Kind: network.KindSubnet, Name: "a subnet", Actions: list("ec2:DescribeSubnets"),
	Part: true, Fix: ifUnneeded("delete it", "ec2 delete-subnet --subnet-id {id}"),
}, {
	Kind: network.KindEndpoint, Name: "a VPC endpoint", Actions: list("ec2:DescribeVpcEndpoints"),
	Fix: ifUnneeded("delete it", "ec2 delete-vpc-endpoints --vpc-endpoint-ids {id}"),
}, {
	Kind: network.KindRouteTable, Name: "a route table", Actions: list("ec2:DescribeRouteTables", "ec2:DescribeNatGateways"),
	Part: true, Fix: ifUnneeded("delete it", "ec2 delete-route-table --route-table-id {id}"),
}, {
	Kind: network.KindACL, Name: "a network ACL", Actions: list("ec2:DescribeNetworkAcls"),
	Part: true, Fix: ifUnneeded("delete it", "ec2 delete-network-acl --network-acl-id {id}"),
}, {
	Kind: network.KindEgressOnlyGW, Name: "an egress-only internet gateway", Actions: list("ec2:DescribeEgressOnlyInternetGateways"),
	Part: true, Fix: ifUnneeded("delete it", "ec2 delete-egress-only-internet-gateway --egress-only-internet-gateway-id {id}"),
}, {
	Kind: network.KindInternetGW, Name: "an attached internet gateway", Actions: list("ec2:DescribeInternetGateways"),
	Part: true, Fix: ifUnneeded("detach it", "ec2 detach-internet-gateway --internet-gateway-id {id} --vpc-id {vpc}"),
}, {
	Kind: network.KindVPNGW, Name: "an attached VPN gateway", Actions: list("ec2:DescribeVpnGateways"),
	Part: true, Fix: ifUnneeded("detach it", "ec2 detach-vpn-gateway --vpn-gateway-id {id} --vpc-id {vpc}"),
}, {
	Kind: network.KindAssociation, Name: "a security group's VPC association", Actions: list("ec2:DescribeSecurityGroupVpcAssociations"),
	Fix: ifUnneeded("end it", "ec2 disassociate-security-group-vpc --group-id {id} --vpc-id {vpc}"),
}, {
	Kind: network.KindCarrierGW, Name: "a carrier gateway", Actions: list("ec2:DescribeCarrierGateways"), SomeRegions: true,
	Part: true, Fix: ifUnneeded("delete it", "ec2 delete-carrier-gateway --carrier-gateway-id {id}"),
}, {
	Kind: network.KindPeering, Name: "a VPC peering connection", Actions: list("ec2:DescribeVpcPeeringConnections"), Disputed: true,
	Fix: ifUnneeded("delete it", "ec2 delete-vpc-peering-connection --vpc-peering-connection-id {id}"),
}, {
	// Unlike a connection, this is documented to block the VPC that it was sent to.
	Kind: network.KindPeeringRequest, Name: "another account's request for a VPC peering connection", Actions: list("ec2:DescribeVpcPeeringConnections"),
	Fix: ifUnneeded("reject it", "ec2 reject-vpc-peering-connection --vpc-peering-connection-id {id}"),
}}

// DependencyOf returns the row for a kind, or the zero value.
func DependencyOf(kind network.Kind) Dependency {
	for _, d := range Dependencies {
		if d.Kind == kind {
			return d
		}
	}
	return Dependency{}
}
