package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/enisweep/enisweep/internal/cloud"
)

// These scenarios deploy no enisweep: they try what CloudFormation does by itself.

// cloudFormationRetries deletes a stack whose resources are all blocked. Each type has its own handler in CloudFormation, so a security
// group, a subnet and a VPC are freed after 14 minutes. Another security group never is.
func cloudFormationRetries(ctx context.Context, t *trial) error {
	const freedAfter, patience = 14 * time.Minute, 20 * time.Minute
	st, err := t.deploy(ctx, "retries", parameters{"SharedVpc": t.network.outputs["Vpc"], "SubnetCidr": t.subnetCIDR()})
	if err != nil {
		return err
	}
	free, err := blockAll(ctx, t, st)
	if err != nil {
		return err
	}
	if err := t.startDeletion(ctx, st); err != nil {
		return err
	}
	var all events
	hasEvent := func(logicalID string, status cfn.ResourceStatus) func() (bool, error) {
		return func() (_ bool, err error) {
			all, err = t.events(ctx, st.id)
			return len(all.of(logicalID, status)) > 0, err
		}
	}
	if err := await(ctx, time.Minute, "the deletion to begin", hasEvent("Group", cfn.ResourceStatusDeleteInProgress)); err != nil {
		return err
	}
	if err := sleep(ctx, freedAfter); err != nil {
		return err
	}
	if err := free(); err != nil {
		return err
	}
	if _, err := within(ctx, patience-freedAfter, hasEvent(st.name, cfn.ResourceStatusDeleteFailed)); err != nil {
		return err
	}

	freed := []string{"Group", "Subnet", "Vpc"}
	deleted := slices.DeleteFunc(slices.Clone(freed), func(logicalID string) bool { return len(all.of(logicalID, cfn.ResourceStatusDeleteComplete)) == 0 })
	t.record(retriesLate, len(deleted) == len(freed), "of %v, which were freed after %v, it deleted %v", freed, freedAfter, deleted)
	began, failed := all.of("BlockedGroup", cfn.ResourceStatusDeleteInProgress), all.of("BlockedGroup", cfn.ResourceStatusDeleteFailed)
	if len(failed) == 0 {
		t.record(retriesFor15Minutes, false, "a security group was still being retried after %v", patience)
		return nil
	}
	retried := aws.ToTime(failed[0].Timestamp).Sub(aws.ToTime(began[0].Timestamp))
	t.record(retriesFor15Minutes, retried >= freedAfter, "a security group was DELETE_FAILED after %v", retried.Round(time.Second))
	return nil
}

// blockAll blocks each resource of retries.yaml, and returns what frees all but BlockedGroup.
// The ENIs are tagged to be kept, in case the account has a watch of its own.
func blockAll(ctx context.Context, t *trial, st stack) (free func() error, err error) {
	if _, err := t.leaveENI(ctx, eni{group: st.outputs["BlockedGroup"], tagKeys: []string{keepTag}}); err != nil {
		return nil, err
	}
	late, err := t.leaveENI(ctx, eni{subnet: st.outputs["Subnet"], group: st.outputs["Group"], tagKeys: []string{keepTag}})
	if err != nil {
		return nil, err
	}
	stray, err := t.leaveGroup(ctx, st.outputs["Vpc"])
	return func() error {
		_, err := t.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &late})
		return errors.Join(err, t.deleteGroup(ctx, stray))
	}, err
}

// stackOfENI asks CloudFormation about the shared network's own ENI, and about one of no stack.
func stackOfENI(ctx context.Context, t *trial) error {
	group, err := t.leaveGroup(ctx, t.network.outputs["Vpc"])
	if err != nil {
		return err
	}
	spare, err := t.leaveENI(ctx, eni{group: group})
	if err != nil {
		return err
	}
	declared := t.network.outputs["Interface"]
	answers := map[string]string{}
	for _, id := range []string{declared, spare} {
		out, err := t.cloudFormation.DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: &id})
		switch {
		case err != nil && (!cloud.Refused(err) || cloud.Denied(err)):
			return err
		case err != nil:
			answers[id] = cloud.Code(err)
		case len(out.StackResources) == 0:
			answers[id] = "no resources"
		default:
			answers[id] = aws.ToString(out.StackResources[0].StackName)
		}
	}
	t.record(findsENIs, answers[declared] == t.network.name && answers[spare] == "ValidationError",
		"the stack's ENI gave %s, and the other %s", answers[declared], answers[spare])

	enis, err := t.enis(ctx, filter("network-interface-id", declared))
	if err != nil {
		return err
	} else if len(enis) == 0 {
		return fmt.Errorf("EC2 does not list %s", declared)
	}
	tagged := hasStackTag(enis[0].TagSet)
	t.record(tagsENIs, tagged, "the ENI had that tag: %v", tagged)
	return nil
}
