package permit

import (
	"slices"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/teardown"
)

// remainingBlockers answers the condition NothingElseBlocks: would the deletion succeed if this plan were carried out?
//
// Where one operation deletes everything, the answer is the same for every write. A blocked target makes a
// sweeper answer FAILED, which keeps all of its targets, and any other blocked resource may keep one from its turn.
type remainingBlockers struct {
	// byTarget has a single entry, under "", for one operation. It is empty if only the removal of orphans is proposed.
	byTarget     map[string]*blockersOfTarget
	oneOperation bool
	staying      map[*Ruling]bool // the blockers that will not be removed
}

type blockersOfTarget struct {
	allRemoved fact.Fact
	// allOthersRemoved leaves out those whose write has failed, so that such a write can be tried again.
	allOthersRemoved fact.Fact
	// slowRemoval says that one of them is an endpoint, load balancer or mount target that is about to be deleted.
	slowRemoval bool
}

func findRemaining(v *evidence, rulings []*Ruling) *remainingBlockers {
	t := v.Teardown
	b := &remainingBlockers{byTarget: map[string]*blockersOfTarget{}, oneOperation: len(t.Resources) > 0, staying: map[*Ruling]bool{}}
	proposed := slices.DeleteFunc(slices.Clone(rulings), func(r *Ruling) bool { return !r.IsLastBlockerOfTarget() })
	if len(proposed) == 0 {
		return b
	}
	needed, withTheirTurn := neededBy(t, proposed), resourcesWithTheirTurn(t, proposed)
	for _, r := range rulings {
		removed := willBeRemoved(v, r, needed).And(turnComes(t, r, withTheirTurn))
		if removed == fact.No {
			b.staying[r] = true
		}
		for _, key := range b.keys(r) {
			if b.byTarget[key] == nil {
				b.byTarget[key] = &blockersOfTarget{allRemoved: fact.Yes, allOthersRemoved: fact.Yes}
			}
			all := b.byTarget[key]
			all.allRemoved = all.allRemoved.And(removed)
			if r.Class() != classify.WriteFailed {
				all.allOthersRemoved = all.allOthersRemoved.And(removed)
			}
		}
	}
	return b
}

func (b *remainingBlockers) keys(r *Ruling) []string {
	if b.oneOperation && len(r.BlocksDeletionOf) > 0 {
		return []string{""}
	}
	return r.BlocksDeletionOf
}

// neededBy returns the resources whose deletion justifies the proposed writes.
func neededBy(t *teardown.Teardown, proposed []*Ruling) map[*teardown.Resource]bool {
	ids := map[string]bool{}
	for _, r := range proposed {
		switch r.Write.Reason {
		case report.RevokeRuleInVPC, report.DeleteGuardDutyEndpoint, report.DeleteLoadBalancer:
			ids[r.VPC()] = true
		case report.RevokeRuleInDeleted:
			ids[r.Group.ID] = true
		case report.DeleteUnknownENI:
			// If one of this ENI's groups is not being deleted, only deleting its subnet justifies deleting it.
			ids[r.ENI.Subnet] = ids[r.ENI.Subnet] || len(classify.GroupsThatStay(t, r.ENI.ENI)) > 0
		}
	}
	needed := map[*teardown.Resource]bool{}
	for _, r := range t.Resources {
		if r.Network() && (ids[r.ID] || t.Depth(r.ID) == teardown.Full) {
			needed[r] = true
		}
	}
	return needed
}

// resourcesWithTheirTurn returns the resources for whose sake a write could be made now.
func resourcesWithTheirTurn(t *teardown.Teardown, proposed []*Ruling) map[*teardown.Resource]bool {
	resources := map[*teardown.Resource]bool{}
	for _, r := range proposed {
		for _, id := range r.turn.madeFor {
			if resource := t.EC2Resource(id); resource != nil && r.turn.reached == fact.Yes {
				resources[resource] = true
			}
		}
	}
	return resources
}

