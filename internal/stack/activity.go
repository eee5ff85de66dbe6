package stack

import (
	"time"

	"github.com/enisweep/enisweep/internal/resourcetype"
)

// IdleAfter is how long nothing must happen before a stack counts as idle. CloudFormation
// is taken to start a resource's deletion within this time of becoming free to.
const IdleAfter = 15 * time.Second

// Activity is what a stack is doing, apart from waiting for blockers.
type Activity struct {
	Busy bool      // something is being deleted
	Last time.Time // when something last happened
	// LastWork is the same, leaving out sweepers and network resources.
	LastWork time.Time
	Failed   *Resource // something that failed to delete in this operation
	// Workloads are the resources that may own ENIs, and whose deletion has yet to begin.
	Workloads []*Resource
}

// Workload reports whether r may own ENIs, or take long to delete. A nested stack is judged by its resources.
func (t *Tree) Workload(r *Resource) bool {
	// The sweeper's own function is always there, and is outside any VPC.
	declared, inTemplate := r.Stack.Template[r.Logical]
	return r.Type != NestedType && !t.Sweeper(r) && resourcetype.MayOwnENIs(r.Type, declared.InVPC || !inTemplate || r.Superseded)
}

// waitsOnBlockers reports whether the deletion of r may be waiting for the very blocker that the
// sweeper sees. Counting that as activity would make the sweeper and CloudFormation wait for each other.
func (t *Tree) waitsOnBlockers(r *Resource) bool {
	return t.Sweeper(r) || r.Blockable()
}

// Blockable reports whether r is of a type whose deletion CloudFormation retries while a dependent object blocks it.
func (r *Resource) Blockable() bool {
	return resourcetype.Blockable.Has(r.Type)
}

// Failed reports whether r failed to delete, and is not waiting for its turn in a later attempt.
func (t *Tree) Failed(r *Resource) bool {
	return r.Status == "DELETE_FAILED" && !r.Updated.Before(t.Began)
}

// Activity sums up the tree.
func (t *Tree) Activity() Activity {
	a := Activity{Last: t.Began, LastWork: t.Began}
	root := t.Root().Status
	for _, r := range t.Resources() {
		works := !t.waitsOnBlockers(r)
		// A finished deletion is activity, because it lets CloudFormation start the next. But in a cleanup
		// a sweeper defers only once the stack is idle, and one's answer must not restart another's wait.
		finished := r.Deleted() && (!t.Sweeper(r) || !root.CleaningUp())
		if (works || finished) && r.Updated.After(a.Last) {
			a.Last = r.Updated
		}
		if works && r.Updated.After(a.LastWork) {
			a.LastWork = r.Updated
		}
		// A nested stack fails because a resource in it did, which says more and comes later in the list.
		if t.Failed(r) && (a.Failed == nil || a.Failed.Type == NestedType) {
			a.Failed = r
		}
		// A nested stack is as busy as its resources, which are counted themselves.
		if !works || r.Type == NestedType {
			continue
		}
		// A stack can be rolled back or deleted while it is being created. What has not finished may yet make ENIs.
		cancellingCreate := r.Status == "CREATE_IN_PROGRESS" && root.Deleting()
		a.Busy = a.Busy || r.Deleting() || cancellingCreate
		if t.Workload(r) && t.Pending(r) && !r.Deleting() {
			a.Workloads = append(a.Workloads, r)
		}
	}
	return a
}
