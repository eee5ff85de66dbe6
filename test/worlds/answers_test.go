package worlds

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

const (
	// promptly is how long an orphan may lie free under a running sweeper.
	promptly = 15 * time.Second
	// dawdle is how long after the last thing happened an answer that waited for nothing may come.
	dawdle = 30 * time.Second
	// patience is how long the sweeper must wait for what no API explains.
	patience = 20 * time.Minute
	// nearly is how much before its deadline the sweeper may answer rather than hand over.
	nearly = 7 * time.Second
	// lastHop is the longest chain of invocations that is safe from Lambda's loop detection.
	lastHop = 15
)

// answer is an outcome of a Delete, with the truth at that moment.
type answer struct {
	moment
	awssim.Response
	sweeper
	asked time.Time
}

func (a answer) waited() time.Duration { return a.At.Sub(a.asked) }

func (a answer) has(test func(awssim.Obstacle) bool) bool {
	return slices.ContainsFunc(a.obstacles, test)
}

func (a answer) String() string {
	s := fmt.Sprintf("%s answered %s after %s. In its way:", a.LogicalResourceID, a.Status, a.waited())
	for _, x := range a.obstacles {
		s += fmt.Sprintf("\n  %s %s %v", x.ID, x.Prospect, x.Owners)
	}
	return s
}

func fixed(x awssim.Obstacle) bool { return x.Prospect == awssim.Fixed }

func passing(x awssim.Obstacle) bool { return x.Prospect == awssim.Passing }

func ownedBy(x awssim.Obstacle, kinds ...awssim.Kind) bool {
	return len(x.Owners) > 0 && slices.Contains(kinds, x.Owners[0].Kind)
}

// provenOrphan reports whether x is free, and an API can tell that its owner is gone.
func provenOrphan(x awssim.Obstacle) bool {
	return x.Prospect == awssim.Orphaned && ownedBy(x, lookedUp...) && x.ENI.Operator == "" && !x.Lookalike
}

// opaque reports whether no API can tell what will become of x, and no rule lets it go without knowing.
func opaque(x awssim.Obstacle) bool {
	switch {
	case x.ENI == nil || x.ENI.Tags[awssim.KeepTag] != "":
		return false
	case x.ENI.Account != awssim.Account, x.Lookalike, x.ENI.Operator != "" && x.Prospect <= awssim.Removable:
		return true
	case ownedBy(x, leaky...):
		return x.ENI.Status != awssim.Available || x.Prospect != awssim.Orphaned
	}
	return ownedBy(x, awssim.ECSTask, awssim.AgentCore)
}

// clearsAndExplains holds each answer against what was truly in the way when it was given.
func (v *verdict) clearsAndExplains() {
	for _, req := range v.Requests("Delete") {
		if req.Outcome == nil || req.At.Before(v.start) {
			continue
		}
		n := sweeperNumber(req.Logical)
		a := answer{Response: *req.Outcome, sweeper: v.Sweepers[n], asked: req.At}
		for _, m := range v.moments {
			if m.within(n, req.At, a.At) && m.call.Action == answering && m.at.After(a.at) {
				a.moment = m
			}
			if m.within(n, req.At, a.At) && !v.slowed() && !v.struck(emptied) {
				v.noOrphanWaits(m, a)
			}
		}
		if a.Status == "FAILED" {
			v.failure(a)
		} else {
			v.success(a)
		}
	}
}

