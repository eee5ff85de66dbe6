package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/enisweep/enisweep/internal/cloud"
	enisweep "github.com/enisweep/enisweep/internal/stack"
)

// retainedResources are all those of retain.yaml but its sweeper.
var retainedResources = []string{"Group", "Subnet"}

// retainingRetry fails a deletion, and makes a second attempt that retains the security group and the subnet. They have an
// orphan, and an ENI of unknown origin that a first attempt would remove. The sweeper must remove only the orphan, and succeed.
func retainingRetry(ctx context.Context, t *trial) error {
	if err := t.canLeaveOrphans(); err != nil {
		return err
	}
	st, _, err := t.deploySwept(ctx, "retain", parameters{"SubnetCidr": t.subnetCIDR()})
	if err != nil {
		return err
	}
	subnet, group := st.outputs["Subnet"], st.outputs["Group"]
	spare, err := t.leaveENI(ctx, eni{subnet: subnet, group: group, tagKeys: []string{keepTag}})
	if err != nil {
		return err
	}
	// The first attempt says that it retains nothing, so that the scenario fails if the second inherits that token.
	if err := t.startDeletionWith(ctx, st, deletion{token: enisweep.RetryToken(st.id)}); err != nil {
		return err
	}
	if err := t.expect(ctx, st, cfn.StackStatusDeleteFailed); err != nil {
		return err
	}
	if err := t.removeKeepTag(ctx, spare); err != nil {
		return err
	}
	// The orphan comes only now, or the first attempt would have removed it.
	orphan, err := t.leaveENI(ctx, eni{subnet: subnet, group: group, description: orphanDescription})
	if err != nil {
		return err
	}

	if err := retryRetaining(ctx, t, st); err != nil {
		return err
	}
	if err := t.expectKept(ctx, subnet, group, spare); err != nil {
		return err
	}
	// A sweeper that can see that its targets are retained rightly leaves the orphan too.
	if t.findings[retainIsUnseen].holds {
		if err := t.expectRemoved(ctx, orphan); err != nil {
			return err
		}
	}
	return t.expectNoWriteExcept(ctx, orphan)
}

// retryRetaining makes the second attempt. That can end as DELETE_COMPLETE only if the sweeper answers SUCCESS.
func retryRetaining(ctx context.Context, t *trial, st stack) error {
	before, err := t.events(ctx, st.id)
	if err != nil {
		return err
	}
	err = t.startDeletionWith(ctx, st, deletion{retain: retainedResources})
	if cloud.Is(err, "ValidationError") {
		t.record(retainIsUnseen, false, "DeleteStack refused to retain %v: %s", retainedResources, verbatim(err))
	}
	if err != nil {
		return err
	}
	inResources, err := listedAsRetainedEarly(ctx, t, st)
	if err != nil {
		return err
	}
	if err := t.expect(ctx, st, cfn.StackStatusDeleteComplete); err != nil {
		return err
	}
	all, err := t.events(ctx, st.id)
	if err != nil {
		return err
	}
	attempt := all[len(before):]
	swept := slices.IndexFunc(attempt, func(e cfn.StackEvent) bool {
		return aws.ToString(e.LogicalResourceId) == "Sweeper" && e.ResourceStatus == cfn.ResourceStatusDeleteComplete
	})
	if swept < 0 {
		return fmt.Errorf("stack %s was deleted, and no event shows its sweeper as DELETE_COMPLETE", st.name)
	}
	inEvents := slices.ContainsFunc(attempt[:swept], func(e cfn.StackEvent) bool {
		return slices.Contains(retainedResources, aws.ToString(e.LogicalResourceId))
	})
	t.record(retainIsUnseen, !inResources && !inEvents,
		"before the sweeper was deleted, the stack's resources showed what was retained: %v; its events did: %v", inResources, inEvents)
	return nil
}

// listedAsRetainedEarly polls until the stack is at rest, and reports whether a resource was DELETE_SKIPPED before the sweeper
// was deleted. The sweeper waits 15 s before it removes an orphan whose owner is not found, so several polls fall into that time.
func listedAsRetainedEarly(ctx context.Context, t *trial, st stack) (early bool, err error) {
	err = await(ctx, stackLimit, "stack "+st.name, func() (bool, error) {
		// The stack has three resources, so one page has them all.
		out, err := t.cloudFormation.ListStackResources(ctx, &cloudformation.ListStackResourcesInput{StackName: &st.id})
		if err != nil {
			return false, err
		}
		skipped, swept := false, false
		for _, r := range out.StackResourceSummaries {
			skipped = skipped || r.ResourceStatus == cfn.ResourceStatusDeleteSkipped
			swept = swept || aws.ToString(r.LogicalResourceId) == "Sweeper" && r.ResourceStatus == cfn.ResourceStatusDeleteComplete
		}
		early = early || skipped && !swept
		now, err := t.describe(ctx, st)
		return !inProgress(now.StackStatus), err
	})
	return early, err
}
