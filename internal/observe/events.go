package observe

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/stack"
)

// events visits a stack's events, newest first, until visit returns false.
// They only sharpen what the listing says, so a refusal is no error.
func (s *Stacks) events(ctx context.Context, id string, visit func(e types.StackEvent, ofStack bool) bool) error {
	pages := cloudformation.NewDescribeStackEventsPaginator(s.aws.CloudFormation(), &cloudformation.DescribeStackEventsInput{StackName: &id})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if cloud.Lasting(err) {
			return nil
		} else if err != nil {
			return err
		}
		for _, e := range page.StackEvents {
			if !visit(e, aws.ToString(e.PhysicalResourceId) == id) {
				return nil
			}
		}
	}
	return nil
}

// withSuperseded adds what the current update has replaced or removed: the
// listing shows only each logical id's newest resource.
func (s *Stacks) withSuperseded(ctx context.Context, id string, resources []stack.Resource) ([]stack.Resource, error) {
	type key struct{ logical, physical string }
	known := map[key]bool{}
	for _, r := range resources {
		known[key{r.Logical, r.Physical}] = true
	}
	err := s.events(ctx, id, func(e types.StackEvent, ofStack bool) bool {
		if ofStack {
			return e.ResourceStatus != "UPDATE_IN_PROGRESS" && e.ResourceStatus != "CREATE_IN_PROGRESS" &&
				e.ResourceStatus != "UPDATE_COMPLETE" && e.ResourceStatus != "CREATE_COMPLETE"
		}
		if k := (key{aws.ToString(e.LogicalResourceId), aws.ToString(e.PhysicalResourceId)}); k.physical != "" && !known[k] {
			known[k] = true
			r := stack.Resource{Logical: k.logical, Physical: k.physical, Type: aws.ToString(e.ResourceType), Updated: aws.ToTime(e.Timestamp), Superseded: true}
			if strings.HasPrefix(string(e.ResourceStatus), "DELETE_") {
				r.Status = string(e.ResourceStatus)
			}
			resources = append(resources, r)
		}
		return true
	})
	return resources, err
}

// operationStart dates the running operation. The sweeper's own start will do,
// unless a failure has to be placed in this operation or an earlier one.
func (s *Stacks) operationStart(ctx context.Context, tree *stack.Tree) (time.Time, error) {
	if !tree.Running() {
		return time.Time{}, nil
	}
	start := s.started
	if self := tree.Self; self != nil && self.Deleting() && !self.Updated.IsZero() && self.Updated.Before(start) {
		start = self.Updated
	}
	earlier := func(r *stack.Resource) bool {
		return r.Updated.Before(start) && (r.Status == "DELETE_FAILED" || r.Deleted() && tree.Sweeper(r))
	}
	if s.began.IsZero() && slices.ContainsFunc(tree.Resources(), earlier) {
		running := tree.Stacks[slices.IndexFunc(tree.Stacks, func(s *stack.Stack) bool { return s.Status.Running() })]
		began := start
		err := s.events(ctx, running.ID, func(e types.StackEvent, ofStack bool) bool {
			if ofStack && stack.Status(e.ResourceStatus) == running.Status {
				began = aws.ToTime(e.Timestamp)
			}
			return !ofStack
		})
		if err != nil {
			return time.Time{}, err
		}
		s.began = began
	}
	if !s.began.IsZero() {
		return s.began, nil
	}
	return start, nil
}