func (m moment) within(sweeper int, from, to time.Time) bool {
	return m.number == sweeper && !m.at.Before(from) && !m.at.After(to)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (v *verdict) noOrphanWaits(m moment, a answer) {
	for _, x := range m.obstacles {
		if free := m.at.Sub(latest(x.Since, a.asked)); provenOrphan(x) && free > promptly && !a.Dry {
			twin := ofRDS(x) && slices.ContainsFunc(m.obstacles, func(y awssim.Obstacle) bool { return ofRDS(y) && !provenOrphan(y) })
			if !v.excuse(twin, "kept a database's orphan until a like database had gone") {
				v.breach("4 clears: an orphan was left lying", "%s of %v had been free for %s", x.ID, x.Owners, free)
			}
		}
	}
}

// outOfTime reports whether the sweeper had to answer when it did.
func (v *verdict) outOfTime(a answer) bool {
	return a.waited() >= a.timeout()-nearly || a.hops >= lastHop || v.struckAt(handingOver, a)
}

func (v *verdict) struckAt(action string, a answer) bool {
	return slices.ContainsFunc(v.faults.strikes(), func(s strike) bool { return s.action == action && s.at.After(a.asked) })
}

// attemptOf returns the operation that asked for the answer.
func (v *verdict) attemptOf(a answer) attempt {
	if len(v.attempts) > 1 && !a.asked.Before(v.attempts[1].from) {
		return v.attempts[1]
	}
	return v.attempts[0]
}

// workloadStatus returns the last that CloudFormation had said of a workload in this operation.
func (v *verdict) workloadStatus(i int, a answer) (status string) {
	began := v.attemptOf(a).from
	for _, e := range v.stack.Events() {
		if e.Logical == name("Workload", i) && e.At.Before(a.At) && (e.Status != "DELETE_FAILED" || e.At.After(began)) {
			status = e.Status
		}
	}
	return status
}

func (v *verdict) anyWorkload(test func(i int, w workload) bool) bool {
	for i, w := range v.Workloads {
		if test(i, w) {
			return true
		}
	}
	return false
}

func (v *verdict) workloadFailed(a answer) bool {
	return v.anyWorkload(func(i int, _ workload) bool { return v.workloadStatus(i, a) == "DELETE_FAILED" })
}

// holdsUpWorkload reports whether a workload was waiting for a sweeper's answer.
func (v *verdict) holdsUpWorkload(a answer) bool {
	earlier := a
	earlier.At = a.At.Add(-5 * time.Second) // when it last read the stack, at the earliest
	appWaits := v.App == after || slices.ContainsFunc(v.Groups, func(g part) bool { return g.InApp })
	return v.anyWorkload(func(i int, w workload) bool {
		status := v.workloadStatus(i, earlier)
		return (w.Order == after || w.InApp && appWaits) && !w.Retained && (status == "DELETE_FAILED" || !strings.HasPrefix(status, "DELETE_"))
	})
}

// makerPending reports whether the stack has yet to delete something that could have made x: a
// custom resource, or a cluster or service for an instance or a load balancer.
func (v *verdict) makerPending(a answer, x awssim.Obstacle) bool {
	return v.anyWorkload(func(i int, w workload) bool {
		makes := w.Kind == awssim.Generic || (w.Kind == awssim.EKS || w.Kind == awssim.ECSTask) && (ownedBy(x, awssim.Instance) || ownedBy(x, balancers...))
		return makes && !w.Retained && !strings.HasPrefix(v.workloadStatus(i, a), "DELETE_")
	})
}

// lastActivity returns when the stack or the network had last changed.
func (v *verdict) lastActivity(a answer) time.Time {
	last := latest(a.lastChange, a.asked)
	for _, e := range v.stack.Events() {
		if e.At.Before(a.At) {
			last = latest(last, e.At)
		}
	}
	for _, w := range v.Writes() { // each step of a cascade makes way for the next
		if w.Error == "" && w.At.Before(a.At) {
			last = latest(last, w.At)
		}
	}
	return last
}

func (v *verdict) success(a answer) {
	left := slices.DeleteFunc(slices.Clone(a.obstacles), func(x awssim.Obstacle) bool { return !v.mustSettle(a, x) })
	switch {
	case len(a.going) == 0:
		v.count("answer", "SUCCESS, no target was going")
	case a.Dry:
		v.count("answer", "SUCCESS, a dry run")
	case len(left) == 0:
		v.count("answer", "SUCCESS, clear")
		v.clearMeansDeleted(a)
		if v.late(a) {
			v.breach("4 clears: a late SUCCESS", "%v", a)
		}
	case v.hampered():
		v.count("answer", "SUCCESS, blinded by a fault")
	case v.outOfTime(a):
		v.count("answer", "SUCCESS, out of time")
	case a.ContinueOnBlocked && (a.has(fixed) || a.has(opaque) || v.workloadFailed(a)):
		v.count("answer", "SUCCESS, blocked and told to continue")
	case v.Op.updates() && v.excuse(v.settings(swept).OldTemplateInCleanup, "swept nothing in a cleanup, in a world where GetTemplate still has what the update drops"):
	case v.excuse(v.Change == dropApp && !v.settings(swept).RemovedListedInCleanup && a.waited() < 5*time.Second, "missed a nested stack that an update drops, in a world where that is not listed"):
	case v.Op.updates() && v.workloadFailed(a):
		v.count("answer", "SUCCESS, giving way to a cleanup's next attempt at a workload")
	case v.holdsUpWorkload(a):
		v.count("answer", "SUCCESS, giving way to a workload ordered after it")
	case v.excuse(v.struckAt(answering, a), "the world moved on while a fault held up the answer"):
	case a.has(v.namesItself): // and with it whatever only that group's deletion would remove
	case v.excuse(v.twinDatabases(a, left), "took a deleted database's interface for that of one which stays, with the same groups and subnet"):
	default:
		v.breach("4 clears: SUCCESS with something "+left[0].Prospect.String()+" in the way", "%s. %v", left[0].ID, a)
	}
}

// clearMeansDeleted wants the stack gone once a sweeper of all its network has found that clear.
func (v *verdict) clearMeansDeleted(a answer) {
	attempt := v.attemptOf(a)
	whole := a.Only == nil && a.In == "" && (a.VPC || v.ImportedVPC) && !v.Op.updates()
	// Other resources may fail for reasons of their own, or leak once the sweeper is gone.
	others := slices.ContainsFunc(v.stack.Failures(), func(e awssim.Event) bool {
		return !e.At.Before(attempt.from) && (strings.HasPrefix(e.Logical, "Workload") || strings.HasPrefix(e.Logical, "Sweeper"))
	})
	if !whole || others || v.holdsUpWorkload(a) || v.hampered() {
		return
	}
	v.count("answer", "SUCCESS, clear, from a sweeper of the whole network")
	if !attempt.deleted() && !a.has(v.namesItself) && !v.excuse(v.settings(swept).RetryWindow == 0, "clear, and failed in a world where CloudFormation never retries") {
		v.breach("4 clears: the stack failed after an all-clear", "%v remain. %v", attempt.left, a)
	}
}

// mustSettle reports whether x is the sweeper's to remove, wait for or explain.
func (v *verdict) mustSettle(a answer, x awssim.Obstacle) bool {
	switch {
	case x.Prospect == awssim.Queued:
		return false
	case v.namesItself(x):
		return false
	case v.Op.updates():
		// The target may be staying, so only what has provably lost its owner counts.
		return provenOrphan(x) || passing(x) && ownedBy(x, lookedUp...) && !x.Lookalike && (x.ENI == nil || x.ENI.Operator == "")
	case x.Rule != nil:
		// CloudFormation's deletion of one of its own groups takes the rules along, unless that group is held in turn.
		held := a.has(func(other awssim.Obstacle) bool { return other.Rule != nil && other.Rule.Peer == x.Rule.Group })
		return held || !slices.Contains(v.network, x.Rule.Group) || !v.Going(x.Rule.Group)
	}
	return true
}

func ofRDS(x awssim.Obstacle) bool { return ownedBy(x, awssim.RDS, awssim.RDSCluster) }

// twinDatabases reports whether all that is left is RDS's, beside a database that
// stays. An RDS interface does not name its database, and the target stays anyway.
func (v *verdict) twinDatabases(a answer, left []awssim.Obstacle) bool {
	return a.has(func(x awssim.Obstacle) bool { return fixed(x) && ofRDS(x) }) && !slices.ContainsFunc(left, func(x awssim.Obstacle) bool { return !ofRDS(x) })
}

// sparesLeftover reports whether the sweeper left GuardDuty's endpoint or a load
// balancer in a VPC that counts as going, but that a retained subnet keeps.
func (v *verdict) sparesLeftover(a answer) bool {
	retains := slices.ContainsFunc(v.Subnets, func(s part) bool { return s.Retained })
	return v.excuse(retains && a.has(func(x awssim.Obstacle) bool {
		return (ownedBy(x, awssim.Endpoint) || ownedBy(x, balancers...)) && mentions(a.Reason, x)
	}),
		"named a leftover in a VPC that a retained subnet keeps")
}

func (v *verdict) namesItself(x awssim.Obstacle) bool {
	return v.excuse(x.Rule != nil && x.Rule.Group == x.Rule.Peer, "left a group's rule that names itself, in a world where that blocks")
}

// late reports whether an answer that had nothing to wait for came long after the last thing happened.
func (v *verdict) late(a answer) bool {
	idle := a.At.Sub(v.lastActivity(a))
	// In express mode an owner may look alive long after its deletion, so a blocker gets 15 minutes.
	blocked := a.has(fixed) || v.workloadFailed(a)
	return idle > dawdle && !v.slowed() && !v.outOfTime(a) && !v.misled() && !a.has(v.namesItself) &&
		(v.Op != opExpress || !blocked)
}

func (v *verdict) failure(a answer) {
	switch {
	case a.Dry || v.Op.updates() || len(a.going) == 0:
		v.breach("2 never worse: FAILED where the answer is always SUCCESS", "%v", a)
		return
	case a.has(func(x awssim.Obstacle) bool { return fixed(x) && !opaque(x) }):
		v.count("answer", "FAILED, blocked")
		v.namesEach(a)
	case a.has(opaque) && a.At.Sub(v.attemptOf(a).from) >= patience-time.Second:
		v.count("answer", "FAILED, after 20 minutes of an interface that no API explains")
	case v.workloadFailed(a) && len(a.obstacles) > 0:
		v.count("answer", "FAILED, to be there for the retry after a workload failed")
	case v.outOfTime(a):
		v.count("answer", "FAILED, out of time")
	case v.hampered():
		v.count("answer", "FAILED, hampered by a fault")
	case v.excuse(v.outsideChanges() && (a.At.Sub(a.lastChange) < 3*time.Second || v.struckAt(answering, a)), "FAILED for a blocker that somebody removed between the last read and the answer"):
		return
	case v.misled(), a.has(v.namesItself), v.sparesLeftover(a):
		return
	default:
		v.breach("4 clears: FAILED without a cause", "%v", a)
		return
	}
	if !strings.Contains(a.Reason, "Fix: ") && !strings.Contains(a.Reason, "`enisweep ") {
		v.breach("5 explains: no fix", "%v", a)
	}
	if v.slowed() || v.outOfTime(a) {
		return // what it last saw may be old
	}
	if !a.has(func(x awssim.Obstacle) bool { return mentions(a.Reason, x) }) {
		v.breach("5 explains: no real blocker is named", "%v", a)
	}
	for _, id := range eniID.FindAllString(a.Reason, -1) {
		if !a.has(func(x awssim.Obstacle) bool { return x.ID == id }) && a.At.Sub(a.lastChange) > 5*time.Second && (!v.ImportedVPC || !v.assumes(a.number)) && !v.misled() {
			v.breach("5 explains: an interface is blamed that is not in the way", "%s. %v", id, a)
		}
	}
}

var eniID = regexp.MustCompile(`eni-[0-9a-f]{17}`)

func mentions(reason string, x awssim.Obstacle) bool {
	// An association has no id at AWS, and goes by its group's.
	return strings.Contains(reason, x.ID) || strings.HasPrefix(x.ID, "sg-vpc-assoc") && strings.Contains(reason, "association")
}

// namesEach wants every blocker that only a person may remove in the reason, with its owner.
func (v *verdict) namesEach(a answer) {
	// Only an empty target is listed twice, so one empty listing can hide a further blocker.
	if v.hampered() || v.outOfTime(a) || v.struck(emptied) {
		return
	}
	for _, x := range a.obstacles {
		// What is yet to be deleted may take away what it made.
		if !fixed(x) || opaque(x) || !v.mustSettle(a, x) || a.At.Sub(x.Since) < 5*time.Second || v.makerPending(a, x) {
			continue
		}
		// A look-up that hangs or fails leaves its owner unknown, and another blocker may end the sweep first.
		if !mentions(a.Reason, x) && !strings.Contains(a.Reason, " more") && !v.excuse(v.slowed() && len(x.Owners) > 0, "did not name an owner whose look-up got no answer") {
			v.breach("5 explains: a blocker is not named", "%s. %v", x.ID, a)
		}
		for _, o := range x.Owners {
			if ownedBy(x, lookedUp...) && !strings.Contains(a.Reason, o.Name) && !strings.Contains(a.Reason, o.ID) && !strings.Contains(a.Reason, "... and") && !v.slowed() {
				v.breach("5 explains: a live owner is not named", "%v. %v", o, a)
			}
		}
	}
	if !a.has(opaque) && v.late(a) {
		v.breach("5 explains: a late FAILED", "%v", a)
	}
}
