package decide

import (
	"strings"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// findDependency judges one of owners.Dependencies. None is ever removed.
func (d *decider) findDependency(x *network.VPCDependency) *Finding {
	f, ask := d.newFinding(x.ID, x.Kind, x.VPC), x.ID
	if x.Kind == network.KindAssociation {
		candidates := []string{x.ID, x.VPC}
		if g := d.groups[x.ID]; g != nil {
			candidates = append(candidates, g.VPC)
		}
		f, ask = d.newFinding(x.ID+"|"+x.VPC, x.Kind, candidates...), x.ID+"|"+x.VPC
	}
	resource := d.resourceFor(x)
	goesAnyway := d.Stack.Pending(resource) && !resource.Custom() || x.Kind == network.KindSubnet && d.depths[x.ID] == Full
	if f == nil || f.Depth < Full || goesAnyway {
		return nil
	}
	f.Dependency = x
	switch disputed := owners.DependencyOf(x.Kind).Disputed; {
	case disputed && x.Deleting:
		return nil
	case disputed:
		f.Code, f.Verdict = report.MayBlock, report.Leave
		d.disputed = append(d.disputed, f)
		return nil
	case x.Deleting:
		f.Ownership = &Ownership{Code: report.BeingDeleted}
	case x.NATGateway != "":
		f.Ownership = d.ownership(OfCreator, d.Stack.Listing(x.NATGateway), nil, x.NATGateway)
	default:
		f.Ownership = d.ownership(OfBlocker, resource, x.Tags, ask)
	}
	return d.conclude(f, f.Ownership.Code, nil)
}

// resourceFor returns the stack's resource whose deletion removes the dependency, or nil.
func (d *decider) resourceFor(x *network.VPCDependency) *stack.Resource {
	// What blocks the VPC is a gateway's attachment, which a stack can own without owning the gateway.
	const attachment = "AWS::EC2::VPCGatewayAttachment"
	var link *stack.Resource
	switch x.Kind {
	case network.KindAssociation:
		return d.link("AWS::EC2::SecurityGroupVpcAssociation", x.ID, x.VPC)
	case network.KindInternetGW:
		link = d.link(attachment, "IGW", x.VPC)
	case network.KindVPNGW:
		link = d.link(attachment, "VGW", x.VPC)
	}
	if link != nil {
		return link
	}
	return d.Stack.Listing(x.ID)
}

// link finds the stack's resource of that type that may tie something to the VPC. Its physical
// id is IGW|vpc-…, VGW|vpc-… or sg-…|vpc-…; in older stacks it is a name that says nothing.
func (d *decider) link(resourceType, what, vpc string) *stack.Resource {
	for _, r := range d.Stack.Resources() {
		matches := strings.Contains(r.Physical, what) && strings.Contains(r.Physical, vpc)
		if r.Type == resourceType && (matches || !strings.Contains(r.Physical, "|")) {
			return r
		}
	}
	return nil
}
