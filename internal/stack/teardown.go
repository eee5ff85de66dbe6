package stack

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/enisweep/enisweep/internal/teardown"
)

// Teardown says in no tool's terms what the tree's operation deletes.
func (t *Tree) Teardown(targets Targets) *teardown.Teardown {
	root := t.Root()
	id, _ := arn.Parse(root.ID) // without an account, every ENI would count as another's
	td := &teardown.Teardown{Account: id.AccountID, Healthy: root.Status.Healthy(), Update: root.Status.CleaningUp(), Origin: t}
	for _, s := range t.Stacks {
		td.Stacks = append(td.Stacks, s.ID)
	}
	// The order also has the ends of nested stacks, which are no resources.
	converted := map[*Resource]*teardown.Resource{}
	for first := range t.deletionOrder() {
		converted[first] = &teardown.Resource{}
	}
	for _, r := range t.resources {
		converted[r] = t.convert(r)
		td.Resources = append(td.Resources, converted[r])
	}
	for first, next := range t.deletionOrder() {
		for _, then := range next {
			converted[first].Then = append(converted[first].Then, converted[then])
		}
	}
	td.Sweeper, td.Activity = converted[t.Self], t.activity()
	td.Failure = converted[t.failure()]
	for _, id := range targets.IDs {
		t.addTarget(td, t.target(id, targets))
	}
	return td
}

// TreeOf returns the tree from which a teardown was made, or nil.
func TreeOf(td *teardown.Teardown) *Tree {
	tree, _ := td.Origin.(*Tree)
	return tree
}

// RetriesFor is about how long CloudFormation retries a deletion that a dependent object blocks.
const RetriesFor = 15 * time.Minute

var fates = map[Disposition]teardown.Fate{
	Unaffected: teardown.Stays, Retained: teardown.Retained, WillBeDeleted: teardown.WillBeDeleted,
	RemovedFromStack: teardown.MayBeDeleted, InRetry: teardown.MayBeDeleted,
}

var states = map[string]teardown.State{
	"UPDATE_COMPLETE": teardown.Updated, "DELETE_IN_PROGRESS": teardown.Deleting,
	"DELETE_COMPLETE": teardown.Deleted, "DELETE_FAILED": teardown.FailedEarlier,
}

func (t *Tree) convert(r *Resource) *teardown.Resource {
	state := states[r.Status]
	if t.Failed(r) {
		state = teardown.Failed
	}
	return &teardown.Resource{
		ID: r.Physical, Name: r.Logical, Type: r.Type, Fate: fates[t.Disposition(r)], State: state, Changed: r.Updated,
		Workload: t.Workload(r), InVPC: r.Stack.Template[r.Logical].InVPC, Dependable: !t.MayFail(r), RetriedFor: RetriesFor,
		Custom: r.Custom(), Nested: r.Type == NestedType, Unread: r.Unread,
	}
}
