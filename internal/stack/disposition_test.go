package stack_test

import (
	"testing"

	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/template"
)

func TestDispositionFollowsTheOperationAndThePolicy(t *testing.T) {
	const deleting, undoing, cleaning = "DELETE_IN_PROGRESS", "ROLLBACK_IN_PROGRESS", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	for name, c := range map[string]struct {
		stack  stack.Stack
		policy template.Policy
		want   stack.Disposition
	}{
		"deleted":                           {stack.Stack{Status: deleting}, template.Delete, stack.WillBeDeleted},
		"retained":                          {stack.Stack{Status: deleting}, template.Retain, stack.Retained},
		"a policy that cannot be read":      {stack.Stack{Status: deleting}, template.Unknown, stack.PolicyUnknown},
		"a force delete may keep anything":  {stack.Stack{Status: deleting, Forced: true}, template.Delete, stack.InRetry},
		"a deletion that has failed":        {stack.Stack{Status: "DELETE_FAILED"}, template.Delete, stack.Unaffected},
		"still declared after an update":    {stack.Stack{Status: cleaning}, template.Delete, stack.Unaffected},
		"RetainExceptOnCreate, deleted":     {stack.Stack{Status: deleting}, template.RetainExceptOnCreate, stack.Retained},
		"RetainExceptOnCreate, rolled back": {stack.Stack{Status: undoing}, template.RetainExceptOnCreate, stack.WillBeDeleted},
		"Retain, rolled back":               {stack.Stack{Status: undoing}, template.Retain, stack.Retained},
		"Retain, overruled by the stack":    {stack.Stack{Status: undoing, DeleteOnCreate: true}, template.Retain, stack.WillBeDeleted},
	} {
		group := &stack.Resource{Logical: "Group"}
		c.stack.Resources, c.stack.Template = []*stack.Resource{group}, template.Template{"Group": {Policy: c.policy}}
		if got := stack.NewTree([]*stack.Stack{&c.stack}).Disposition(group); got != c.want {
			t.Errorf("%s: got disposition %d, want %d", name, got, c.want)
		}
	}
}
