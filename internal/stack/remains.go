package stack

import (
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/graph"
	"github.com/enisweep/enisweep/internal/resourcetype"
)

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

// providers returns the functions behind the sweepers, with their roles, policies and log groups. A role
// that is limited to a VPC refers to it, so these come between a sweeper and the VPC in the order of deletion.
func (t *Tree) providers() map[*Resource]bool {
	if t.provider != nil {
		return t.provider
	}
	t.provider = map[*Resource]bool{}
	next := t.deletionOrder()
	parts := func(r *Resource) []*Resource {
		return slices.DeleteFunc(slices.Clone(next[r]), func(part *Resource) bool { return !resourcetype.Provider.Has(part.Type) || t.Workload(part) })
	}
	for _, r := range t.resources {
		if t.Sweeper(r) {
			for _, function := range t.functionsBehind(r) {
				t.provider[function] = true
				maps.Copy(t.provider, graph.Reach(function, parts))
			}
		}
	}
	// A policy or an invoke configuration refers to the role or the function, and not the other way round.
	for _, r := range t.resources {
		attached := resourcetype.Provider.Has(r.Type) && !r.Is(resourcetype.Function, "AWS::IAM::Role")
		if attached && slices.ContainsFunc(next[r], func(owner *Resource) bool { return t.provider[owner] }) {
			t.provider[r] = true
		}
	}
	return t.provider
}

// functionsBehind returns the functions of the tree that a sweeper's ServiceToken may stand for: the one that it names, one
// in the nested stack whose output it names or, if it names a parameter, one that the parent stack may have passed in.
func (t *Tree) functionsBehind(sweeper *Resource) (functions []*Resource) {
	s := sweeper.Stack
	for _, name := range s.Template[sweeper.Logical].Provider {
		if _, declared := s.Template[name]; declared {
			functions = append(functions, t.resourcesNamed(s, name)...)
			continue
		}
		for parent := s.ParentResource; parent != nil; parent = parent.Stack.ParentResource {
			functions = append(functions, t.resourcesNamed(parent.Stack, parent.Stack.Template[parent.Logical].Needs...)...)
		}
	}
	return slices.DeleteFunc(functions, func(r *Resource) bool { return !r.Is(resourcetype.Function) || t.Workload(r) })
}

// resourcesNamed returns the resources with those logical ids, and in place of a nested stack its resources.
func (t *Tree) resourcesNamed(s *Stack, names ...string) (found []*Resource) {
	for _, r := range s.Resources {
		switch {
		case !slices.Contains(names, r.Logical):
		case t.nested[r] != nil:
			found = append(found, t.nested[r].Resources...)
		default:
			found = append(found, r)
		}
	}
	return found
}

// KeptStack returns a stack of the tree that is tagged enisweep:keep and is not deleted, or nil.
func (t *Tree) KeptStack() *Stack {
	if t == nil {
		return nil
	}
	for _, s := range t.Stacks {
		if s.Tags.Keep() && s.Status != DeleteComplete {
			return s
		}
	}
	return nil
}
