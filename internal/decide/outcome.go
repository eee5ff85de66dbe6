package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

const (
	// readLimit is how long a failing read may delay the answer. With the
	// call that is under way and the pause before it, that is two minutes.
	readLimit = 90 * time.Second
	// planLimit is how long a dry run waits for its look-ups.
	planLimit = 45 * time.Second
)

// Outcome is how a sweep ends.
type Outcome struct {
	Status report.Status
	// Fails says that CloudFormation is answered FAILED, or that Terraform gets an error.
	Fails bool
	// ReadFailed says that the sweep stopped because the ENIs or the stack could not be read.
	ReadFailed bool
}

// outcome is the one place that ends a sweep, for every trigger. due is the result of dueStatus.
func (d *decider) outcome(out *Decision, due report.Status, outOfTime bool) Outcome {
	graceCutShort := d.idle && d.stuckFor() >= min(d.req.grace(), d.req.Timeout/2)
	switch {
	case d.ScopeRead && !slices.ContainsFunc(d.Targets, d.isLeftToDo):
		return Outcome{Status: report.Clear}
	case d.ScopeRead && !slices.ContainsFunc(d.Targets, func(t Target) bool { return t.Depth > None }):
		return Outcome{Status: report.Skipped}
	case d.mustStopReading(due, outOfTime):
		// A sweeper that cannot read must not be what keeps a stack from being deleted.
		return Outcome{Status: report.Skipped, ReadFailed: true, Fails: d.req.FailsWithoutReading()}
	case due != "" && d.restsOnFreshReads(out, due):
		return Outcome{Status: due, Fails: due == report.Blocked && d.blockedFails(out)}
	case !outOfTime:
		return Outcome{}
	case d.req.InStack && d.blockedFails(out) && (graceCutShort || has(out, writeIsDenied)):
		return Outcome{Status: report.Blocked, Fails: true}
	}
	return Outcome{Status: report.Timeout, Fails: d.timeoutFails(out)}
}

// isLeftToDo is false for a target that is gone. The CLI takes its targets from the stack, so one that turns out to be retained is done with too.
func (d *decider) isLeftToDo(t Target) bool {
	return t.Basis != TargetGone && (t.Basis != Retained || !d.req.ShowsPlan)
}

// FailsWithoutReading reports whether a sweep that could not read the ENIs or the stack has failed.
func (r Request) FailsWithoutReading() bool {
	return r.FailsIfUnfinished && !r.ContinueOnTimeout && !r.DryRun
}

// dueStatus returns the status that the findings call for, or "" while there is something to do or to wait for.
func (d *decider) dueStatus(out *Decision) report.Status {
	// What blocks no target is waited for only to allow a write, and none is allowed while something is blocked.
	blocked := has(out, isBlocked)
	worthWaitingFor := func(f *Finding) bool {
		inVain := blocked && f.outside && isWaitedFor(f)
		return !inVain && d.worthWaitingFor(f)
	}
	switch {
	case !d.ScopeRead && d.nothingListed():
		return report.Clear // then it makes no difference which targets will be deleted
	case !d.ScopeRead, d.req.Watches: // a watch ends when no target is being deleted any more
		return ""
	case d.req.DryRun && (d.planOverdue() || !out.Wants.Unmet && !d.lookupsPending()):
		return report.Planned
	case d.req.DryRun, out.Wants.Unmet, len(out.Permits) > 0, has(out, d.changesSoon):
		return ""
	case !d.req.ContinueOnBlocked && has(out, d.overdue):
		return report.Blocked
	case has(out, worthWaitingFor):
		return ""
	case has(out, func(f *Finding) bool { return f.Verdict != report.Leave }):
		return report.Blocked
	}
	return report.Clear
}

func (d *decider) planOverdue() bool {
	return d.Began.Sub(d.req.Started) >= cmp.Or(d.req.PlanFor, planLimit)
}

// overdue is the table of waits: has the stack been idle for long enough to fail because of this blocker?
//
// Controllers end instances a minute late, and pipelines delete stacks side by side. CloudFormation's
// retries absorb that, so the sweeper must not fail sooner than they would unless waiting cannot help.
func (d *decider) overdue(f *Finding) bool {
	switch {
	case f.Verdict != report.Block || f.Depth < Full || !d.idle:
		return false
	case f.class() == retained, f.Note == StackFailed, f.Refusal != nil && f.Refusal.Condition == NothingFailed, d.req.grace() == 0:
		return true
	case d.stuckFor() < d.graceWait():
		return false
	}
	// Once an ENI is released, the workloads behind it are deleted, and one of them may take this blocker along.
	return len(d.activity.Workloads) == 0 || !d.releasing
}

// graceWait counts from the stack's last activity, and so includes the time that it takes to become idle.
func (d *decider) graceWait() time.Duration { return stack.IdleAfter + d.req.grace() }

// unknownOwnerWait is how long an attached ENI whose owner cannot be told is waited for, before it counts as blocked.
func (d *decider) unknownOwnerWait() time.Duration { return max(20*time.Minute, d.graceWait()) }

// worthWaitingFor reports whether the blocker may yet go, or is within its grace.
func (d *decider) worthWaitingFor(f *Finding) bool {
	switch {
	case f.Verdict == report.Leave:
		return false
	case f.Verdict == report.Wait, f.Refusal != nil && f.Refusal.Condition == FitsInRetries: // CloudFormation is about to give up or get through
		return true
	case f.Depth < Full:
		return false
	}
	return !d.idle || d.stuckFor() < d.graceWait() && d.req.grace() > 0
}

