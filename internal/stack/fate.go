package stack

import (
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/template"
)

// Fate is what the current operation will do with a resource.
type Fate int

// Untold is the zero value: when in doubt, nothing is going.
const (
	Untold   Fate = iota
	Staying       // the operation does not concern it
	Retained      // its stack goes, and it does not
	Dropped       // the stack lets go of it, under a policy that cannot be read
	Going
)

// Leaves reports whether CloudFormation may delete a resource with this fate.
func (f Fate) Leaves() bool { return f == Going || f == Dropped }

// Fate says what will become of r.
func (t *Tree) Fate(r *Resource) Fate {
	if r.Status == "DELETE_SKIPPED" {
		return Retained
	}
	declared, inTemplate := r.Stack.Template[r.Logical]
	fate := t.stackFate(r.Stack)
	if !fate.Leaves() {
		if fate == Staying && t.Root().Status.CleaningUp() && (r.Superseded || !inTemplate) {
			return Dropped
		}
		return fate
	}
	root := t.Root()
	undoingCreate := strings.HasPrefix(string(root.Status), "ROLLBACK_") && t.Assumed == nil
	switch declared.Policy {
	case template.Delete:
		return fate
	case template.RetainExceptOnCreate:
		if undoingCreate {
			return fate
		}
		return Retained
	case template.Retain:
		if undoingCreate && root.DeleteOnCreate {
			return fate
		}
		return Retained
	default:
		return Untold
	}
}

func (t *Tree) stackFate(s *Stack) Fate {
	root := t.Root()
	switch {
	case s == t.Assumed:
		return Going
	case s.Status.Deleting() && s != root && strings.HasPrefix(string(root.Status), "UPDATE_") && root.Status.Running():
		return Dropped
	case s.Status.Deleting() && (s.Forced || root.Forced):
		return Dropped
	case s.Status.Deleting():
		return Going
	case s.Holder != nil:
		return t.Fate(s.Holder)
	default:
		return Staying
	}
}

// Remaining returns the groups, subnets and VPCs, of s and the stacks nested in it,
// that are going and not yet deleted.
func (t *Tree) Remaining(s *Stack) []string {
	ids := []string{}
	for _, r := range s.Resources {
		if nested := t.nested[r]; nested != nil {
			ids = append(ids, t.Remaining(nested)...)
		}
		kind := network.KindOf(r.Physical)
		if kind != "" && kind != network.KindInterface && t.Member(r.Physical) == r && !r.Deleted() && t.Fate(r).Leaves() {
			ids = append(ids, r.Physical)
		}
	}
	slices.Sort(ids)
	return ids
}
