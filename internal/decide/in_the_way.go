package decide

import (
	"slices"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// inTheWay answers the condition NothingElseBlocks: would the deletion succeed if this plan were carried out?
//
// In a stack the answer is the same for every write. A blocked target makes the sweeper answer
// FAILED, which keeps all of its targets, and any other blocked resource may keep one from its turn.
type inTheWay struct {
	// byTarget has a single entry, under "", if there is a stack.
	byTarget map[string]*obstacles
	inStack  bool
	// holding has the findings that are to blame.
	holding map[*Finding]bool
	// These are the conditions NothingStays and FitsInRetries, which are the same for every write.
	somethingStays, fitsInRetries bool
}

// obstacles sums up the blockers of a target.
type obstacles struct {
	allGo Fact
	// allOthersGo leaves out those whose write has failed, so that such a write can be tried again.
	allOthersGo Fact
	// allLeft says that each one that may not go is left to CloudFormation.
	allLeft bool
	// slowRemoval says that one of them is an endpoint, load balancer or mount target that is about to be deleted.
	slowRemoval bool
}

func (d *decider) whatIsInTheWay() *inTheWay {
	way := &inTheWay{byTarget: map[string]*obstacles{}, inStack: d.Stack != nil, holding: map[*Finding]bool{}}
	way.fitsInRetries = d.fitsInRetries()
	way.somethingStays = slices.ContainsFunc(slices.Concat(d.findings, d.disputed), func(f *Finding) bool {
		return len(f.prevents) > 0 && (f.class() >= ownerUnknown || f.awaitsTurn())
	})
	needed := d.neededByWrites()
	if needed == nil {
		return way
	}
	justifying := d.resourcesWithTheirTurn()
	for _, f := range d.findings {
		goes := d.goes(f, needed).and(d.turnComes(f, justifying))
		// What blocks only targets that may stay is of no concern, unless it also blocks something that will be deleted.
		left := d.leaves(f) && (f.Depth == Full || f.class() == stackMayDelete) || d.cannotAwaitTurn(f)
		way.holding[f] = goes == No && (f.outside || f.Depth < Full && !left)
		for _, key := range way.keys(f) {
			if way.byTarget[key] == nil {
				way.byTarget[key] = &obstacles{allGo: Yes, allOthersGo: Yes, allLeft: true}
			}
			o := way.byTarget[key]
			o.allGo = o.allGo.and(goes)
			if f.class() != writeFailed {
				o.allOthersGo = o.allOthersGo.and(goes)
			}
			o.allLeft = o.allLeft && (goes != No || left)
		}
	}
	d.noteSlowRemovals(way)
	return way
}

// noteSlowRemovals counts only those that nothing forbids. Another may be waiting for the very write that would wait for it.
func (d *decider) noteSlowRemovals(way *inTheWay) {
	for _, f := range d.findings {
		if !f.isSlowRemoval() {
			continue
		}
		if _, refusal := authorize(*f.Write, d.evidence(f, way)); refusal == nil || refusal.Fact == NotRead || refusal.Condition == StackIdle {
			for _, key := range way.keys(f) {
				way.byTarget[key].slowRemoval = true
			}
		}
	}
}

func (w *inTheWay) slowRemovalComesFirst(f *Finding) bool {
	return slices.ContainsFunc(w.keys(f), func(key string) bool { return w.byTarget[key] != nil && w.byTarget[key].slowRemoval })
}

// resourcesWithTheirTurn returns the resources for whose sake a write could be made now.
func (d *decider) resourcesWithTheirTurn() map[*stack.Resource]bool {
	resources := map[*stack.Resource]bool{}
	for _, f := range d.findings {
		for _, id := range f.turn.madeFor {
			if r := d.Stack.Member(id); r != nil && !f.outside && f.needsTargetDeleted() && f.turn.reached == Yes {
				resources[r] = true
			}
		}
	}
	return resources
}

// turnComes says whether a blocker whose write awaits its turn can wait, without keeping those resources from being
// deleted. A sweeper is gone by then, so for it the blocker stays and the stack is bound to fail.
func (d *decider) turnComes(f *Finding, resources map[*stack.Resource]bool) Fact {
	if f.outside || !f.awaitsTurn() {
		return Yes
	}
	return known(!d.req.InStack && !d.comesBefore(f.prevents, resources))
}

func (w *inTheWay) keys(f *Finding) []string {
	if w.inStack && len(f.prevents) > 0 {
		return []string{""}
	}
	return f.prevents
}

// neededByWrites returns the stack's resources whose deletion justifies the proposed
// writes. It is nil if all that is proposed is the removal of orphans.
func (d *decider) neededByWrites() map[*stack.Resource]bool {
	var ids map[string]bool
	for _, f := range d.findings {
		if f.outside || !f.needsTargetDeleted() {
			continue
		}
		if ids == nil {
			ids = map[string]bool{}
		}
		switch f.Write.Reason {
		case report.RevokeRuleInVPC:
			ids[f.Group.VPC] = true
		case report.RevokeRuleInDeleted:
			ids[f.Group.ID] = true
		case report.DeleteGuardDutyEndpoint, report.DeleteLoadBalancer:
			ids[f.ENI.VPC] = true
		case report.DeleteUnknownENI:
			// With a security group that stays, it is the subnet's deletion that the ENI could not outlive.
			ids[f.ENI.Subnet] = ids[f.ENI.Subnet] || len(d.groupsThatStay(f.ENI.ENI)) > 0
		}
	}
	if ids == nil {
		return nil
	}
	needed := map[*stack.Resource]bool{}
	for _, r := range d.Stack.Resources() {
		if r.Network() && (ids[r.Physical] || d.depths[r.Physical] == Full) {
			needed[r] = true
		}
	}
	return needed
}

// goes says whether a blocker will be out of the way in time, without anybody's help.
func (d *decider) goes(f *Finding, needed map[*stack.Resource]bool) Fact {
	class := f.class()
	switch {
	case len(f.prevents) == 0 || class == stackDeletes:
		return Yes
	case class != orphaned && class != removable:
		return No
	}
	e := d.evidenceAboutItself(f)
	nobodys := e[InThisAccount].and(e[VPCNotProtected]).and(e[NoKeepTag]).and(e[InNoStack])
	switch {
	case f.outside:
		// This sweep does not remove it, and another sweeper may. Waiting for that is needed only
		// if it would keep a needed deletion from its turn; otherwise the two could wait for each other.
		return nobodys.and(known(!d.comesBefore(f.prevents, needed)))
	case class == orphaned && f.Kind == network.KindENI:
		return No // it goes first, which also shows whether IAM allows writes here at all
	case class == orphaned:
		return nobodys
	}
	return nobodys.and(e[Confirmed])
}

// comesBefore reports whether any of the ids is one of the resources, or must be deleted before one.
func (d *decider) comesBefore(ids []string, resources map[*stack.Resource]bool) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		first := d.Stack.Member(id)
		for r := range resources {
			if r == first || d.Stack.Before(first, r) {
				return true
			}
		}
		return false
	})
}