// changesSoon reports whether the blocker's write is about to be allowed, or to be tried again.
func (d *decider) changesSoon(f *Finding) bool {
	if f.class() == writeFailed {
		return !d.deferring && !f.Attempt.believed(d.Began) && (f.Refusal == nil || d.allowedSoon(f))
	}
	return f.Verdict.Writes() && !f.outside && d.allowedSoon(f)
}

func (d *decider) blockedFails(out *Decision) bool {
	if d.req.ContinueOnBlocked || d.req.DryRun {
		return false
	}
	waiting := has(out, isWaitedFor)
	return has(out, func(f *Finding) bool {
		// A write that is refused, with nothing left to wait for, will never be allowed.
		stuck := f.Verdict == report.Block || f.Verdict.Writes() && f.Refusal != nil && !d.allowedSoon(f) && !waiting
		return stuck && (f.Depth == Full || d.req.FailsIfUnfinished)
	})
}

// timeoutFails is false in a stack that has not been idle for long, because CloudFormation's own retries may still get through.
func (d *decider) timeoutFails(out *Decision) bool {
	switch {
	case d.req.ContinueOnTimeout || d.req.DryRun:
		return false
	case d.req.FailsIfUnfinished:
		return true
	case d.req.ContinueOnBlocked && !has(out, isWaitedFor):
		return false
	}
	inTheWay := has(out, func(f *Finding) bool { return f.Depth == Full && f.Verdict != report.Leave })
	return inTheWay && d.idle && d.stuckFor() >= min(cloudFormationRetries, d.req.Timeout/2)
}

// restsOnFreshReads reports whether this pass has read enough to end the sweep with that status.
func (d *decider) restsOnFreshReads(out *Decision, due report.Status) bool {
	stackMatters := len(out.Findings) > 0
	stillTrying := slices.ContainsFunc(d.ReadErrors, func(e ReadError) bool { return !d.givenUpOn(e) && (e.Of != OfStack || stackMatters) })
	switch {
	case !d.Fresh.ENIs:
		return false
	case due == report.Planned && d.planOverdue():
		return true
	case due == report.Planned && stackMatters:
		return !stillTrying // nothing is changed on the strength of a plan
	case stackMatters && !d.Fresh.Stack:
		return false
	}
	// Blockers that keep changing, or errors that come and go, must not put the answer off for ever.
	return d.confirmed && !stillTrying || d.Fresh.Everything && d.age(dueTimer) >= readLimit
}

// givenUpOn reports whether a failing read is no longer waited for. Calls that hang make
// a pass long, so the limit applies to when the next pass would end, were it as long as this one.
func (d *decider) givenUpOn(e ReadError) bool {
	failingFor, pass := d.age(failingTimer(e.Of)), d.Ended.Sub(d.Began)
	return e.Final || e.Partial || failingFor > 0 && failingFor+2*pass >= readLimit
}

// mustStopReading reports whether the ENIs or the stack cannot be read, and there is no reason to keep trying.
// The reason is a blocker that is known to be in the way: the stack could not be deleted any sooner without the sweeper.
// A watch always has a reason, since it holds nothing up.
func (d *decider) mustStopReading(due report.Status, outOfTime bool) bool {
	inTheWay := slices.ContainsFunc(d.findings, func(f *Finding) bool {
		return f.Depth == Full && !f.outside && f.class() != stackDeletes && f.class() != stackMayDelete && f.Code != report.StackPending
	})
	return slices.ContainsFunc(d.ReadErrors, func(e ReadError) bool {
		switch {
		case e.Partial || e.Of != network.KindENI && e.Of != OfStack:
			return false
		case e.Of == OfStack && due == report.Clear && len(d.findings) == 0:
			return false
		case outOfTime && (e.Of == network.KindENI || !d.ScopeRead):
			return len(d.findings) == 0 || d.age(failingTimer(e.Of)) >= time.Minute
		}
		return d.givenUpOn(e) && (e.Final || e.Refused || !inTheWay && !d.req.Watches)
	})
}

// nothingListed reports whether the targets hold nothing at all, apart from default security groups.
// One target in another counts, because only the stack can tell whether it is retained.
func (d *decider) nothingListed() bool {
	inTarget := func(g network.SecurityGroup) bool { return !g.Default() && slices.Contains(d.req.Targets, g.VPC) }
	return d.Fresh.ENIs && len(d.ENIs)+len(d.Rules)+len(d.TargetGroups)+len(d.Dependencies) == 0 && !slices.ContainsFunc(d.SecurityGroups, inTarget)
}

// lookupsPending reports whether a look-up that could change a verdict may yet be answered.
func (d *decider) lookupsPending() bool {
	for _, cluster := range d.Clusters {
		if cluster.Retry {
			return true
		}
	}
	return slices.ContainsFunc(d.findings, func(f *Finding) bool { return f.Code == report.OwnerPending })
}

func has(out *Decision, test func(*Finding) bool) bool {
	return slices.ContainsFunc(out.Findings, test)
}

func isBlocked(f *Finding) bool { return f.Verdict == report.Block }

func isWaitedFor(f *Finding) bool { return f.Verdict == report.Wait }

func writeIsDenied(f *Finding) bool { return f.Code == report.WriteDenied && f.Depth == Full }
