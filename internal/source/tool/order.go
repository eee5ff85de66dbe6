package tool

import (
	"cmp"

	"github.com/enisweep/enisweep/internal/graph"
	"github.com/enisweep/enisweep/internal/teardown"
)

// ordered is an object or a change, with the resource that stands for it in a teardown.
type ordered struct {
	*Object
	resource *teardown.Resource
}

// orderByDependency has each object deleted before all that it depends on. A step that is no resource stands
// for each Node, so that 1,000 instances which depend on 1,000 others take 2,000 links and not a million.
func orderByDependency(objects []ordered) {
	nodes := map[string]*teardown.Resource{}
	for _, x := range objects {
		nodes[x.Node] = cmp.Or(nodes[x.Node], &teardown.Resource{})
		nodes[x.Node].Then = append(nodes[x.Node].Then, x.resource)
	}
	for _, x := range objects {
		for _, name := range x.DependsOn {
			if node := nodes[name]; node != nil && name != x.Node {
				x.resource.Then = append(x.resource.Then, node)
			}
		}
	}
}

// orderInRounds is Pulumi's order. Its last round has all that depends on nothing else which is deleted, the
// round before that all that depends only on those, and so on. Its state lists each resource after its dependencies.
func orderInRounds(objects []ordered) {
	var starts []*teardown.Resource // of the rounds, from the last to the first
	roundOf := map[string]int{}
	for _, x := range objects {
		round := 0
		for _, name := range x.DependsOn {
			if later, deleted := roundOf[name]; deleted {
				round = max(round, later+1)
			}
		}
		if roundOf[x.Node] = round; round == len(starts) {
			starts = append(starts, &teardown.Resource{})
		}
		starts[round].Then = append(starts[round].Then, x.resource)
		if round > 0 {
			x.resource.Then = append(x.resource.Then, starts[round-1])
		}
	}
}

// orderFirst puts the resources before the deletion of all objects that pass the test.
func orderFirst(first []*teardown.Resource, objects []ordered, test func(*Object) bool) {
	step := &teardown.Resource{}
	for _, x := range objects {
		if test(x.Object) {
			step.Then = append(step.Then, x.resource)
		}
	}
	for _, r := range first {
		r.Then = append(r.Then, step)
	}
}

// beforeAny returns all that is deleted before at least one of the targets.
func beforeAny(resources, targets []*teardown.Resource) map[*teardown.Resource]bool {
	previous := map[*teardown.Resource][]*teardown.Resource{}
	for first := range graph.Reach(&teardown.Resource{Then: resources}, func(r *teardown.Resource) []*teardown.Resource { return r.Then }) {
		for _, then := range first.Then {
			previous[then] = append(previous[then], first)
		}
	}
	end := &teardown.Resource{}
	previous[end] = targets
	return graph.Reach(end, func(r *teardown.Resource) []*teardown.Resource { return previous[r] })
}
