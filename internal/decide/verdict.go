package decide

import (
	"fmt"
	"time"

	"github.com/enisweep/enisweep/internal/report"
)

func (f Finding) settle(verdict report.Verdict, reason string) Finding {
	f.Verdict, f.Reason, f.When = verdict, reason, Later
	return f
}

func (f Finding) wait(reason string) Finding { return f.settle(report.Wait, reason) }

func (f Finding) leave(reason string) Finding { return f.settle(report.Leave, reason) }

// block is no failure where the target may well be staying.
func (f Finding) block(reason, fix string) Finding {
	f.Fix = fix
	if f.Depth < Full {
		return f.leave(reason)
	}
	return f.settle(report.Block, reason)
}

func (f Finding) write(verdict report.Verdict, reason string, action Action) Finding {
	f = f.settle(verdict, reason)
	f.Action, f.When = action, Now
	return f
}

// ifConfirmed keeps a write that is a judgement within the plan that a person agreed to.
func (d *decider) ifConfirmed(f Finding) Finding {
	if d.req.Confirmed == nil || d.req.Confirmed[f.ID] {
		return f
	}
	return f.block(f.Reason+"; it was not in the plan that was confirmed", "run the sweep again to see the new plan")
}

const (
	// Under a conditional policy EC2 may deny a write to something that is already
	// gone. A denial counts once it has been repeated and the thing is still listed.
	denialRetry, denialProof = 4 * time.Second, 10 * time.Second
	// An accepted write takes a while to show, and is not repeated meanwhile.
	takesEffect = time.Minute
	// Refusals that may be a lagging listing: 2, 4 and 8 seconds apart.
	quickRefusals = 4
)

// afterAttempts revises a write in the light of what became of it before.
func (d *decider) afterAttempts(f Finding) Finding {
	a, tried := d.mem.Attempts[f.Action.Key]
	if !tried || !f.Verdict.Writes() {
		return f
	}
	switch {
	case a.Result == report.Denied && a.Count < 2:
		return d.notBefore(f, a.Last.Add(denialRetry), Soon)
	case a.Result == report.Denied && !d.reached(a.First.Add(denialProof)):
		f.When = min(f.When, Soon)
		return f
	case a.Result == report.Denied:
		return d.cannot(f, fmt.Sprintf("%s, but %s is denied", f.Reason, f.Action.Op), d.fixDenial(f.Action))
	case a.Result == report.Refused && f.Verdict == report.Detach:
		f.Fix = "wait until its service releases it; if it lasts a day, ask AWS Support to remove it"
		return f.wait(f.Reason + "; only its service can detach it")
	case a.Result == report.Refused && a.Count < quickRefusals:
		return d.notBefore(f, a.Last.Add(time.Second<<a.Count), Soon)
	case a.Result == report.Refused:
		f.mayGo = true
		refused := d.cannot(f, f.Reason+", but "+a.Detail, "remove what AWS's message names")
		if refused.Verdict == report.Wait && d.reached(a.Last.Add(takesEffect)) {
			return f
		}
		return refused
	case d.reached(a.Last.Add(takesEffect)):
		return f
	default:
		return f.wait(f.Reason + "; it is being removed")
	}
}

func (d *decider) notBefore(f Finding, at time.Time, meanwhile When) Finding {
	if !d.reached(at) {
		f.When = min(f.When, meanwhile)
	}
	return f
}

// cannot is the verdict for a write that AWS will not take. If the blocker may
// yet go by itself, failing now could fail a stack that would have been deleted.
func (d *decider) cannot(f Finding, reason, fix string) Finding {
	f.Fix = fix
	switch {
	case f.needless:
		return f.leave(reason)
	case f.mayGo && d.inside() && f.Depth == Full && !d.stalled() && !d.outOfPatience():
		return f.wait(reason)
	}
	return f.settle(report.Block, reason)
}
