package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

var (
	nodeID   = one(func(n *node) string { return n.id })
	nodeVPC  = one(func(n *node) string { return n.vpc })
	nodeOf   = one(func(n *node) string { return n.rule.Group })
	ownerID  = one(func(o *Owner) string { return o.ID })
	ownerVPC = one(func(o *Owner) string { return o.spec.VPC })
	ownerNow = one((*Owner).status)
)

var ec2Reads = map[string]operation{
	"ec2:DescribeNetworkInterfaces": {run: describeENIs},
	"ec2:DescribeVpcs": nodes(vpcNode, "vpcSet", "VpcId", "InvalidVpcID.NotFound", 1000, fields[*node]{"vpc-id": nodeID},
		func(_ *World, n *node) wire.Object {
			return wire.Object{"vpcId": n.id, "ownerId": n.account, "state": "available", "cidrBlock": "10.0.0.0/8", "isDefault": false}
		}),
	"ec2:DescribeSubnets": nodes(subnetNode, "subnetSet", "SubnetId", "InvalidSubnetID.NotFound", 1000, fields[*node]{"subnet-id": nodeID, "vpc-id": nodeVPC},
		func(_ *World, n *node) wire.Object {
			return wire.Object{"subnetId": n.id, "subnetArn": arn("ec2", "subnet/"+n.id), "vpcId": n.vpc, "ownerId": n.account, "state": "available", "availabilityZone": zone}
		}),
	"ec2:DescribeSecurityGroups": nodes(groupNode, "securityGroupInfo", "GroupId", "InvalidGroup.NotFound", 1000, fields[*node]{
		"group-id": nodeID, "vpc-id": nodeVPC, "group-name": one(func(n *node) string { return n.name }),
		"ip-permission.group-id": peers(false), "egress.ip-permission.group-id": peers(true),
	}, renderGroup),
	"ec2:DescribeSecurityGroupRules": nodes(ruleNode, "securityGroupRuleSet", "SecurityGroupRuleId", "InvalidSecurityGroupRuleId.NotFound", 1000,
		fields[*node]{"group-id": nodeOf, "security-group-rule-id": nodeID}, renderRule),
	"ec2:DescribeSecurityGroupVpcAssociations": nodes(associationNode, "securityGroupVpcAssociationSet", "", "", 1000, fields[*node]{"group-id": nodeOf, "vpc-id": nodeVPC},
		func(_ *World, n *node) wire.Object {
			return wire.Object{"groupId": n.rule.Group, "vpcId": n.vpc, "vpcOwnerId": Account, "groupOwnerId": Account, "state": "associated"}
		}),
	"ec2:DescribeInternetGateways": nodes(nodeKind(InternetGateway), "internetGatewaySet", "InternetGatewayId", "InvalidInternetGatewayID.NotFound", 1000,
		fields[*node]{"attachment.vpc-id": nodeVPC, "internet-gateway-id": nodeID}, gateway("internetGatewayId", "attachmentSet", "available")),
	"ec2:DescribeEgressOnlyInternetGateways": nodes(nodeKind(EgressOnlyGateway), "egressOnlyInternetGatewaySet", "EgressOnlyInternetGatewayId", "InvalidGatewayID.NotFound", 255,
		nil, gateway("egressOnlyInternetGatewayId", "attachmentSet", "attached")),
	"ec2:DescribeVpnGateways": nodes(nodeKind(VPNGateway), "vpnGatewaySet", "VpnGatewayId", "InvalidVpnGatewayID.NotFound", 0, fields[*node]{
		"attachment.vpc-id": nodeVPC, "attachment.state": one(func(n *node) string { return choose(n.vpc != "", "attached", "") }),
	}, gateway("vpnGatewayId", "attachments", "attached")),
	"ec2:DescribeRouteTables": nodes(nodeKind(RouteTable), "routeTableSet", "RouteTableId", "InvalidRouteTableID.NotFound", 100, fields[*node]{"vpc-id": nodeVPC, "route-table-id": nodeID},
		func(_ *World, n *node) wire.Object {
			main := []wire.Object{{"main": true, "routeTableId": n.id}}
			return wire.Object{"routeTableId": n.id, "vpcId": n.vpc, "ownerId": n.account, "associationSet": choose(n.isDefault, main, nil)}
		}),
	"ec2:DescribeNetworkAcls": nodes(nodeKind(NetworkACL), "networkAclSet", "NetworkAclId", "InvalidNetworkAclID.NotFound", 1000, fields[*node]{"vpc-id": nodeVPC, "network-acl-id": nodeID},
		func(_ *World, n *node) wire.Object {
			return wire.Object{"networkAclId": n.id, "vpcId": n.vpc, "ownerId": n.account, "default": n.isDefault}
		}),
	"ec2:DescribeCarrierGateways": nodes(nodeKind(CarrierGateway), "carrierGatewaySet", "CarrierGatewayId", "InvalidCarrierGatewayID.NotFound", 1000, fields[*node]{"vpc-id": nodeVPC},
		func(_ *World, n *node) wire.Object {
			return wire.Object{"carrierGatewayId": n.id, "vpcId": n.vpc, "state": "available"}
		}),
	"ec2:DescribeVpcPeeringConnections": nodes(nodeKind(PeeringConnection), "vpcPeeringConnectionSet", "VpcPeeringConnectionId", "InvalidVpcPeeringConnectionID.NotFound", 1000, nil,
		func(_ *World, n *node) wire.Object {
			return wire.Object{
				"vpcPeeringConnectionId": n.id, "status": wire.Object{"code": choose(n.pending, "pending-acceptance", "active")},
				"accepterVpcInfo":  wire.Object{"vpcId": n.vpc, "ownerId": Account},
				"requesterVpcInfo": wire.Object{"vpcId": "vpc-0123456789abcdef0", "ownerId": OtherAccount},
			}
		}),
	"ec2:DescribeInstances": owners(Instance, "reservationSet", "InstanceId", "InvalidInstanceID.NotFound",
		fields[*Owner]{"instance-id": ownerID, "vpc-id": ownerVPC, "instance-state-name": ownerNow}, renderInstance),
	"ec2:DescribeNatGateways": owners(NAT, "natGatewaySet", "NatGatewayId", "NatGatewayNotFound",
		fields[*Owner]{"nat-gateway-id": ownerID, "vpc-id": ownerVPC, "state": ownerNow}, func(o *Owner) wire.Object {
			addresses := each(o.enis, func(e *eni) wire.Object {
				return wire.Object{"networkInterfaceId": e.ID, "allocationId": e.AllocationID}
			})
			return wire.Object{
				"natGatewayId": o.ID, "state": o.status(), "vpcId": o.spec.VPC, "subnetId": first(o.spec.Subnets), "natGatewayAddressSet": addresses,
				"availabilityMode": choose(o.regional(), "regional", "zonal"), "routeTableId": o.RouteTable,
			}
		}),
	"ec2:DescribeVpcEndpoints": owners(Endpoint, "vpcEndpointSet", "VpcEndpointId", "InvalidVpcEndpointId.NotFound", fields[*Owner]{
		"vpc-endpoint-id": ownerID, "vpc-id": ownerVPC, "vpc-endpoint-state": ownerNow, "service-name": one((*Owner).service),
	}, func(o *Owner) wire.Object {
		return wire.Object{
			"vpcEndpointId": o.ID, "state": choose(o.spec.Failed && o.state == Alive, "failed", o.status()), "vpcId": o.spec.VPC, "ownerId": Account, "serviceName": o.service(), "requesterManaged": o.spec.RequesterManaged,
			"vpcEndpointType": choose(len(o.spec.Subnets) > 0, "Interface", "Gateway"), "subnetIdSet": o.spec.Subnets, "networkInterfaceIdSet": o.liveENIs(),
			"groupSet": o.w.groupSet(choose(len(o.spec.Subnets) > 0, o.eniGroups(), nil)),
		}
	}),
	"ec2:DescribeTransitGatewayVpcAttachments": owners(TransitGateway, "transitGatewayVpcAttachments", "TransitGatewayAttachmentIds", "InvalidTransitGatewayAttachmentID.NotFound",
		fields[*Owner]{"transit-gateway-attachment-id": ownerID, "vpc-id": ownerVPC, "state": ownerNow}, func(o *Owner) wire.Object {
			return wire.Object{
				"transitGatewayAttachmentId": o.ID, "transitGatewayId": "tgw-0123456789abcdef0", "state": o.status(),
				"vpcId": o.spec.VPC, "vpcOwnerId": Account, "subnetIds": o.spec.Subnets,
			}
		}),
}