// willBeRemoved says whether a blocker will be out of the way in time, without anybody's help.
func willBeRemoved(v *evidence, r *Ruling, needed map[*teardown.Resource]bool) fact.Fact {
	class := r.Class()
	switch {
	case len(r.BlocksDeletionOf) == 0 || class == classify.ToolDeletes:
		return fact.Yes
	case !classify.IsWrite(r.Code):
		return fact.No
	}
	e := v.aboutItself(r.Finding)
	nobodys := e[InThisAccount].And(e[VPCNotProtected]).And(e[NoKeepTag]).And(e[InNoStack])
	switch {
	case r.BlocksNoTarget:
		// This sweep does not remove it, and another sweeper may. Waiting for that is needed only
		// if it would keep a needed deletion from its turn; otherwise the two could wait for each other.
		return nobodys.And(fact.Known(!holdsBack(v.Teardown, r, needed)))
	case class == classify.Orphaned && r.Kind == network.KindENI:
		return fact.No // it goes first, which also shows whether IAM allows writes here at all
	case class == classify.Orphaned:
		return nobodys
	}
	return nobodys.And(e[Consented])
}

// turnComes says whether a blocker whose write awaits its turn can wait, without keeping those resources from being
// deleted. A sweep that the tool waits for has ended by then, so for it the blocker stays and the deletion is bound to fail.
func turnComes(t *teardown.Teardown, r *Ruling, resources map[*teardown.Resource]bool) fact.Fact {
	if r.BlocksNoTarget || !r.awaitsTurn() {
		return fact.Yes
	}
	return fact.Known(!t.WaitsForSweep && !holdsBack(t, r, resources))
}

// holdsBack reports whether what the blocker blocks is one of the resources, or must be deleted before one.
func holdsBack(t *teardown.Teardown, r *Ruling, resources map[*teardown.Resource]bool) bool {
	for _, id := range r.BlocksDeletionOf {
		blocked := t.EC2Resource(id)
		for resource := range resources {
			if resource == blocked || t.Before(blocked, resource) {
				return true
			}
		}
	}
	return false
}

func (b *remainingBlockers) clearFor(r *Ruling) fact.Fact {
	isClear := fact.ReadIf(len(b.keys(r)) > 0)
	for _, key := range b.keys(r) {
		switch all := b.byTarget[key]; {
		case all == nil:
			isClear = isClear.And(fact.NotRead)
		case r.Class() == classify.WriteFailed:
			isClear = isClear.And(all.allOthersRemoved)
		default:
			isClear = isClear.And(all.allRemoved)
		}
	}
	return isClear
}

func (b *remainingBlockers) noteSlowRemoval(r *Ruling) {
	for _, key := range b.keys(r) {
		b.byTarget[key].slowRemoval = true
	}
}

func (b *remainingBlockers) slowRemovalComesFirst(r *Ruling) bool {
	return slices.ContainsFunc(b.keys(r), func(key string) bool { return b.byTarget[key] != nil && b.byTarget[key].slowRemoval })
}

// mostWaitedFor is how many of the blockers that a write waits for are named.
const mostWaitedFor = 3

// noteWhatWritesWaitFor marks the writes that will not be made until a person has cleared something else.
func (b *remainingBlockers) noteWhatWritesWaitFor(rulings []*Ruling) {
	byKey, byGroup := map[string][]string{}, map[string][]string{}
	note := func(index map[string][]string, r *Ruling, keys ...string) {
		for _, key := range keys {
			if r.Course == Block && len(index[key]) < mostWaitedFor {
				index[key] = append(index[key], r.ID)
			}
		}
	}
	for _, r := range rulings {
		note(byKey, r, b.keys(r)...)
		note(byGroup, r, groupsUsedBy(r.Finding)...)
	}
	for _, r := range rulings {
		switch {
		case r.Course != Remove || r.Refusal == nil || r.Refusal.Fact != fact.No:
		case r.NeedsTargetDeleted():
			for _, key := range b.keys(r) {
				r.WaitsFor = append(r.WaitsFor, byKey[key]...)
			}
			r.WaitsFor = slices.Compact(slices.Sorted(slices.Values(r.WaitsFor)))
		case r.Rule != nil:
			r.WaitsFor = network.OfKind(byGroup[r.Rule.ReferencedGroupID], network.KindENI)
		default:
			r.WaitsFor = byGroup[r.ID]
		}
	}
}

// groupsUsedBy returns the security groups that the blocker keeps from being deleted.
func groupsUsedBy(f *classify.Finding) []string {
	switch {
	case f.ENI != nil:
		return f.ENI.Groups
	case f.Rule != nil:
		return []string{f.Rule.ReferencedGroupID}
	case f.Kind == network.KindAssociation:
		return []string{f.Dependency.ID}
	}
	return nil
}
