package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// member is a stack's resource as a person knows it. It is only ever shown.
type member struct {
	path           string // the logical id, after those of the nested stacks that hold it
	id, kind       string
	status, reason string
}

func (m member) network() bool {
	return m.kind == "AWS::EC2::SecurityGroup" || m.kind == "AWS::EC2::Subnet" || m.kind == "AWS::EC2::VPC"
}

// listMembers returns what CloudFormation has yet to delete of a stack and those nested in it.
func (s *session) listMembers(ctx context.Context, id, prefix string) ([]member, error) {
	var own, all []member
	pages := cloudformation.NewListStackResourcesPaginator(s.aws.CloudFormation(), &cloudformation.ListStackResourcesInput{StackName: &id})
	err := cloud.Pages(ctx, pages, func(page *cloudformation.ListStackResourcesOutput) {
		for _, r := range page.StackResourceSummaries {
			if r.ResourceStatus != "DELETE_COMPLETE" && r.ResourceStatus != "DELETE_SKIPPED" {
				own = append(own, member{prefix + aws.ToString(r.LogicalResourceId), aws.ToString(r.PhysicalResourceId),
					aws.ToString(r.ResourceType), string(r.ResourceStatus), aws.ToString(r.ResourceStatusReason)})
			}
		}
	})
	for _, m := range own {
		if all = append(all, m); err == nil && m.kind == stack.NestedType && arn.IsARN(m.id) {
			var nested []member
			if nested, err = s.listMembers(ctx, m.id, m.path+"/"); cloud.Is(err, "ValidationError") {
				err = nil // it was never made, or is long gone
			}
			all = append(all, nested...)
		}
	}
	return all, err
}

// failedMember reports whether a blocker is, or is used by, a resource that the stack failed to delete.
func (s *session) failedMember(b report.Blocker) bool {
	return b.Verdict == report.Block && slices.ContainsFunc(s.members, func(m member) bool {
		return m.status == "DELETE_FAILED" && !m.network() && (m.id == b.ID || b.Owner.ID != "" && strings.HasSuffix(m.id, b.Owner.ID))
	})
}

// nameOf returns a target's logical id, or "".
func (s *session) nameOf(id string) string {
	for _, m := range s.members {
		if m.id == id && m.network() {
			return m.path
		}
	}
	return ""
}
