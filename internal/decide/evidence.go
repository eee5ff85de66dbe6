package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
)

// availableFor is how long an ENI of unknown origin must have been available.
const availableFor = 10 * time.Second

// evidence works out each condition of authorize.go for a proposed write. It goes back
// to what was read, so that a mistake in a rule is not enough to allow a write.
func (d *decider) evidence(f *Finding, way *inTheWay) Evidence {
	e := d.evidenceAboutItself(f)
	e[TargetWillBeDeleted] = known(f.Depth == Full && !f.outside)
	e[NothingFailed] = known(d.activity.Failed == nil).and(readIf(len(d.unread) == 0))
	e[NothingElseBlocks] = way.clearFor(f).and(readIf(d.wholeStackRead))
	e[NothingStays] = known(!way.somethingStays).and(readIf(d.confirmed && d.ReadErrorFor(f) == nil))
	e[HasItsTurn] = f.turn.reached.and(readIf(len(d.unread) == 0))
	e[TargetBeingRetried] = known(!d.req.Watches || d.targetBeingRetried(f))
	e[FitsInRetries] = known(way.fitsInRetries)
	e[SlowRemovalsFirst] = known(!way.slowRemovalComesFirst(f))
	e[StackIdle] = known(d.idle || f.Write.Reason == report.DeleteOrphanWithAddress && !slices.ContainsFunc(d.Stack.Resources(), d.Stack.MayFail))
	e[AllRead] = readIf(d.confirmed && d.Fresh.Stack && d.wholeStackRead && d.ReadErrorFor(f) == nil)
	e[DeletionUnderWay] = d.deletionUnderWay(f)
	e[NotDryRun] = known(!d.req.DryRun)
	return e
}

func (d *decider) inProtectedVPC(f *Finding) bool {
	return slices.Contains(d.req.ProtectedVPCs, f.VPC()) || d.VPCTags[f.VPC()].Keep()
}

// evidenceAboutItself is the part that does not depend on the stack's progress or on other blockers.
func (d *decider) evidenceAboutItself(f *Finding) Evidence {
	var e Evidence
	switch f.Kind {
	case network.KindENI:
		e = d.eniEvidence(f)
	case network.KindSecurityGroup:
		e = d.groupEvidence(d.groups[f.ID])
	case network.KindRule:
		e = d.ruleEvidence(f)
	case network.KindTargetGroup:
		e = d.targetGroupEvidence(f)
	}
	e[InTarget] = known(!f.outside && f.Depth > None)
	_, tagsRead := d.VPCTags[f.VPC()]
	e[VPCNotProtected] = known(!d.inProtectedVPC(f)).and(readIf(tagsRead))
	// Whoever agrees to a plan is told that ENIs which become orphans meanwhile are deleted too.
	e[Confirmed] = known(d.req.Consent.Any || d.req.Consent.IDs[f.ID] || f.ENI != nil && f.Owner.State == owners.Gone)
	return e
}

// gone is the fact that an owner no longer exists.
func gone(o *owners.Owner) Fact {
	if o == nil || o.State == owners.Unknown {
		return NotRead
	}
	return known(o.State == owners.Gone)
}

func (f *Finding) inNoStack() Fact {
	if f.Ownership == nil {
		return NotRead
	}
	return f.Ownership.inNoStack
}

func (d *decider) eniEvidence(f *Finding) Evidence {
	eni, owner := f.ENI, f.Owner
	unlisted := d.Stack.Listing(eni.ID) == nil && (eni.Tags.Stack() == "" || d.Stack.Stack(eni.Tags.Stack()) != nil)
	e := Evidence{
		InThisAccount:    known(eni.Account == d.Account),
		NoKeepTag:        known(!eni.Tags.Keep()),
		InNoStack:        known(unlisted),
		VPCWillBeDeleted: known(d.willBeDeleted(eni.VPC)),
	}
	if f.Ownership != nil {
		e[InNoStack] = e[InNoStack].and(f.Ownership.inNoStack)
	}
	switch {
	case owner.Deletable != nil:
		e[NoKeepTag] = e[NoKeepTag].and(known(!owner.Users[0].Tags.Keep()))
		e[OwnerGone] = gone(&owner.Deletable.Creator)
		e[NotProtected] = known(!owner.Deletable.Protected)
		e[OptedIn] = known(d.optedIn(AlsoDeleteFor(owner.Deletable.Kind)))
	case owner.State == owners.Unknown:
		e[NotProtected] = known(len(eni.ElasticIPs) == 0)
		e[NotBetweenAttachments] = known(!d.betweenAttachments(f))
		e[Unused] = known(eni.Available()).and(readIf(d.age(availableTimer(eni.ID)) >= availableFor))
	default:
		// Every pass asks afresh about the owner of an available ENI. Only one that reads everything does for an attached ENI.
		e[OwnerGone] = gone(owner).and(readIf(d.Fresh.Everything || d.Fresh.ENIs && eni.Available()))
		e[Unused] = known(eni.Available())
		e[OwnerNotStarting] = d.ownerNotStarting(f)
		e[NotProtected] = known(len(eni.ElasticIPs) == 0)
		e[StillAttached] = known(d.stillAttached(f))
	}
	return e
}

