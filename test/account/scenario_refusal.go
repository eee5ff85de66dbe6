package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/enisweep/enisweep/internal/cloud"
	enisweep "github.com/enisweep/enisweep/internal/stack"
)

// suggestedToken finds the token in the command that a FAILED reason gives.
var suggestedToken = regexp.MustCompile(`--client-request-token (` + enisweep.NothingRetained + `\w+)`)

// refusal leaves an ENI, a security group with a rule, and an ENI that is tagged to be kept, in a VPC that is then deleted.
// The sweeper must name the last and remove nothing. Once the tag is off, a retry with the token from its reason must remove them all.
func refusal(ctx context.Context, t *trial) error {
	defer t.takeThirdVPC()()
	st, err := t.deploy(ctx, "refusal", parameters{"Bucket": t.suite.name()})
	if err != nil {
		return err
	}
	t.logGroup = st.outputs["LogGroup"]
	spare, err := t.leaveENI(ctx, eni{subnet: st.outputs["Subnet"], group: st.outputs["Group"]})
	if err != nil {
		return err
	}
	kept, err := t.leaveENI(ctx, eni{subnet: st.outputs["Subnet"], group: st.outputs["Group"], tagKeys: []string{keepTag}})
	if err != nil {
		return err
	}
	stray, err := t.leaveReference(ctx, st.outputs["Vpc"], st.outputs["Group"])
	if err != nil {
		return err
	}

	if err := expectRefusal(ctx, t, st, kept); err != nil {
		return err
	}
	if err := t.expectKept(ctx, spare, kept, stray); err != nil {
		return err
	}

	if err := t.removeKeepTag(ctx, kept); err != nil {
		return err
	}
	if err := retryDeletion(ctx, t, st); err != nil {
		return err
	}
	return t.expectGone(ctx, spare, kept, stray)
}

func expectRefusal(ctx context.Context, t *trial, st stack, kept string) error {
	if err := t.deleteStack(ctx, st, cfn.StackStatusDeleteFailed); err != nil {
		return err
	}
	reasons, err := t.failures(ctx, st.id)
	if err != nil {
		return err
	}
	if !strings.Contains(reasons, kept) || !strings.Contains(reasons, keepTag) {
		return fmt.Errorf("the stack's events do not name %s and its tag: %s", kept, reasons)
	}
	_, err = t.lambda.GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: new(st.outputs["Function"])})
	switch {
	case cloud.Code(err) == "ResourceNotFoundException":
		t.record(keepsDependencies, false, "the function was deleted after its sweeper had answered FAILED")
	case err == nil:
		t.record(keepsDependencies, true, "the function was still there after its sweeper had answered FAILED")
	}
	return err
}

// retryDeletion sends the token that the sweeper's reason gives. Without it the sweeper would remove only orphaned ENIs.
func retryDeletion(ctx context.Context, t *trial, st stack) error {
	reasons, err := t.failures(ctx, st.id)
	if err != nil {
		return err
	}
	suggested := suggestedToken.FindStringSubmatch(reasons)
	if suggested == nil {
		return fmt.Errorf("the stack's events give no token for the retry: %s", reasons)
	}
	token := suggested[1]
	rootBefore, nestedBefore, err := rootAndNestedEvents(ctx, t, st)
	if err != nil {
		return err
	}
	if err := t.startDeletionWith(ctx, st, deletion{token: token}); err != nil {
		return err
	}
	retryErr := t.expect(ctx, st, cfn.StackStatusDeleteComplete)
	root, nested, err := rootAndNestedEvents(ctx, t, st)
	if err != nil {
		return cmp.Or(retryErr, err)
	}
	recordSweeperRanAgain(t, nested)
	recordTokens(t, token, root[len(rootBefore):], nested[len(nestedBefore):])
	return retryErr
}

func rootAndNestedEvents(ctx context.Context, t *trial, st stack) (root, nested events, err error) {
	if root, err = t.events(ctx, st.id); err != nil {
		return nil, nil, err
	}
	nested, err = t.events(ctx, st.outputs["Nested"])
	return root, nested, err
}

// recordTokens takes the events of the retry alone. If either stack has none, they show nothing either way.
func recordTokens(t *trial, token string, root, nested events) {
	if len(root) == 0 || len(nested) == 0 {
		return
	}
	inRoot, inNested := len(root.withToken(token)), len(nested.withToken(token))
	t.record(eventsCarryToken, inRoot == len(root) && inNested == len(nested),
		"the retry's token was on %d of the root stack's %d events, and on %d of the nested stack's %d", inRoot, len(root), inNested, len(nested))
}

func recordSweeperRanAgain(t *trial, all events) {
	// One attempt can have several events, so only those after the first attempt's failure count.
	again := false
	if failed := all.of("Sweeper", cfn.ResourceStatusDeleteFailed); len(failed) > 0 {
		for _, e := range all.of("Sweeper", cfn.ResourceStatusDeleteInProgress) {
			again = again || aws.ToTime(e.Timestamp).After(aws.ToTime(failed[0].Timestamp))
		}
	}
	t.record(retryRunsSweeper, again, "the sweeper was DELETE_IN_PROGRESS again after DELETE_FAILED: %v", again)
}
