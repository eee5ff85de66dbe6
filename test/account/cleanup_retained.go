package main

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// retainedTag is given by a template to each security group and subnet that a scenario has CloudFormation retain.
// Its value is the id of their root stack. The clean-up thus need not assume that CloudFormation's own tags outlast the stack.
const retainedTag = "enisweep:test-retained-from"

// deleteRetained deletes the security groups and subnets that a deleted stack has retained in the VPCs.
// While their stack exists they are left to it.
func (s *suite) deleteRetained(ctx context.Context, vpcs []string) error {
	filters := slices.Concat(filter("vpc-id", vpcs...), filter("tag-key", retainedTag))
	groups, groupsErr := s.groups(ctx, filters)
	subnets, subnetsErr := s.subnets(ctx, filters)
	if err := errors.Join(groupsErr, subnetsErr); err != nil || len(groups)+len(subnets) == 0 {
		return err
	}
	roots, _, err := s.listStacks(ctx)
	if err != nil {
		return err
	}
	stackExists := func(tags []types.Tag) bool {
		return slices.ContainsFunc(roots, func(root cfn.Stack) bool { return tagValue(tags, retainedTag) == aws.ToString(root.StackId) })
	}
	var errs []error
	for _, g := range groups {
		if !stackExists(g.Tags) {
			errs = append(errs, s.deleteGroup(ctx, aws.ToString(g.GroupId)))
		}
	}
	for _, subnet := range subnets {
		if !stackExists(subnet.Tags) {
			_, err := s.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: subnet.SubnetId})
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func tagValue(tags []types.Tag, key string) string {
	for _, tag := range tags {
		if aws.ToString(tag.Key) == key {
			return aws.ToString(tag.Value)
		}
	}
	return ""
}