// The listings that can show that a security group is in use.
var usesOfGroups = []network.Kind{network.KindENI, network.KindSecurityGroup, network.KindRule, network.KindAssociation}

func (d *decider) usesOfGroupsRead() Fact {
	return readIf(d.confirmed && d.failed(usesOfGroups...) == nil)
}

func (d *decider) groupEvidence(g *group) Evidence {
	return Evidence{
		InThisAccount:    known(g.Account == d.Account),
		NoKeepTag:        known(!g.Tags.Keep()),
		InNoStack:        g.ownership.inNoStack,
		OwnerGone:        gone(g.cluster),
		VPCWillBeDeleted: known(d.willBeDeleted(g.VPC)),
		VPCOutOfUse:      known(d.outOfUse[g.VPC]).and(d.usesOfGroupsRead()),
		Unused:           known(g.enis+g.rules+g.associations == 0).and(d.usesOfGroupsRead()),
	}
}

func (d *decider) ruleEvidence(f *Finding) Evidence {
	holder, referenced := d.groups[f.Rule.GroupID], d.groups[f.Rule.ReferencedGroupID]
	e := Evidence{
		InThisAccount:      known(holder.Account == d.Account),
		NoKeepTag:          known(!f.Rule.Tags.Keep() && !holder.Tags.Keep()),
		InNoStack:          f.inNoStack(),
		OwnerGone:          gone(referenced.cluster),
		OptedIn:            known(d.optedIn(props.ForeignRules)),
		GroupWillBeDeleted: known(holder.deletedByOthers),
		VPCWillBeDeleted:   known(d.willBeDeleted(holder.VPC)),
		VPCOutOfUse:        known(d.outOfUse[holder.VPC]).and(d.usesOfGroupsRead()),
		Unused:             known(referenced.enis == 0).and(d.usesOfGroupsRead()),
	}
	// Only ForeignRules allows a change to somebody's group, and a group that is somebody's is not deleted.
	if !holder.mayBeDeletedByOthers && f.Write.Reason != report.RevokeForeignRule {
		e[InNoStack] = e[InNoStack].and(holder.ownership.inNoStack)
	}
	if !referenced.deletedByOthers {
		e[InNoStack] = e[InNoStack].and(referenced.ownership.inNoStack)
	}
	return e
}

func (d *decider) targetGroupEvidence(f *Finding) Evidence {
	return Evidence{
		InThisAccount:    Yes, // the listing shows no other account's
		NoKeepTag:        known(f.Ownership.Code != report.KeepTag),
		InNoStack:        f.inNoStack(),
		OwnerGone:        gone(f.Owner).and(readIf(d.Fresh.Everything)),
		OptedIn:          known(d.optedIn(props.KubernetesLoadBalancers)),
		VPCWillBeDeleted: known(d.willBeDeleted(f.Targets[0])),
	}
}

// ReadErrorFor returns a failed read on which the finding's write depends, or nil.
func (s *Snapshot) ReadErrorFor(f *Finding) *ReadError {
	switch {
	case f.needsTargetDeleted(), f.Kind == network.KindTargetGroup:
		for i, e := range s.ReadErrors {
			if e.Of != network.KindTargetGroup { // a target group blocks nothing
				return &s.ReadErrors[i]
			}
		}
	case f.Kind == network.KindSecurityGroup || f.Kind == network.KindRule:
		return cmp.Or(s.failed(usesOfGroups...), s.failed(network.KindVPC))
	}
	return s.failed(network.KindVPC)
}
