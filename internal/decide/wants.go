package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
)

// Wants says what the next pass must read, and when. Every pass lists the ENIs.
type Wants struct {
	// Everything asks for every listing and every look-up, as an answer and most writes need.
	Everything bool
	// EverythingEvery, unless zero, asks for the same once the last such pass is that old.
	EverythingEvery time.Duration
	// Kinds are those to list again, once the last listing is InventoryEvery old.
	Kinds          []network.Kind
	InventoryEvery time.Duration
	// The stack is read again once it is StackEvery old, and at DueAt unless that is zero:
	// that is when the stack becomes idle, or the grace ends.
	StackEvery time.Duration
	DueAt      time.Time

	// OwnersAfter, unless zero, says that an owner which was not found must be asked about by a call that begins after that time.
	OwnersAfter time.Time

	AllStacks    bool
	NestedStacks []string // by id
	Others       []string // see Snapshot.Others
	Memberships  []string // ids of resources and of stacks
	// Unmet says that something among these four has not been read yet.
	Unmet bool

	// NotBefore, unless zero, is when the next pass begins. Otherwise the loop's backoff decides.
	NotBefore time.Time
	// Slow says that only somebody else can change anything, so passes may be far apart.
	Slow bool
}

const (
	// Once this many owners are known to block, the stacks of further ones would only lengthen the reason.
	enoughBlockedOwners = 10
	// A plan changes nothing, so with very many blockers it need not ask about each.
	mostQuestionsInPlan = 100
)

// factsWanted asks for what the findings lead to. A sweeper in one of a hundred nested
// stacks must not read the other ninety-nine unless its blockers call for that.
func (d *decider) factsWanted(reported []*Finding) Wants {
	var w Wants
	if len(reported) == 0 && !d.asksAboutTargets() {
		return w
	}
	w.AllStacks = len(d.unread) > 0 && (d.Stack.Root().Status.CleaningUp() || slices.ContainsFunc(reported, (*Finding).mayConcernOtherStacks))
	w.NestedStacks = d.nestedStacksThatMatter()
	needsOthers := slices.ContainsFunc(reported, func(f *Finding) bool {
		mayBeAllowed := f.needsTargetDeleted() && (f.Refusal == nil || f.Refusal.Fact == NotRead || f.Refusal.Condition == NotDryRun)
		return mayBeAllowed || f.Kind == network.KindRule && f.Code == report.StackPending
	})
	if needsOthers {
		w.Others = d.wantedOthers
	}
	w.Memberships = d.questions(reported)
	unanswered := slices.ContainsFunc(w.Memberships, func(id string) bool { return !d.answered(id) })
	w.Unmet = w.AllStacks || len(w.NestedStacks) > 0 || needsOthers && !d.wholeStackRead || unanswered
	return w
}

// asksAboutTargets says that the plan is for ids that a person has named, who should hear if a stack has them.
func (d *decider) asksAboutTargets() bool { return d.req.ShowsPlan && d.req.DryRun && d.Stack == nil }

// mayConcernOtherStacks reports whether the rest of the stack could own the blocker, or decide its write or the answer.
func (f *Finding) mayConcernOtherStacks() bool {
	switch class := f.class(); {
	case class == orphaned || class == releasing || class == stackDeletes || f.Code == report.OwnerPending:
		return false
	}
	return f.Code != report.NotProvenOrphan
}

// nestedStacksThatMatter returns the unread ones that a blocked target waits for, or that wait for the sweeper alone.
func (d *decider) nestedStacksThatMatter() []string {
	if len(d.unread) == 0 {
		return nil
	}
	var ids []string
	blocked := d.blockedResources()
	for _, r := range d.unread {
		matters := d.Stack.Before(d.Stack.Self, r) && !d.anyBefore(blocked, r)
		for target := range blocked {
			matters = matters || d.depths[target.Physical] > None && d.Stack.Before(r, target)
		}
		if matters && d.Stack.Pending(r) {
			ids = append(ids, r.Physical)
		}
	}
	return ids
}

func (d *decider) answered(id string) bool {
	return d.Memberships[id].Read || d.Memberships[id].Problem != ""
}

// questions returns the ids to ask CloudFormation about, those that it has answered included, since a stack's status changes.
func (d *decider) questions(reported []*Finding) []string {
	var ids []string
	asked := map[string]bool{"": true}
	ask := func(id string) {
		if !asked[id] && (!d.req.plansOnce() || len(ids) < mostQuestionsInPlan) {
			asked[id], ids = true, append(ids, id)
		}
	}
	for _, t := range d.Targets {
		if t.Depth > None && d.asksAboutTargets() && len(ids) < mostQuestionsInPlan/2 {
			ask(t.ID)
		}
	}
	findings := reported
	if slices.ContainsFunc(reported, (*Finding).needsTargetDeleted) {
		findings = d.findings
	}
	for _, f := range findings {
		if f.ENI != nil && f.Write == nil && f.Ownership != nil && f.Ownership.Of == OfUsers {
			continue
		}
		if f.Ownership != nil {
			ask(f.Ownership.ask)
		}
		if f.Rule != nil {
			ask(d.groups[f.Rule.GroupID].ownership.ask)
			ask(d.groups[f.Rule.ReferencedGroupID].ownership.ask)
		}
	}
	for _, id := range d.questionsAboutOwners(findings) {
		ask(id)
	}
	if d.req.InStack && !d.req.DryRun {
		for _, id := range d.groupsBlockedByTargets() {
			if d.Stack.Member(id) == nil {
				ask(d.questionFor(id))
			}
		}
	}
	return ids
}

