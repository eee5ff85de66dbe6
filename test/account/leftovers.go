package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
)

// This file makes what no template lists: ENIs, security groups and rules.

const (
	keepTag = "enisweep:keep"
	// orphanDescription is what the VPC CNI gives the ENIs of a node, here one that never existed.
	orphanDescription = "aws-K8S-i-0e215eeb7e5700001"
	// strayPrefix starts the name of each security group that is in no stack.
	strayPrefix = "stray-"
	// consistentWithin is how long EC2's listings may take to show a write.
	consistentWithin = time.Minute
)

// justCreated retries a call that names a security group which EC2 may not know of yet.
func justCreated(o *ec2.Options) {
	o.Retryer = retry.AddWithErrorCodes(o.Retryer, "InvalidGroup.NotFound", "InvalidSecurityGroupID.NotFound")
}

func (s *suite) tagged(kind types.ResourceType, moreKeys ...string) []types.TagSpecification {
	tags := []types.Tag{{Key: new(runTag), Value: &s.id}}
	for _, key := range moreKeys {
		tags = append(tags, types.Tag{Key: &key, Value: new("true")})
	}
	return []types.TagSpecification{{ResourceType: kind, Tags: tags}}
}

func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

// eni describes an ENI to leave. Without a subnet it is in the shared network's.
type eni struct {
	subnet, group, description string
	tagKeys                    []string
}

// leaveENI returns once EC2 lists the ENI.
func (s *suite) leaveENI(ctx context.Context, e eni) (string, error) {
	created, err := s.ec2.CreateNetworkInterface(ctx, &ec2.CreateNetworkInterfaceInput{
		SubnetId: new(cmp.Or(e.subnet, s.network.outputs["Subnet"])), Groups: []string{e.group}, Description: new(cmp.Or(e.description, "enisweep test")),
		TagSpecifications: s.tagged(types.ResourceTypeNetworkInterface, e.tagKeys...),
	}, justCreated)
	if err != nil {
		return "", err
	}
	id := aws.ToString(created.NetworkInterface.NetworkInterfaceId)
	return id, await(ctx, consistentWithin, id+" to be listed", func() (bool, error) { return s.exists(ctx, id) })
}

// canLeaveOrphans gives errNotRun unless an ENI with orphanDescription will count as an orphan.
func (s *suite) canLeaveOrphans() error {
	if strings.Contains(s.caller, ":user/") {
		return fmt.Errorf("%w: enisweep never takes an IAM user's ENI for an orphan, so this needs the credentials of a role", errNotRun)
	}
	return nil
}

func (s *suite) removeKeepTag(ctx context.Context, id string) error {
	_, err := s.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: []types.Tag{{Key: new(keepTag)}}})
	return err
}

func (s *suite) leaveGroup(ctx context.Context, vpc string) (string, error) {
	created, err := s.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		VpcId: &vpc, GroupName: new(strayPrefix + rand.Text()), Description: new("enisweep test"), TagSpecifications: s.tagged(types.ResourceTypeSecurityGroup),
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(created.GroupId), nil
}

// leaveRule adds a rule to the group that references the peer.
func (s *suite) leaveRule(ctx context.Context, group, peer string) error {
	_, err := s.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: &group, TagSpecifications: s.tagged(types.ResourceTypeSecurityGroupRule),
		IpPermissions: []types.IpPermission{{
			IpProtocol: new("tcp"), FromPort: aws.Int32(443), ToPort: aws.Int32(443), UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: &peer}},
		}},
	}, justCreated)
	return err
}

// leaveReference makes a security group in the VPC with a rule that references the peer.
func (s *suite) leaveReference(ctx context.Context, vpc, peer string) (string, error) {
	group, err := s.leaveGroup(ctx, vpc)
	if err != nil {
		return "", err
	}
	return group, s.leaveRule(ctx, group, peer)
}

func (s *suite) enis(ctx context.Context, filters []types.Filter) ([]types.NetworkInterface, error) {
	pages := ec2.NewDescribeNetworkInterfacesPaginator(s.ec2, &ec2.DescribeNetworkInterfacesInput{Filters: filters})
	return cloud.Collect(ctx, pages, func(page *ec2.DescribeNetworkInterfacesOutput) []types.NetworkInterface {
		return page.NetworkInterfaces
	})
}

func (s *suite) groups(ctx context.Context, filters []types.Filter) ([]types.SecurityGroup, error) {
	pages := ec2.NewDescribeSecurityGroupsPaginator(s.ec2, &ec2.DescribeSecurityGroupsInput{Filters: filters})
	return cloud.Collect(ctx, pages, func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
}

func (s *suite) subnets(ctx context.Context, filters []types.Filter) ([]types.Subnet, error) {
	pages := ec2.NewDescribeSubnetsPaginator(s.ec2, &ec2.DescribeSubnetsInput{Filters: filters})
	return cloud.Collect(ctx, pages, func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
}

// exists takes the id of an ENI, a security group or a subnet.
func (s *suite) exists(ctx context.Context, id string) (bool, error) {
	if strings.HasPrefix(id, "subnet-") {
		found, err := s.subnets(ctx, filter("subnet-id", id))
		return len(found) > 0, err
	}
	if strings.HasPrefix(id, "sg-") {
		found, err := s.groups(ctx, filter("group-id", id))
		return len(found) > 0, err
	}
	found, err := s.enis(ctx, filter("network-interface-id", id))
	return len(found) > 0, err
}

func (s *suite) expectKept(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if exists, err := s.exists(ctx, id); err != nil {
			return err
		} else if !exists {
			return fmt.Errorf("%s was deleted, and should have been left", id)
		}
	}
	return nil
}

func (s *suite) expectGone(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if err := await(ctx, consistentWithin, id+" to be deleted", func() (bool, error) {
			exists, err := s.exists(ctx, id)
			return !exists, err
		}); err != nil {
			return err
		}
	}
	return nil
}

func hasStackTag(tags []types.Tag) bool {
	return slices.ContainsFunc(tags, func(tag types.Tag) bool { return aws.ToString(tag.Key) == "aws:cloudformation:stack-id" })
}

func groupInUse(err error) bool {
	return cloud.Is(err, "DependencyViolation", "InvalidGroup.InUse")
}
