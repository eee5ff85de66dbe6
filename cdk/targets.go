package cdk

import (
	"fmt"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
)

// named returns the targets that the props name. Those that the stack does not define are
// made up as resources with only a kind, an id and a path.
func (s *sweeper) named(inv *inventory) []*resource {
	var named []*resource
	add := func(kind string, id *string, c constructs.IConstruct) {
		r := inv.byToken[*id]
		if r == nil {
			r = &resource{kind: kind, id: *id, path: pathOf(c)}
			if kind == typeVPC {
				r.vpcID = r.id
			}
		}
		if !slices.ContainsFunc(named, func(o *resource) bool { return o.id == r.id }) {
			named = append(named, r)
		}
	}
	if vpc := s.props.Vpc; vpc != nil {
		add(typeVPC, vpc.VpcId(), vpc)
	}
	for _, subnet := range value(s.props.Subnets) {
		add(typeSubnet, subnet.SubnetId(), subnet)
	}
	groups := slices.Clone(value(s.props.SecurityGroups))
	for _, c := range value(s.props.Connectables) {
		groups = append(groups, *c.Connections().SecurityGroups()...)
	}
	for _, group := range groups {
		add(typeGroup, group.SecurityGroupId(), group)
	}
	return named
}

// targets returns the stack's own resources to sweep, and those from outside it.
func (s *sweeper) targets(inv *inventory) (own, outside []*resource) {
	named := s.named(inv)
	stackPath := pathOf(awscdk.Stack_Of(s))
	for _, r := range inv.resources {
		if r.id == "" || r.retained {
			continue
		}
		inNamedVPC := s.props.Vpc != nil && inv.sameVPC(r.vpcID, *s.props.Vpc.VpcId())
		if inNamedVPC || slices.Contains(named, r) || s.everything && within(r.stackPath, stackPath) {
			own = append(own, r)
		}
	}

	var skipped []string
	for _, r := range named {
		switch {
		case r.retained:
			skipped = append(skipped, r.path+" is retained, so it is not swept.")
		case r.cfn != nil:
		case value(s.props.AssumeDeleted):
			outside = append(outside, r)
		default:
			skipped = append(skipped, r.path+" is imported or belongs to another stack, so it is not swept. "+
				"Put a sweeper in the stack that owns it, or set AssumeDeleted to remove proven orphans from it.")
		}
	}
	if len(skipped) > 0 {
		warn(s, "skippedTarget", skipped...)
	}
	if len(own)+len(outside) == 0 {
		warn(s, "noTarget", fmt.Sprintf("%s has no VPC, subnet or security group to sweep, so nothing was added for it.", pathOf(s)))
	}
	return own, outside
}