// questionsAboutOwners asks whose the live owners are, since one of a stack that is being deleted is worth waiting for.
func (d *decider) questionsAboutOwners(findings []*Finding) []string {
	var ids []string
	mayBlock := map[string]bool{}
	for _, f := range findings {
		if f.ENI == nil || f.Depth < Full {
			continue
		}
		for _, o := range f.ENI.ownerships {
			// A stack's tag is always followed up, because many owners share one answer.
			if o.ask == "" || o.unclaimed() && !d.answered(o.ask) && len(mayBlock) >= enoughBlockedOwners {
				continue
			}
			ids = append(ids, o.ask)
			if o.class() >= blocked {
				mayBlock[o.ask] = true
			}
		}
	}
	return ids
}

// dependsOnStackProgress reports whether what the stack does next could change the blocker's verdict.
func (f *Finding) dependsOnStackProgress() bool {
	switch class := f.class(); {
	case class == removable, class > releasing && f.Code != report.OwnerPending:
		return true
	case f.Owner != nil && (f.Owner.State == owners.Gone || f.Owner.State == owners.Deleting):
		return false
	}
	// Only the stack says that it is being deleted, and that deletion may fail.
	return f.ofThisStack() || f.Owner != nil && f.Owner.State == owners.Alive
}

// awaitsCloudFormation reports whether the blocker may be removed once CloudFormation has got further.
func (d *decider) awaitsCloudFormation(f *Finding) bool {
	progress := []Condition{HasItsTurn, TargetBeingRetried, FitsInRetries, DeletionUnderWay}
	return f.Refusal != nil && slices.Contains(progress, f.Refusal.Condition) || d.req.Watches && f.Depth < Full && f.class() >= writeFailed
}

// pace says how much of what has been read is read again, and when.
func (d *decider) pace(out *Decision, due report.Status) {
	w := &out.Wants
	awaitsRead := has(out, func(f *Finding) bool {
		return !f.outside && d.allowedSoon(f) && f.Refusal.Fact == NotRead && f.Attempt.due(d.Began) && !f.WaitsForOwner()
	})
	// Whoever reads the log during a long wait must find all the blockers there, even if one listing missed some.
	awaitsConfirmation := d.idle && d.ScopeRead && len(out.Findings) > 0 && len(out.Permits) == 0 && !out.BlockersConfirmed && !d.req.plansOnce() && len(d.ReadErrors) == 0
	w.Everything = due != "" && (due != report.Planned || len(out.Findings) == 0) || (awaitsRead || awaitsConfirmation) && !w.Unmet
	switch {
	case w.Everything && d.Fresh.Everything:
		w.NotBefore = d.Ended.Add(reread.ConfirmAfter)
	case w.Everything || w.Unmet:
		w.NotBefore = d.Ended
	}

	// The stack matters little while all that remains is for AWS to release ENIs.
	// Whether it is idle does decide the answer when time runs out.
	nearDeadline := d.req.Deadline.Sub(d.Began) <= time.Minute
	stackMatters := nearDeadline || len(d.activity.Workloads) > 0 || d.failed(OfStack) != nil || !d.idle && has(out, (*Finding).dependsOnStackProgress) ||
		has(out, d.awaitsCloudFormation)
	switch {
	case len(out.Findings) == 0 && d.req.Watches:
		w.StackEvery = 30 * time.Second
	case len(out.Findings) == 0:
		w.StackEvery = time.Hour
	case w.Everything:
		w.StackEvery = 0
	case stackMatters:
		w.StackEvery = 15 * time.Second
	default:
		w.StackEvery = time.Minute
	}
	if stackMatters && !d.idle && !d.activity.Busy && len(out.Findings) > 0 {
		w.DueAt = d.idleAt()
	}
	if graceEnds := d.stuckSince.Add(d.graceWait()); d.idle && d.Began.Before(graceEnds) && has(out, isBlocked) {
		w.DueAt = graceEnds
	}

	// Nothing can be finished while an ENI is in the way, so the other blockers are then listed
	// seldom, unless the stack is at work and may be deleting them.
	for _, f := range out.Findings {
		if f.Kind == network.KindENI && f.Verdict != report.Leave {
			w.InventoryEvery = 5 * time.Minute
			if !d.idle {
				w.InventoryEvery = w.StackEvery
			}
		} else if f.Kind != network.KindENI && f.Verdict != report.Leave && !slices.Contains(w.Kinds, f.Kind) && !d.req.plansOnce() {
			w.Kinds = append(w.Kinds, f.Kind)
		}
	}
	w.Slow = d.idle && len(d.activity.Workloads) == 0 && !has(out, isWaitedFor) && !has(out, d.changesSoon) && has(out, isBlocked)

	// A watch has no answer to confirm, and must still find the blockers that come later or that one listing missed.
	if d.req.Watches {
		w.EverythingEvery, w.Slow = 5*time.Minute, w.Slow || len(out.Findings) == 0
		if !has(out, func(f *Finding) bool { return f.Verdict != report.Leave }) {
			w.EverythingEvery = 30 * time.Second
		}
	}
}
