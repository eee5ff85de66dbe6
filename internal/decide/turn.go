package decide

import (
	"cmp"
	"slices"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// A template only forecasts what will be deleted. Whatever comes first may fail, and the rest then survives. So a
// write is made only for the sake of a security group, subnet or VPC that is being deleted now, or is next.

// turn says whether what a write is made for has its turn.
type turn struct {
	reached Fact
	// madeFor holds the ids of the security groups, subnets and VPCs whose deletion justifies the write.
	madeFor []string
	// ahead holds the resources that must be deleted before those, and that may fail to be.
	ahead []*stack.Resource
}

// turnOf takes the first of the ways to justify the finding's write that has its turn, or else the last.
func (d *decider) turnOf(f *Finding) turn {
	t := turn{reached: No}
	for _, ids := range d.justifications(f) {
		if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return !d.willBeDeleted(id) }) {
			continue
		}
		t = turn{madeFor: ids}
		for _, id := range ids {
			if r := d.Stack.Member(id); r != nil {
				t.ahead = append(t.ahead, d.Stack.AheadOf(r)...)
			}
		}
		if t.reached = known(len(t.ahead) == 0); t.reached == Yes {
			break
		}
	}
	return t
}

// justifications returns the ways to justify the finding's write. Each lists what must all be deleted.
func (d *decider) justifications(f *Finding) [][]string {
	switch f.Write.Reason {
	case report.DeleteUnknownENI:
		var groups []string
		if mayGoWithItsGroups(f.ENI.ENI, f.Owner) {
			groups = f.ENI.Groups
		}
		return [][]string{{f.ID}, groups, {d.subnetOrVPC(f.ENI.ENI)}}
	case report.RemoveGroupsFromENI:
		return [][]string{slices.DeleteFunc(slices.Clone(f.ENI.Groups), func(id string) bool { return !d.willBeDeleted(id) })}
	case report.DeleteOrphanWithAddress, report.DeleteMountTarget:
		return slices.Collect(slices.Chunk(f.prevents, 1))
	case report.RevokeRuleInDeleted:
		return [][]string{{d.groupOrVPC(f.Rule.ReferencedGroupID), f.Rule.GroupID}}
	case report.RevokeRuleInVPC:
		return [][]string{{d.groupOrVPC(f.Rule.ReferencedGroupID), f.VPC()}}
	case report.RevokeForeignRule:
		return [][]string{{d.groupOrVPC(f.Rule.ReferencedGroupID)}}
	}
	return [][]string{{f.VPC()}}
}

// subnetOrVPC returns the ENI's subnet or, if nobody deletes that subnet by name, the VPC that it must be deleted for.
func (d *decider) subnetOrVPC(e *network.ENI) string {
	if d.Stack.Member(e.Subnet) != nil || d.depths[e.Subnet] == Full {
		return e.Subnet
	}
	return e.VPC
}

// groupOrVPC is the same for a security group.
func (d *decider) groupOrVPC(id string) string {
	if d.groups[id].deletedByOthers {
		return id
	}
	return d.groups[id].VPC
}

// awaitsTurn reports whether the finding proposes a write that a resource which may fail keeps from being made.
func (f *Finding) awaitsTurn() bool { return f.needsTargetDeleted() && len(f.turn.ahead) > 0 }

// Ahead returns a resource that must be deleted before the finding's write is justified, or nil.
func (f *Finding) Ahead() *stack.Resource { return cmp.Or(f.turn.ahead...) }

// blocksOwnTurn reports whether that resource cannot be deleted until the blocker is gone, so that the turn never comes.
func (d *decider) blocksOwnTurn(f *Finding) bool {
	return slices.ContainsFunc(f.turn.ahead, func(r *stack.Resource) bool {
		return slices.ContainsFunc(f.prevents, func(id string) bool { return d.Stack.Before(d.Stack.Member(id), r) })
	})
}

// cannotAwaitTurn reports whether the sweep must end before the blocker's turn comes. What comes first
// is waiting for the sweeper's answer, or for a person to delete the stack again.
func (d *decider) cannotAwaitTurn(f *Finding) bool {
	return f.awaitsTurn() && d.idle && !d.req.Watches && !d.req.DryRun && !d.blocksOwnTurn(f)
}
