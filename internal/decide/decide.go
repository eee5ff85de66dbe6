// Package decide turns a snapshot of the account into verdicts, permitted writes and
// an outcome. It is pure: it calls nothing, reads no clock and imports no AWS client.
//
// Decide takes these steps, in order. No step changes what an earlier one has set.
//
//	rules_*.go    give each blocker a reason code, and perhaps propose a write
//	turn.go       says what each write is made for, and whether that has its turn
//	progress.go   works out what the stack is waiting for
//	evidence.go   gathers the facts about each proposed write
//	authorize.go  allows or refuses it
//	verdict.go    says what happens to each blocker now
//	outcome.go    says whether the sweep is over, and whether it has failed
//	wants.go      says what the next pass must read
package decide

import (
	"cmp"
	"slices"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/stack"
)

// Decision is all that follows from one snapshot.
type Decision struct {
	// Findings holds the blockers of the targets, and any others that keep a write from being allowed.
	Findings []*Finding
	Permits  []Permit
	// Outcome has no status while there is more to do. IfOutOfTime always has one.
	Outcome, IfOutOfTime Outcome
	// Blocking holds the ids of the findings that a person should be told of, sorted.
	Blocking []string
	// BlockersConfirmed says that, with the stack idle, two passes have read everything and found these same ones.
	BlockersConfirmed bool
	// Deleted says which security groups, subnets and VPCs will or might be deleted.
	Deleted map[string]bool
	// Failed is a resource of the stack that has failed to delete, if one has.
	Failed *stack.Resource
	Wants  Wants
	Timers Timers // for the next pass's Memory
}

// decider holds the inputs of one decision, and the facts that several steps derive from them.
type decider struct {
	*Snapshot
	req Request
	mem Memory
	progress

	depths map[string]Depth // of the targets
	others map[string]bool
	// dropped holds the targets that are being removed from the stack, which may delete or retain them.
	dropped  map[string]bool
	outOfUse map[string]bool // see vpcsOutOfUse
	groups   map[string]*group

	// unread holds the nested stacks that have not been read.
	unread []*stack.Resource
	// wantedOthers is what Snapshot.Others must hold for wholeStackRead.
	wantedOthers   []string
	wholeStackRead bool

	ownGroups     []*stack.Resource          // that the stack will delete
	ownReferences map[[2]string]bool         // from one of those to another, by a rule that is no resource
	groupOrder    map[string]map[string]bool // see mustGoBefore

	firstAttached map[ownerKey]string // for each owner that is gone, its first ENI that could be detached
	detachWorks   bool
	lastHolders   map[string]string // see othersTimer

	// findings holds every blocker, also those that block no target.
	findings []*Finding
	// disputed holds what may not block at all. It is only reported, unless it holds a write back.
	disputed []*Finding
	// fingerprint sums them up, and confirmed says that the previous pass also read everything and found the same.
	fingerprint string
	confirmed   bool
}

type ownerKey struct {
	kind *owners.Kind
	id   string
}

// Decide gives every blocker in the snapshot a verdict.
func Decide(req Request, snap *Snapshot, mem Memory) Decision {
	d := newDecider(req, snap, mem)
	d.findBlockers()
	way := d.whatIsInTheWay()
	out := Decision{Failed: d.activity.Failed, Deleted: d.deletedNetwork()}
	permitted := map[Key]bool{}
	for _, f := range d.findings {
		if f.Write != nil && f.class() != releasing {
			var permit Permit
			permit, f.Refusal = authorize(*f.Write, d.evidence(f, way))
			// Each ENI of a load balancer or endpoint proposes the same write.
			if f.Refusal == nil && f.Attempt.due(d.Began) && !permitted[f.Write.Key] {
				permitted[f.Write.Key] = true
				out.Permits = append(out.Permits, permit)
			}
		}
		f.Verdict, f.Note = d.verdict(f, way)
		if !f.outside || way.heldUpBy(f) {
			out.Findings = append(out.Findings, f)
		}
	}

	way.noteWhatWritesWaitFor(out.Findings)
	blockedOnes := confirmedTimer(d.listBlocking(&out))
	out.BlockersConfirmed = d.running(blockedOnes) || d.idle && d.confirmed
	out.Wants = d.factsWanted(out.Findings)
	out.Wants.OwnersAfter = d.askOwnersAfter()
	due := d.dueStatus(&out)
	out.Outcome, out.IfOutOfTime = d.outcome(&out, due, false), d.outcome(&out, due, true)
	d.pace(&out, due)
	out.Timers = d.nextTimers(due)
	if out.BlockersConfirmed {
		out.Timers[blockedOnes] = cmp.Or(mem.Timers[blockedOnes], snap.Ended)
	}
	out.Findings = append(out.Findings, slices.DeleteFunc(d.disputed, func(f *Finding) bool { return f.outside })...)
	return out
}

