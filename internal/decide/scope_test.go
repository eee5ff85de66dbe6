package decide

import (
	"testing"

	"github.com/enisweep/enisweep/internal/stack"
)

// A second attempt may begin after the root stack's status was read, and before its resources are listed.
func TestAWatchHasNoTargetInAStackThatItLastSawAtRest(t *testing.T) {
	for status, want := range map[stack.Status]Depth{"DELETE_IN_PROGRESS": Full, "DELETE_FAILED": None} {
		a := newAccount()
		a.watched("DELETE_IN_PROGRESS", 0)
		a.app.ParentResource = &stack.Resource{Logical: "App", Type: stack.NestedType, Physical: ourStack, Status: "DELETE_IN_PROGRESS"}
		root := &stack.Stack{ID: theirStack, Status: status, Resources: []*stack.Resource{a.app.ParentResource}}
		for _, target := range Scope(a.req, stack.NewTree([]*stack.Stack{root, a.app}), nil) {
			if target.Depth != want {
				t.Errorf("the root stack is %s: %s has depth %s, want %s", status, target.ID, target.Depth, want)
			}
		}
	}
}
