package stack

import (
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/graph"
	"github.com/enisweep/enisweep/internal/resourcetype"
)

// AheadOf returns the resources that CloudFormation must still delete before r, and that may fail to be
// deleted. While there is one, r may never have its turn. There is none if r is being deleted now.
func (t *Tree) AheadOf(r *Resource) []*Resource {
	if r.Deleting() {
		return nil
	}
	o := t.deletionOrder()
	ahead, known := o.ahead[r]
	if !known {
		earlier := o.previous.reach(r)
		for _, other := range t.resources {
			if earlier[other] && t.MayFail(other) {
				ahead = append(ahead, other)
			}
		}
		o.ahead[r] = ahead
	}
	return ahead
}

// MayFail reports whether r has yet to be deleted, and could fail to be for a cause that cannot be read beforehand.
func (t *Tree) MayFail(r *Resource) bool { return t.remains(r) && !resourcetype.Network.Has(r.Type) }

// MayBeInUse reports whether deleting its stack would delete r, and r may hold data or serve traffic.
func (t *Tree) MayBeInUse(r *Resource) bool {
	return t.remains(r) && !resourcetype.Harmless.Has(r.Type)
}

// remains reports whether r has yet to be deleted, and is not enisweep's own. A nested stack is judged by its resources.
func (t *Tree) remains(r *Resource) bool {
	if r.Deleted() || r.Type == NestedType && !r.Unread || t.Sweeper(r) || t.providers()[r] {
		return false
	}
	disposition := t.Disposition(r)
	return disposition != Retained && disposition != Unaffected
}

// providers returns the functions that sweepers depend on, with their roles and log groups. A role that
// is limited to a VPC refers to it, so these come between a sweeper and the VPC in the order of deletion.
func (t *Tree) providers() map[*Resource]bool {
	if t.provider != nil {
		return t.provider
	}
	t.provider = map[*Resource]bool{}
	o := t.deletionOrder()
	parts := func(r *Resource) []*Resource {
		return slices.DeleteFunc(slices.Clone(o.next[r]), func(next *Resource) bool {
			endOfStack := next.Type == NestedType && t.nested[next] == nil
			return !endOfStack && (!resourcetype.Provider.Has(next.Type) || t.Workload(next))
		})
	}
	for _, r := range t.resources {
		if t.Sweeper(r) {
			maps.Copy(t.provider, graph.Reach(r, parts))
		}
	}
	return t.provider
}

// KeptStack returns a stack of the tree that is tagged enisweep:keep and is not deleted, or nil.
func (t *Tree) KeptStack() *Stack {
	for _, s := range t.Stacks {
		if s.Tags.Keep() && s.Status != "DELETE_COMPLETE" {
			return s
		}
	}
	return nil
}