func first(list []string) string { return cmp.Or(list...) }

func nodes(kind nodeKind, set, idParam, notFound string, maxPage int, f fields[*node], render func(*World, *node) wire.Object) operation {
	return operation{run: func(w *World, c *call) (wire.Object, *wire.Error) {
		all := w.nodeList[kind]
		return listing[*node]{
			set, idParam, notFound, maxPage, func(n *node) string { return n.id }, func(n *node) Tags { return n.tags },
			f, func(n *node) wire.Object { return render(w, n) },
		}.describe(w, c, len(all), func(i int) (*node, bool) { return all[i], !all[i].gone })
	}}
}

func owners(of Kind, set, idParam, notFound string, f fields[*Owner], render func(*Owner) wire.Object) operation {
	return operation{run: func(w *World, c *call) (wire.Object, *wire.Error) {
		return listing[*Owner]{
			set, idParam, notFound, 1000, func(o *Owner) string { return o.ID }, func(o *Owner) Tags { return o.spec.Tags }, f, render,
		}.describe(w, c, len(w.ownerList), func(i int) (*Owner, bool) {
			o := w.ownerList[i]
			// EC2 goes on listing some things for about an hour after their deletion.
			listed := o.Kind == of && o.disclosed() && (o.state != Gone || o.status() != "" && time.Since(o.since) < time.Hour)
			listed = listed && (of != TransitGateway || w.set.CloudWANListed || o.spec.Service == "")
			return o, listed && (of != Instance || !o.spec.Hidden || c.seesHidden(idParam))
		})
	}}
}

