package stack_test

import (
	"testing"

	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/template"
)

// A second attempt may begin after the root stack's status was read, and before its resources are listed.
func TestAWatchHasNoTargetInAStackThatItLastSawAtRest(t *testing.T) {
	const group = "sg-0000000a"
	for status, want := range map[stack.Status]teardown.Depth{"DELETE_IN_PROGRESS": teardown.Full, "DELETE_FAILED": teardown.None} {
		parent := &stack.Resource{Logical: "App", Type: stack.NestedType, Physical: "app", Status: "DELETE_IN_PROGRESS"}
		root := &stack.Stack{ID: "root", Status: status, Resources: []*stack.Resource{parent}}
		app := &stack.Stack{
			ID: "app", Status: "DELETE_IN_PROGRESS", ParentResource: parent, Template: template.Template{"Group": {Policy: template.Delete}},
			Resources: []*stack.Resource{{Logical: "Group", Type: resourcetype.SecurityGroup, Physical: group, Status: "DELETE_IN_PROGRESS"}},
		}
		if got := stack.NewTree([]*stack.Stack{root, app}).WatchedTeardown([]string{group}, nil).Depth(group); got != want {
			t.Errorf("the root stack is %s: got depth %s, want %s", status, got, want)
		}
	}
}
