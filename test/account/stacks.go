package main

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/enisweep/enisweep/internal/cloud"
)

//go:embed templates
var templates embed.FS

func template(name string) string {
	body, err := templates.ReadFile("templates/" + name + ".yaml")
	if err != nil {
		panic(err)
	}
	return string(body)
}

const (
	// stackLimit is longer than a custom resource may take, which is an hour.
	stackLimit = 75 * time.Minute
	// createLimit reports a function that does not answer its Create well before that.
	createLimit = 20 * time.Minute
)

type stack struct {
	id, name string
	outputs  map[string]string
}

type parameters map[string]string

func (p parameters) list() (list []types.Parameter) {
	for key, value := range p {
		list = append(list, types.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	return list
}

func (s *suite) createStack(ctx context.Context, name, body string, p parameters) (stack, error) {
	created, err := s.cloudFormation.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: &body, Parameters: p.list(),
		Capabilities: []types.Capability{types.CapabilityCapabilityIam}, Tags: []types.Tag{{Key: new(runTag), Value: &s.id}},
	})
	if err != nil {
		return stack{}, err
	}
	made := stack{id: aws.ToString(created.StackId), name: name, outputs: map[string]string{}}
	if err := s.expect(ctx, made, types.StackStatusCreateComplete); err != nil {
		return made, err
	}
	described, err := s.describe(ctx, made)
	for _, output := range described.Outputs {
		made.outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return made, err
}

// deploy creates the scenario's own stack.
func (t *trial) deploy(ctx context.Context, templateName string, p parameters) (stack, error) {
	return t.createStack(ctx, t.stackName(), template(templateName), p)
}

func (t *trial) stackName() string { return t.suite.name() + "-" + t.scenario.name }

func (s *suite) describe(ctx context.Context, st stack) (types.Stack, error) {
	out, err := s.cloudFormation.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &st.id})
	if err != nil {
		return types.Stack{}, err
	}
	return out.Stacks[0], nil
}

func inProgress(status types.StackStatus) bool {
	return strings.HasSuffix(string(status), "_IN_PROGRESS")
}

// hasStatus is a condition to await.
func (s *suite) hasStatus(ctx context.Context, st stack, wanted ...types.StackStatus) func() (bool, error) {
	return func() (bool, error) {
		described, err := s.describe(ctx, st)
		return slices.Contains(wanted, described.StackStatus), err
	}
}

func (s *suite) awaitRest(ctx context.Context, st stack, limit time.Duration) (now types.Stack, err error) {
	err = await(ctx, limit, "stack "+st.name, func() (_ bool, err error) {
		now, err = s.describe(ctx, st)
		return !inProgress(now.StackStatus), err
	})
	return now, err
}

// expect waits for the stack to come to rest. If that is in another status, the error has the failed resources' reasons.
func (s *suite) expect(ctx context.Context, st stack, want types.StackStatus) error {
	limit := stackLimit
	if want == types.StackStatusCreateComplete {
		limit = createLimit
	}
	now, err := s.awaitRest(ctx, st, limit)
	if err != nil || now.StackStatus == want {
		return err
	}
	reasons, err := s.failures(ctx, st.id)
	if err != nil {
		return err
	}
	return fmt.Errorf("stack %s is %s and not %s: %s", st.name, now.StackStatus, want, reasons)
}

// deletion has DeleteStack's ClientRequestToken and RetainResources. Either may be empty.
type deletion struct {
	token  string
	retain []string
}

func (s *suite) startDeletion(ctx context.Context, st stack) error {
	return s.startDeletionWith(ctx, st, deletion{})
}

// startDeletionWith returns once the status shows it, so that the status from before is never taken for the result.
func (s *suite) startDeletionWith(ctx context.Context, st stack, d deletion) error {
	input := &cloudformation.DeleteStackInput{StackName: &st.id, RetainResources: d.retain}
	if d.token != "" {
		input.ClientRequestToken = &d.token
	}
	if _, err := s.cloudFormation.DeleteStack(ctx, input); err != nil {
		return err
	}
	// A deletion that fails between two polls shows neither status, so not seeing one is no error.
	_, err := within(ctx, 20*time.Second, s.hasStatus(ctx, st, types.StackStatusDeleteInProgress, types.StackStatusDeleteComplete))
	return err
}

func (s *suite) deleteStack(ctx context.Context, st stack, want types.StackStatus) error {
	if err := s.startDeletion(ctx, st); err != nil {
		return err
	}
	return s.expect(ctx, st, want)
}

type events []types.StackEvent

// events returns a stack's events, oldest first.
func (s *suite) events(ctx context.Context, stackID string) (all events, err error) {
	pages := cloudformation.NewDescribeStackEventsPaginator(s.cloudFormation, &cloudformation.DescribeStackEventsInput{StackName: &stackID})
	err = cloud.Pages(ctx, pages, func(page *cloudformation.DescribeStackEventsOutput) { all = append(all, page.StackEvents...) })
	slices.Reverse(all)
	return all, err
}

func (all events) of(logicalID string, status types.ResourceStatus) events {
	return slices.DeleteFunc(slices.Clone(all), func(e types.StackEvent) bool {
		return aws.ToString(e.LogicalResourceId) != logicalID || e.ResourceStatus != status
	})
}

func (all events) withToken(token string) events {
	return slices.DeleteFunc(slices.Clone(all), func(e types.StackEvent) bool { return aws.ToString(e.ClientRequestToken) != token })
}

// failures gives the reason of each resource that has failed, in nested stacks too.
func (s *suite) failures(ctx context.Context, stackID string) (string, error) {
	all, err := s.events(ctx, stackID)
	if err != nil {
		return "", err
	}
	var reasons []string
	for _, e := range all {
		physicalID, reason := aws.ToString(e.PhysicalResourceId), aws.ToString(e.ResourceStatusReason)
		if !strings.HasSuffix(string(e.ResourceStatus), "_FAILED") || physicalID == stackID {
			continue
		}
		if aws.ToString(e.ResourceType) == "AWS::CloudFormation::Stack" && physicalID != "" {
			if reason, err = s.failures(ctx, physicalID); err != nil {
				return "", err
			}
		}
		reasons = append(reasons, aws.ToString(e.LogicalResourceId)+": "+reason)
	}
	return strings.Join(slices.Compact(reasons), "; "), nil
}