func (c *call) seesHidden(idParam string) bool {
	return c.form.Get("IncludeManagedResources") == "true" || c.form.Has(idParam+".1")
}

func (o *Owner) service() string { return cmp.Or(o.spec.Service, "com.amazonaws."+Region+".s3") }

func (o *Owner) liveENIs() []string {
	return each(where(o.enis, func(e *eni) bool { return !e.gone }), func(e *eni) string { return e.ID })
}

func (w *World) groupSet(ids []string) []wire.Object {
	return each(ids, func(id string) wire.Object { return wire.Object{"groupId": id, "groupName": w.nodes[id].name} })
}

func renderInstance(o *Owner) wire.Object {
	code := map[State]int{Alive: 16, Deleting: 32, Gone: 48}[o.reported()]
	instance := wire.Object{"instanceId": o.ID, "instanceState": wire.Object{"code": code, "name": o.status()}, "tagSet": tagList(o.spec.Tags, "key", "value")}
	if o.spec.Hidden {
		instance["operator"] = wire.Object{"managed": true, "principal": "eks.amazonaws.com"}
	}
	if o.state != Gone {
		instance["vpcId"], instance["subnetId"], instance["groupSet"] = o.spec.VPC, first(o.spec.Subnets), o.w.groupSet(o.eniGroups())
	}
	return wire.Object{"reservationId": "r" + o.ID[1:], "ownerId": Account, "instancesSet": []wire.Object{instance}}
}

func gateway(idName, setName, state string) func(*World, *node) wire.Object {
	return func(_ *World, n *node) wire.Object {
		return wire.Object{idName: n.id, "state": "available", setName: choose(n.vpc != "", []wire.Object{{"vpcId": n.vpc, "state": state}}, nil)}
	}
}

func (n *node) liveRules(egress bool) []*node {
	return where(n.rules, func(r *node) bool { return !r.gone && r.rule.Egress == egress })
}

func peers(egress bool) func(*node) []string {
	return func(n *node) []string { return each(n.liveRules(egress), func(r *node) string { return r.rule.Peer }) }
}

func renderGroup(w *World, n *node) wire.Object {
	permission := func(r *node) wire.Object {
		o := wire.Object{"ipProtocol": "-1"}
		if r.rule.Port != 0 {
			o = wire.Object{"ipProtocol": "tcp", "fromPort": r.rule.Port, "toPort": r.rule.Port}
		}
		if peer := w.nodes[r.rule.Peer]; peer != nil {
			o["groups"] = []wire.Object{{"groupId": peer.id, "userId": peer.account, "description": r.rule.Description, "vpcId": choose(peer.vpc != n.vpc, peer.vpc, "")}}
		} else {
			o["ipRanges"] = []wire.Object{{"cidrIp": r.rule.CIDR, "description": r.rule.Description}}
		}
		return o
	}
	return wire.Object{
		"groupId": n.id, "groupName": n.name, "groupDescription": n.description, "vpcId": n.vpc, "ownerId": n.account,
		"securityGroupArn": arn("ec2", "security-group/"+n.id),
		"ipPermissions":    each(n.liveRules(false), permission), "ipPermissionsEgress": each(n.liveRules(true), permission),
	}
}