func (d *decider) findBlockers() {
	d.applyRules()
	// If it does block, a write would be made in vain. So where there is one to make, it counts like any other blocker.
	if slices.ContainsFunc(d.findings, func(f *Finding) bool { return !f.outside && f.needsTargetDeleted() }) {
		d.findings, d.disputed = append(d.findings, d.disputed...), nil
	}
	d.fingerprint = d.fingerprintOfFindings()
	d.confirmed = d.Fresh.Everything && d.age(unchangedTimer(d.fingerprint)) >= reread.ConfirmAfter
	d.readProgress()
}

func newDecider(req Request, snap *Snapshot, mem Memory) *decider {
	d := &decider{
		Snapshot: snap, req: req, mem: mem, unread: snap.Stack.Unread(), lastHolders: mem.Timers.lastHolders(),
		depths: map[string]Depth{}, others: map[string]bool{}, dropped: map[string]bool{}, groups: map[string]*group{},
		ownReferences: map[[2]string]bool{}, groupOrder: map[string]map[string]bool{}, firstAttached: map[ownerKey]string{},
	}
	for _, t := range d.Targets {
		d.depths[t.ID], d.dropped[t.ID] = t.Depth, t.Basis == RemovedFromStack || t.Basis == InRetry
	}
	for _, id := range d.Others {
		d.others[id] = d.Stack.Pending(d.Stack.Member(id))
	}
	d.outOfUse = d.vpcsOutOfUse()
	d.readActivity()
	d.indexStack()
	for i := range d.SecurityGroups {
		d.groups[d.SecurityGroups[i].ID] = d.newGroup(&d.SecurityGroups[i])
	}
	for _, r := range d.Rules {
		if d.Stack.Member(r.GroupID) != nil && !d.Stack.Pending(d.Stack.Member(r.ID)) {
			d.ownReferences[[2]string{r.GroupID, r.ReferencedGroupID}] = true
		}
	}
	for key, attempt := range mem.Attempts {
		d.detachWorks = d.detachWorks || key.Op == DetachENI && attempt.Result == report.Done
	}
	return d
}

func (d *decider) indexStack() {
	d.wholeStackRead = len(d.unread) == 0
	for _, r := range d.Stack.Resources() {
		kind := network.KindOf(r.Physical)
		if !r.Network() || kind == "" || r.Deleted() || !d.willBeDeleted(r.Physical) {
			continue
		}
		if kind == network.KindSecurityGroup {
			d.ownGroups = append(d.ownGroups, r)
		}
		if d.depths[r.Physical] == None {
			d.wantedOthers = append(d.wantedOthers, r.Physical)
			d.wholeStackRead = d.wholeStackRead && d.others[r.Physical]
		}
	}
}

// applyRules goes from ENIs to rules to security groups, because each can keep the next from being removed.
func (d *decider) applyRules() {
	for _, e := range d.ENIs {
		left := d.add(d.findENI(e))
		for _, id := range e.Groups {
			if g := d.groups[id]; g != nil {
				g.enis, g.enisAreLeft = g.enis+1, g.enisAreLeft || left
			}
		}
	}
	for i, x := range d.Dependencies {
		left := d.add(d.findDependency(&d.Dependencies[i]))
		if g := d.groups[x.ID]; g != nil {
			g.associations, g.associationsAreLeft = g.associations+1, g.associationsAreLeft || left
		}
	}
	for i, r := range d.Rules {
		f := d.findRule(&d.Rules[i])
		// A rule with no finding is one that the stack deletes, which until it is idle may happen at any moment.
		left := d.add(f) && (f != nil || d.idle)
		if g := d.groups[r.ReferencedGroupID]; g != nil {
			g.rules, g.rulesAreLeft = g.rules+1, g.rulesAreLeft || left
		}
	}
	for _, g := range d.SecurityGroups {
		d.add(d.findGroup(d.groups[g.ID]))
	}
	for _, tg := range d.TargetGroups {
		d.add(d.findTargetGroup(tg))
	}
}

// add keeps a finding, unless it is nil, and reports whether the sweeper leaves that thing as it is.
func (d *decider) add(f *Finding) (left bool) {
	if f == nil {
		return true
	}
	d.findings = append(d.findings, f)
	return d.leaves(f)
}
