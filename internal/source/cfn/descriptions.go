package cfn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/stack"
)

// Summary is a stack without its resources.
type Summary struct {
	ID, Name string
	Status   stack.Status
	Reason   string // for the status; only a listing has it
	Nested   bool
	Tags     network.Tags // a listing has none
	// Began is when its latest operation did. That of a second attempt at a deletion may be the first's.
	Began time.Time
}

func summarize(s types.Stack) Summary {
	return Summary{
		ID: aws.ToString(s.StackId), Name: aws.ToString(s.StackName), Status: stack.Status(s.StackStatus),
		Nested: s.ParentId != nil, Tags: description(s).Tags,
	}
}

func description(s types.Stack) stack.Description {
	d := stack.Description{
		Tags:       cloud.Tags(s.Tags, func(t types.Tag) (*string, *string) { return t.Key, t.Value }),
		Parameters: parameters(aws.ToString(s.StackId), &s), Outputs: map[string]string{},
	}
	for _, o := range s.Outputs {
		d.Outputs[aws.ToString(o.OutputKey)] = aws.ToString(o.OutputValue)
		if name := aws.ToString(o.ExportName); name != "" {
			d.Exports = append(d.Exports, name)
		}
	}
	return d
}

// describeNested gives the tree's nested stacks their descriptions. It asks about each only once.
func (s *reader) describeNested(ctx context.Context, tree *stack.Tree) error {
	for _, nested := range tree.Stacks {
		if nested.Parameters != nil {
			continue
		}
		if _, known := s.nested[nested.ID]; !known {
			described, err := cloud.DescribeStack(ctx, s.aws.CloudFormation(), nested.ID)
			if err != nil && !errors.Is(err, cloud.ErrNoStack) {
				return err
			}
			s.nested[nested.ID], s.progressed = description(described), time.Now()
		}
		nested.Description = s.nested[nested.ID]
	}
	return nil
}

// DescribeTree reads a stack in any status, and all its nested stacks, with their tags.
func DescribeTree(ctx context.Context, clients *cloud.Clients, id string) (*stack.Tree, error) {
	r := newReader(clients, id, "", time.Now())
	r.include(true)
	r.describes = func(*stack.Tree) bool { return true }
	return r.read(ctx, true)
}

// List returns the Region's stacks that have one of the statuses, by name.
func List(ctx context.Context, client cloudformation.ListStacksAPIClient, statuses ...stack.Status) ([]Summary, error) {
	input := &cloudformation.ListStacksInput{}
	for _, status := range statuses {
		input.StackStatusFilter = append(input.StackStatusFilter, types.StackStatus(status))
	}
	var all []Summary
	err := cloud.Pages(ctx, cloudformation.NewListStacksPaginator(client, input), func(page *cloudformation.ListStacksOutput) {
		for _, s := range page.StackSummaries {
			times := []time.Time{aws.ToTime(s.CreationTime), aws.ToTime(s.LastUpdatedTime), aws.ToTime(s.DeletionTime)}
			all = append(all, Summary{
				ID: aws.ToString(s.StackId), Name: aws.ToString(s.StackName), Status: stack.Status(s.StackStatus),
				Reason: aws.ToString(s.StackStatusReason), Nested: s.ParentId != nil, Began: slices.MaxFunc(times, time.Time.Compare),
			})
		}
	})
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// Existing returns every status but that of a deleted stack.
func Existing() (statuses []stack.Status) {
	for _, status := range types.StackStatusDeleteComplete.Values() {
		if status != types.StackStatusDeleteComplete {
			statuses = append(statuses, stack.Status(status))
		}
	}
	return statuses
}

// Importers returns the names of the stacks outside the tree that import an export of the named stack. CloudFormation cancels its deletion while there is one.
func Importers(ctx context.Context, client cloudformation.ListImportsAPIClient, tree *stack.Tree) (names []string, err error) {
	for _, export := range tree.Exports() {
		pages := cloudformation.NewListImportsPaginator(client, &cloudformation.ListImportsInput{ExportName: &export})
		importers, err := cloud.Collect(ctx, pages, func(page *cloudformation.ListImportsOutput) []string { return page.Imports })
		if err != nil && !cloud.Is(err, cloud.ValidationError) { // which is the answer for an export that nobody imports
			return nil, err
		}
		names = append(names, importers...)
	}
	return slices.DeleteFunc(sortedUnion(names), func(name string) bool {
		return slices.ContainsFunc(tree.Stacks, func(s *stack.Stack) bool { return s.Name == name })
	}), nil
}

// identifyGroups replaces names with ids: CloudFormation knows a security group that was
// declared without a VpcId, and so is in the default VPC, by its name.
func (s *reader) identifyGroups(ctx context.Context, stackID string, resources []stack.Resource) error {
	for i, r := range resources {
		if r.Type != resourcetype.SecurityGroup || r.Physical == "" || network.KindOf(r.Physical) != "" {
			continue
		}
		key := stackID + " " + r.Physical
		if s.groupIDs[key] == "" && !r.Deleted() {
			id := ""
			err := observe.ListGroups(ctx, s.aws, "group-name", []string{r.Physical}, func(g network.SecurityGroup) {
				if g.Tags.Stack() == stackID {
					id = g.ID
				}
			})
			if err != nil {
				return err
			}
			s.groupIDs[key] = id
		}
		resources[i].Physical = cmp.Or(s.groupIDs[key], r.Physical)
	}
	return nil
}
