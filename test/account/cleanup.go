package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
)

const (
	providerSuffix = "-provider"
	networkSuffix  = "-network"

	// cleanUpLimit allows for a stack that is still being created, and then for Lambda to release its ENIs.
	cleanUpLimit = 2 * time.Hour
	// maxFailedRounds ends a clean-up that cannot go on, as with expired credentials.
	maxFailedRounds = 10
)

// cleanUp removes all that has the run's tag. It goes by listings and not by a record of what was made, so it also finds
// what a call with a lost reply made, and what a run that was killed has left. It does not rely on enisweep, which may be what failed.
func (s *suite) cleanUp(ctx context.Context) error {
	s.progress("removing what was made")
	deadline, failedRounds := time.Now().Add(cleanUpLimit), 0
	for {
		// A leftover that cannot be deleted now, as one that is still in use, must not end the deletion of the stacks.
		leftoversErr := s.deleteLeftovers(ctx)
		left, err := s.deleteStacks(ctx)
		if left == 0 && err == nil {
			s.progress("nothing is left")
			return nil
		}
		if failedRounds++; err == nil {
			failedRounds, err = 0, fmt.Errorf("%d stacks are not deleted", left)
		}
		if failedRounds == maxFailedRounds || time.Now().After(deadline) || sleep(ctx, 10*time.Second) != nil {
			why := s.mask(errors.Join(err, leftoversErr).Error())
			return fmt.Errorf("could not remove all that has the tag %s=%s; to try again, add CLEAN=%s to the command. %s", runTag, s.id, s.id, why)
		}
	}
}

// deleteStacks starts each deletion that can start now, and returns how many root stacks are left. After the last it deletes the bucket.
func (s *suite) deleteStacks(ctx context.Context) (int, error) {
	roots, nested, err := s.listStacks(ctx)
	if err != nil {
		return 0, err
	}
	if len(roots) == 0 {
		return 0, s.deleteBucket(ctx)
	}
	var errs []error
	first := deletionOrder(slices.MinFunc(roots, func(a, b cfn.Stack) int { return deletionOrder(a) - deletionOrder(b) }))
	for _, root := range roots {
		if deletionOrder(root) == first {
			errs = append(errs, s.deleteTree(ctx, root, nested[aws.ToString(root.StackId)]))
		}
	}
	return len(roots), errors.Join(errs...)
}

// deletionOrder puts the stacks with sweepers before their providers, and the shared network last.
func deletionOrder(st cfn.Stack) int {
	return slices.IndexFunc([]string{providerSuffix, networkSuffix}, func(suffix string) bool { return strings.HasSuffix(aws.ToString(st.StackName), suffix) })
}

// listStacks returns the run's root stacks, and all nested stacks by the id of their root.
func (s *suite) listStacks(ctx context.Context) (roots []cfn.Stack, nested map[string][]cfn.Stack, err error) {
	nested = map[string][]cfn.Stack{}
	err = cloud.Pages(ctx, cloudformation.NewDescribeStacksPaginator(s.cloudFormation, nil), func(page *cloudformation.DescribeStacksOutput) {
		for _, st := range page.Stacks {
			tagged := slices.ContainsFunc(st.Tags, func(tag cfn.Tag) bool { return aws.ToString(tag.Key) == runTag && aws.ToString(tag.Value) == s.id })
			if st.RootId != nil {
				nested[*st.RootId] = append(nested[*st.RootId], st)
			} else if tagged && strings.HasPrefix(aws.ToString(st.StackName), s.name()) {
				roots = append(roots, st)
			}
		}
	})
	return roots, nested, err
}

// deleteTree starts to delete a root stack that is at rest. A sweeper that has failed is retained, because its function
// may be gone. Only its own stack can retain it, so a nested stack that has failed is deleted first.
func (s *suite) deleteTree(ctx context.Context, root cfn.Stack, nested []cfn.Stack) error {
	next := root
	for _, st := range append(nested, root) {
		if inProgress(st.StackStatus) {
			return nil
		}
		if st.RootId != nil && st.StackStatus == cfn.StackStatusDeleteFailed {
			next = st
		}
	}
	input := &cloudformation.DeleteStackInput{StackName: next.StackId}
	if next.StackStatus == cfn.StackStatusDeleteFailed {
		out, err := s.cloudFormation.DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{StackName: next.StackId})
		if err != nil {
			return err
		}
		for _, r := range out.StackResources {
			if r.ResourceStatus == cfn.ResourceStatusDeleteFailed && strings.HasPrefix(aws.ToString(r.ResourceType), "Custom::") {
				input.RetainResources = append(input.RetainResources, aws.ToString(r.LogicalResourceId))
			}
		}
	}
	_, err := s.cloudFormation.DeleteStack(ctx, input)
	return err
}

// deleteLeftovers deletes the unattached ENIs, the security groups and the subnets that are in the run's VPCs and in no stack.
func (s *suite) deleteLeftovers(ctx context.Context) error {
	var vpcs []string
	pages := ec2.NewDescribeVpcsPaginator(s.ec2, &ec2.DescribeVpcsInput{Filters: filter("tag:"+runTag, s.id)})
	err := cloud.Pages(ctx, pages, func(page *ec2.DescribeVpcsOutput) {
		for _, vpc := range page.Vpcs {
			vpcs = append(vpcs, aws.ToString(vpc.VpcId))
		}
	})
	// A filter with no values could match every VPC in the account.
	if err != nil || len(vpcs) == 0 {
		return err
	}
	enis, enisErr := s.enis(ctx, filter("vpc-id", vpcs...))
	groups, groupsErr := s.groups(ctx, filter("vpc-id", vpcs...))
	errs := []error{enisErr, groupsErr}
	for _, e := range enis {
		if e.Status == types.NetworkInterfaceStatusAvailable && !hasStackTag(e.TagSet) {
			_, err := s.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: e.NetworkInterfaceId})
			errs = append(errs, err)
		}
	}
	for _, g := range groups {
		if strings.HasPrefix(aws.ToString(g.GroupName), strayPrefix) {
			errs = append(errs, s.deleteGroup(ctx, aws.ToString(g.GroupId)))
		}
	}
	return errors.Join(append(errs, s.deleteRetained(ctx, vpcs))...)
}

// deleteGroup first revokes the group's ingress rules, so that no assumption about which rules block a group is relied on.
func (s *suite) deleteGroup(ctx context.Context, group string) error {
	var rules []string
	pages := ec2.NewDescribeSecurityGroupRulesPaginator(s.ec2, &ec2.DescribeSecurityGroupRulesInput{Filters: filter("group-id", group)})
	err := cloud.Pages(ctx, pages, func(page *ec2.DescribeSecurityGroupRulesOutput) {
		for _, rule := range page.SecurityGroupRules {
			if !aws.ToBool(rule.IsEgress) {
				rules = append(rules, aws.ToString(rule.SecurityGroupRuleId))
			}
		}
	})
	if err == nil && len(rules) > 0 {
		_, err = s.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, SecurityGroupRuleIds: rules})
	}
	if err == nil {
		_, err = s.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &group})
	}
	return err
}
