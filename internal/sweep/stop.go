package sweep

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/teardown"
)

// stop is why a sweep stops. Each driver makes its own result of that.
type stop uint8

const (
	goesOn     stop = iota
	noTarget        // none is being deleted, or none is left
	unreadable      // the ENIs or the teardown cannot be read
	settled         // the status that is due rests on fresh reads
	outOfTime
)

// setDue notes the status that the findings call for.
func (p *pass) setDue(byFindings report.Status) {
	switch {
	case p.TeardownRead:
		p.due = byFindings
	case p.nothingListed():
		p.due = report.Clear // then it makes no difference which targets will be deleted
	}
	p.Next.Time(memory.AnswerDue, "", p.due != "")
}

// nothingListed reports whether the provisional targets hold nothing at all, apart from default security
// groups. One target in another counts, because only the teardown can tell whether it is retained.
func (p *pass) nothingListed() bool {
	inTarget := func(g network.SecurityGroup) bool { return !g.Default() && slices.Contains(p.Provisional, g.VPC) }
	others := len(p.ENIs) + len(p.Rules) + len(p.TargetGroups) + len(p.Dependencies)
	return p.Fresh.ENIs && others == 0 && !slices.ContainsFunc(p.SecurityGroups, inTarget)
}

// stop has the reasons that hold for every driver. readEnough says that this pass has read enough to end with the status that is due.
func (p *pass) stop(readEnough bool) stop {
	switch {
	case p.TeardownRead && len(p.Teardown.Swept()) == 0:
		return noTarget
	case slices.ContainsFunc(p.essentialFailures(), p.endsSweep):
		return unreadable
	case p.due != "" && p.Fresh.ENIs && readEnough:
		return settled
	}
	return goesOn
}

// stopIfOutOfTime blames a failing read if little or nothing has been seen for it.
func (p *pass) stopIfOutOfTime() stop {
	for _, e := range p.essentialFailures() {
		if (e.Of == network.KindENI || !p.TeardownRead) && (len(p.Findings) == 0 || e.For >= time.Minute) {
			return unreadable
		}
	}
	return outOfTime
}

// essentialFailures returns the failing reads without which no answer is possible.
func (p *pass) essentialFailures() []classify.ReadError {
	needsTeardown := p.due != report.Clear || len(p.Findings) > 0
	return slices.DeleteFunc(slices.Clone(p.ReadErrors), func(e classify.ReadError) bool {
		return e.Partial || e.Of != network.KindENI && (e.Of != classify.OfTeardown || !needsTeardown)
	})
}

// endsSweep gives up on a failing read, unless a known blocker would hold the deletion up anyway.
func (p *pass) endsSweep(e classify.ReadError) bool {
	heldUpAnyway := p.AnyOfTarget(func(f *classify.Finding) bool {
		return f.Depth == teardown.Full && !f.Class().In(classify.ToolDeletes, classify.ToolMayDelete) && f.Code != report.StackPending
	})
	return e.GivenUp && (e.Hopeless || cloud.Refused(e.Err) || !heldUpAnyway && !p.patience.ForReads)
}

// stillTrying reports whether a read that matters is failing, and is still waited for.
func (p *pass) stillTrying() bool {
	return slices.ContainsFunc(p.ReadErrors, func(e classify.ReadError) bool {
		return !e.GivenUp && (e.Of != classify.OfTeardown || len(p.Rulings) > 0)
	})
}

// readsConfirmed reports whether two passes have read everything and agree. Blockers
// that keep changing, or errors that come and go, must not put the answer off for ever.
func (p *pass) readsConfirmed() bool {
	overdue := p.Fresh.Everything && p.Memory.Age(memory.AnswerDue, "", p.Began) >= reread.Limit
	return (p.Fresh.Teardown || len(p.Rulings) == 0) && (p.Confirmed && !p.stillTrying() || overdue)
}