func renderRule(w *World, n *node) wire.Object {
	port := cmp.Or(n.rule.Port, -1)
	o := wire.Object{
		"securityGroupRuleId": n.id, "groupId": n.rule.Group, "groupOwnerId": n.account, "isEgress": n.rule.Egress,
		"ipProtocol": choose(port < 0, "-1", "tcp"), "fromPort": port, "toPort": port, "cidrIpv4": n.rule.CIDR, "description": n.rule.Description,
	}
	if peer := w.nodes[n.rule.Peer]; peer != nil {
		o["referencedGroupInfo"] = wire.Object{"groupId": peer.id, "userId": peer.account, "vpcId": choose(peer.vpc != n.vpc, peer.vpc, "")}
	}
	return o
}

var eniFields = fields[*ENI]{
	"group-id":                     func(e *ENI) []string { return e.Groups },
	"network-interface-id":         one(func(e *ENI) string { return e.ID }),
	"vpc-id":                       one(func(e *ENI) string { return e.VPC }),
	"subnet-id":                    one(func(e *ENI) string { return e.Subnet }),
	"status":                       one(func(e *ENI) string { return e.Status }),
	"description":                  one(func(e *ENI) string { return e.Description }),
	"interface-type":               one(func(e *ENI) string { return e.Type }),
	"requester-id":                 one(func(e *ENI) string { return e.RequesterID }),
	"requester-managed":            one(func(e *ENI) string { return strconv.FormatBool(e.RequesterManaged) }),
	"owner-id":                     one(func(e *ENI) string { return e.Account }),
	"attachment.attachment-id":     one(func(e *ENI) string { return e.AttachmentID }),
	"attachment.instance-id":       one(func(e *ENI) string { return e.Instance }),
	"attachment.instance-owner-id": one(func(e *ENI) string { return e.AttachOwner }),
}

func describeENIs(w *World, c *call) (wire.Object, *wire.Error) {
	then, hidden := time.Now().Add(-w.set.StaleReads), c.seesHidden("NetworkInterfaceId")
	return listing[*ENI]{
		"networkInterfaceSet", "NetworkInterfaceId", w.set.NotFoundCode, 1000,
		func(e *ENI) string { return e.ID }, func(e *ENI) Tags { return e.Tags }, eniFields, w.renderENI,
	}.describe(w, c, len(w.eniList), func(i int) (*ENI, bool) {
		e := w.eniList[i].asOf(then)
		return e, e != nil && (hidden || !e.Hidden)
	})
}

func (w *World) renderENI(e *ENI) wire.Object {
	actual := w.enis[e.ID]
	if e == &actual.ENI {
		actual.raced = false // The caller has now seen the truth.
	}
	o := wire.Object{
		"networkInterfaceId": e.ID, "subnetId": e.Subnet, "vpcId": e.VPC, "availabilityZone": zone, "availabilityZoneId": "use1-az1", "ownerId": e.Account,
		"description": choose[any](e.Description == "", wire.Empty, e.Description), "interfaceType": e.Type, "status": e.Status,
		"requesterId": e.RequesterID, "requesterManaged": e.RequesterManaged, "sourceDestCheck": true, "groupSet": w.groupSet(e.Groups),
		"operator": wire.Object{"managed": e.Operator != "", "principal": e.Operator, "hiddenByDefault": e.Hidden},
	}
	if e.AttachmentID != "" {
		o["attachment"] = wire.Object{
			"attachmentId": e.AttachmentID, "instanceId": e.Instance, "instanceOwnerId": e.AttachOwner, "deviceIndex": choose(e.Primary, 0, 1),
			"status": choose(e.Status == detaching, detaching, "attached"), "deleteOnTermination": actual.deleteOnTermination(), "networkCardIndex": 0,
		}
	}
	if e.ElasticIP {
		o["association"] = wire.Object{
			"allocationId": e.AllocationID, "associationId": "eipassoc" + e.AllocationID[len(addressNode):],
			"publicIp": w.nodes[e.AllocationID].name, "ipOwnerId": e.Account,
		}
	} else if e.PublicIP {
		o["association"] = wire.Object{"publicIp": fmt.Sprintf("198.51.100.%d", actual.index%254+1), "ipOwnerId": choose(e.RequesterID == "amazon-elb", "amazon-elb", "amazon")}
	}
	actual.renderAddresses(o)
	return o
}

func (e *eni) deleteOnTermination() bool {
	o := e.holder()
	if o == nil || o.Kind != Instance || slices.Contains(o.borrowed, e) {
		return false
	}
	return choose(e.Primary, !o.spec.KeepPrimary, o.spec.Life.Then == Vanish)
}
