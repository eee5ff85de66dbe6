package awssim

import "slices"

// Part is the state of an ENI, a security group, a rule or a subnet, for comparing two runs.
type Part struct {
	ID     string
	Gone   bool
	Groups int // how many security groups an ENI has
	// Abandoned says that its owners are gone or being deleted, or that a stack means to delete it.
	Abandoned bool
	// Blocks holds the security groups, subnets and VPCs that it blocked or lay in when it was made.
	Blocks []string
}

// Parts returns every part that was ever made. Those of one kind are in the order of their creation.
func (w *World) Parts() []Part {
	defer w.lock()()
	parts := each(w.eniList, func(e *eni) Part {
		staying := slices.ContainsFunc(e.owners, func(o *Owner) bool { return o.state == Alive && !w.markedForDeletion(o.ID) })
		return Part{
			ID: e.ID, Gone: e.gone, Groups: len(e.Groups), Abandoned: w.markedForDeletion(e.ID) || len(e.owners) > 0 && !staying,
			Blocks: append([]string{e.Subnet, e.VPC}, e.firstGroups...),
		}
	})
	for _, n := range slices.Concat(w.nodeList[subnetNode], w.nodeList[groupNode], w.nodeList[ruleNode]) {
		blocks := []string{n.vpc, n.rule.Group, n.rule.Peer}
		for _, r := range n.rules {
			blocks = append(blocks, r.rule.Peer)
		}
		blocks = where(blocks, func(id string) bool { return id != "" && id != n.id })
		parts = append(parts, Part{ID: n.id, Gone: n.gone, Abandoned: w.markedForDeletion(n.id) || w.ownerless(n.id), Blocks: blocks})
	}
	return parts
}

// ENIs returns the ids of the ENIs that the stack's resources have or are, in the order of their logical ids.
func (s *Stack) ENIs() []string {
	defer s.w.lock()()
	return s.enis()
}

func (s *Stack) enis() (ids []string) {
	for _, r := range s.sorted() {
		switch {
		case r.nested != nil:
			ids = append(ids, r.nested.enis()...)
		case r.owner != nil:
			ids = append(ids, each(r.owner.enis, func(e *eni) string { return e.ID })...)
		case s.w.enis[r.physical] != nil:
			ids = append(ids, r.physical)
		}
	}
	return ids
}