func (w *inTheWay) clearFor(f *Finding) Fact {
	fact := readIf(len(w.keys(f)) > 0)
	for _, key := range w.keys(f) {
		switch o := w.byTarget[key]; {
		case o == nil:
			fact = fact.and(NotRead)
		case f.class() == writeFailed:
			fact = fact.and(o.allOthersGo)
		default:
			fact = fact.and(o.allGo)
		}
	}
	return fact
}

// allLeft reports whether all that keeps the finding's write from being allowed is left to CloudFormation.
func (w *inTheWay) allLeft(f *Finding) bool {
	return !slices.ContainsFunc(w.keys(f), func(key string) bool { return !w.byTarget[key].allLeft })
}

// heldUpBy reports whether a blocker of something that is no target at full depth keeps a write from being allowed.
func (w *inTheWay) heldUpBy(f *Finding) bool { return w.holding[f] }

// mostWaitedFor is how many of the blockers that a write waits for are named.
const mostWaitedFor = 3

// noteWhatWritesWaitFor marks the writes that will not be made until a person has cleared something else.
func (w *inTheWay) noteWhatWritesWaitFor(findings []*Finding) {
	byKey, byGroup := map[string][]string{}, map[string][]string{}
	note := func(index map[string][]string, f *Finding, keys ...string) {
		for _, key := range keys {
			if len(index[key]) < mostWaitedFor {
				index[key] = append(index[key], f.ID)
			}
		}
	}
	for _, f := range findings {
		if isBlocked(f) {
			note(byKey, f, w.keys(f)...)
			note(byGroup, f, f.groupsUsed()...)
		}
	}
	for _, f := range findings {
		switch {
		case !f.Verdict.Writes() || f.Refusal == nil || f.Refusal.Fact != No:
		case f.needsTargetDeleted():
			for _, key := range w.keys(f) {
				f.WaitsFor = append(f.WaitsFor, byKey[key]...)
			}
			f.WaitsFor = slices.Compact(slices.Sorted(slices.Values(f.WaitsFor)))
		case f.Rule != nil:
			f.WaitsFor = network.OfKind(byGroup[f.Rule.ReferencedGroupID], network.KindENI)
		default:
			f.WaitsFor = byGroup[f.ID]
		}
	}
}

// groupsUsed returns the security groups that the blocker keeps from being deleted.
func (f *Finding) groupsUsed() []string {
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
