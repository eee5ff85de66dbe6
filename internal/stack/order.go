package stack

import "github.com/enisweep/enisweep/internal/graph"

// edges maps each resource to its neighbours in the order of deletion.
type edges map[*Resource][]*Resource

// order is the order of deletion that the templates prescribe.
type order struct {
	next, previous edges
	after          map[*Resource]map[*Resource]bool // what has been worked out so far
	ahead          map[*Resource][]*Resource        // likewise
}

// Before reports whether the templates make CloudFormation delete first before then.
// It is false if either is nil.
func (t *Tree) Before(first, then *Resource) bool {
	if first == nil || then == nil {
		return false
	}
	o := t.deletionOrder()
	if o.after[first] == nil {
		o.after[first] = o.next.reach(first)
	}
	return o.after[first][then]
}

// AfterSweeper returns the workloads that CloudFormation deletes only once the sweeper has answered.
func (t *Tree) AfterSweeper() []*Resource {
	var workloads []*Resource
	for _, r := range t.Resources() {
		if t.Workload(r) && t.Before(t.Self, r) {
			workloads = append(workloads, r)
		}
	}
	return workloads
}

// WaitsOnlyForSweeper reports whether r comes after the sweeper and after no pending workload.
// Without the sweeper its deletion would have begun, so each second of waiting is lost to the stack.
func (t *Tree) WaitsOnlyForSweeper(r *Resource) bool {
	if !t.Before(t.Self, r) {
		return false
	}
	for earlier := range t.deletionOrder().previous.reach(r) {
		if t.Workload(earlier) && t.Pending(earlier) {
			return false
		}
	}
	return true
}

func (t *Tree) deletionOrder() *order {
	if t.order != nil {
		return t.order
	}
	o := &order{next: edges{}, previous: edges{}, after: map[*Resource]map[*Resource]bool{}, ahead: map[*Resource][]*Resource{}}
	link := func(first, then *Resource) {
		o.next[first] = append(o.next[first], then)
		o.previous[then] = append(o.previous[then], first)
	}
	// The deletion of a nested stack has a start, which comes before all in it, and an
	// end, which comes after. Its parent's resource stands for the start, and a copy for the end.
	ends := map[*Resource]*Resource{}
	for start, s := range t.nested {
		ends[start] = new(*start)
		link(start, ends[start])
		for _, r := range s.Resources {
			link(start, r)
		}
	}
	for _, s := range t.Stacks {
		byLogical := map[string]*Resource{}
		for _, r := range s.Resources {
			if !r.Superseded {
				byLogical[r.Logical] = r
			}
		}
		for _, r := range byLogical {
			end := r
			if ends[r] != nil {
				end = ends[r]
			}
			if s.ParentResource != nil {
				link(end, ends[s.ParentResource])
			}
			for _, name := range s.Template[r.Logical].Needs {
				if needed := byLogical[name]; needed != nil {
					link(end, needed)
				}
			}
		}
	}
	t.order = o
	return o
}

// reach returns all that can be reached from a resource in one step or more.
func (e edges) reach(from *Resource) map[*Resource]bool {
	return graph.Reach(from, func(r *Resource) []*Resource { return e[r] })
}
