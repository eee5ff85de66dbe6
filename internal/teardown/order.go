package teardown

import "github.com/enisweep/enisweep/internal/graph"

// order holds what has been worked out from Resource.Then. The methods in this file are thus not safe for concurrent use.
type order struct {
	previous map[*Resource][]*Resource
	after    map[*Resource]map[*Resource]bool
	ahead    map[*Resource][]*Resource
}

func (t *Teardown) ordered() *order {
	if t.order != nil {
		return t.order
	}
	t.order = &order{map[*Resource][]*Resource{}, map[*Resource]map[*Resource]bool{}, map[*Resource][]*Resource{}}
	// A source may put steps into the order that are no resources, such as the end of a nested stack's deletion.
	for first := range graph.Reach(&Resource{Then: t.Resources}, next) {
		for _, then := range first.Then {
			t.order.previous[then] = append(t.order.previous[then], first)
		}
	}
	return t.order
}

func next(r *Resource) []*Resource { return r.Then }

func (o *order) allBefore(r *Resource) map[*Resource]bool {
	return graph.Reach(r, func(r *Resource) []*Resource { return o.previous[r] })
}

// Before reports whether first is known to be deleted before then. It is false if either is nil.
func (t *Teardown) Before(first, then *Resource) bool {
	if first == nil || then == nil {
		return false
	}
	o := t.ordered()
	if o.after[first] == nil {
		o.after[first] = graph.Reach(first, next)
	}
	return o.after[first][then]
}

// AnyBefore reports whether that is so of any of the earlier ones.
func (t *Teardown) AnyBefore(earlier map[*Resource]bool, then *Resource) bool {
	for first := range earlier {
		if t.Before(first, then) {
			return true
		}
	}
	return false
}

// AheadOf returns the resources that must still be deleted before r, and that may fail to be.
// While there is one, r may never have its turn. There is none if r is being deleted now.
func (t *Teardown) AheadOf(r *Resource) []*Resource {
	if r == nil || r.Deleting() {
		return nil
	}
	o := t.ordered()
	if _, known := o.ahead[r]; !known {
		earlier := o.allBefore(r)
		o.ahead[r] = t.Select(func(other *Resource) bool { return earlier[other] && other.MayFail() })
	}
	return o.ahead[r]
}

// WaitsOnlyForSweeper reports whether r comes after the sweeper and after no pending workload.
// Without the sweeper its deletion would have begun, so each second of waiting is lost to the teardown.
func (t *Teardown) WaitsOnlyForSweeper(r *Resource) bool {
	if !t.Before(t.Sweeper, r) {
		return false
	}
	earlier := t.ordered().allBefore(r)
	return !t.Has(func(other *Resource) bool { return earlier[other] && other.Workload && other.Pending() })
}
