package cfn

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/stack"
)

// readEvents returns a stack's events, newest first, up to and including the first for which last returns true.
func readEvents(ctx context.Context, client *cloudformation.Client, stackID string, last func(stack.Event) bool) ([]stack.Event, error) {
	var events []stack.Event
	pages := cloudformation.NewDescribeStackEventsPaginator(client, &cloudformation.DescribeStackEventsInput{StackName: &stackID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, e := range page.StackEvents {
			r := stack.Resource{
				Logical: aws.ToString(e.LogicalResourceId), Physical: aws.ToString(e.PhysicalResourceId), Type: aws.ToString(e.ResourceType),
				Status: string(e.ResourceStatus), StatusReason: aws.ToString(e.ResourceStatusReason), Updated: aws.ToTime(e.Timestamp),
			}
			event := stack.Event{ID: aws.ToString(e.EventId), OfStack: r.Physical == stackID, Token: aws.ToString(e.ClientRequestToken), Resource: r}
			events = append(events, event)
			if last(event) {
				return events, nil
			}
		}
	}
	if len(events) == 0 {
		return nil, cloud.EmptyAnswer("DescribeStackEvents")
	}
	return events, nil
}

// withSuperseded adds what the current update has replaced or removed, because
// the listing shows only the newest resource of each logical id.
func (s *reader) withSuperseded(ctx context.Context, id string, resources []stack.Resource) ([]stack.Resource, error) {
	type key struct{ logical, physical string }
	known := map[key]bool{}
	for _, r := range resources {
		known[key{r.Logical, r.Physical}] = true
	}
	beforeUpdate := []string{"UPDATE_IN_PROGRESS", "CREATE_IN_PROGRESS", "UPDATE_COMPLETE", "CREATE_COMPLETE"}
	events, err := readEvents(ctx, s.aws.CloudFormation(), id, func(e stack.Event) bool {
		// A nested stack may have finished its part of the cleanup already.
		updateBegan := s.chain[0].LastUpdatedTime
		endsThisUpdate := e.Resource.Status == "UPDATE_COMPLETE" && updateBegan != nil && e.Resource.Updated.After(*updateBegan)
		return e.OfStack && slices.Contains(beforeUpdate, e.Resource.Status) && !endsThisUpdate
	})
	for _, e := range events {
		r := e.Resource
		if e.OfStack || r.Physical == "" || known[key{r.Logical, r.Physical}] {
			continue
		}
		known[key{r.Logical, r.Physical}], r.Superseded = true, true
		if !strings.HasPrefix(r.Status, "DELETE_") {
			r.Status = ""
		}
		resources = append(resources, r)
	}
	return resources, err
}

// operationStart dates the running operation. The sweeper's own start will do,
// unless a failure has to be placed in this operation or an earlier one.
func (s *reader) operationStart(ctx context.Context, tree *stack.Tree) (time.Time, error) {
	if !tree.Running() {
		return time.Time{}, nil
	}
	if !s.began.IsZero() {
		return s.began, nil
	}
	start := s.started
	if self := tree.Self; self != nil && self.Deleting() && !self.Updated.IsZero() && self.Updated.Before(start) {
		start = self.Updated
	}
	earlier := func(r *stack.Resource) bool {
		return r.Updated.Before(start) && (r.Status == "DELETE_FAILED" || r.Deleted() && tree.Sweeper(r))
	}
	if !slices.ContainsFunc(tree.Resources(), earlier) {
		return start, nil
	}
	running := tree.Stacks[slices.IndexFunc(tree.Stacks, func(s *stack.Stack) bool { return s.Status.Running() })]
	events, err := readEvents(ctx, s.aws.CloudFormation(), running.ID, func(e stack.Event) bool { return e.OfStack })
	if err != nil {
		return time.Time{}, err
	}
	s.began = start
	for _, e := range events {
		if e.OfStack && stack.Status(e.Resource.Status) == running.Status {
			s.began = e.Resource.Updated
		}
	}
	return s.began, nil
}

// latestStatus returns the status that a stack's own newest event gives. Just after an operation has begun, DescribeStacks may still give the one before.
func (s *reader) latestStatus(ctx context.Context, id string) (stack.Status, error) {
	events, err := readEvents(ctx, s.aws.CloudFormation(), id, func(e stack.Event) bool { return e.OfStack })
	if len(events) == 0 || !events[len(events)-1].OfStack {
		return "", err
	}
	return stack.Status(events[len(events)-1].Resource.Status), nil
}
