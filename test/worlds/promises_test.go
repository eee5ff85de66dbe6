package worlds

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// verdict is what the checks made of one world.
type verdict struct {
	*run
	baseline *run
	breaches []breach
	classes  map[string]bool
}

// breach is a broken promise. Its rule is the same in every world that breaks it in that way.
type breach struct{ rule, detail string }

func (v *verdict) breach(rule, format string, args ...any) {
	v.breaches = append(v.breaches, breach{rule, fmt.Sprintf(format, args...)})
}

// count puts the world in a class.
func (v *verdict) count(class ...string) { v.classes[strings.Join(class, ": ")] = true }

// excuse counts an exception to a promise, if it applies.
func (v *verdict) excuse(applies bool, why string) bool {
	if applies {
		v.count("exception", why)
	}
	return applies
}

func playIn(t *testing.T, p plan, m mode) (r *run) {
	synctest.Test(t, func(*testing.T) {
		defer func() {
			if failure := recover(); failure != nil {
				panic(fmt.Sprintf("%v, in this world:\n%v", failure, p))
			}
		}()
		r = play(p, m)
	})
	return r
}

// judge plays a plan with and without its sweepers, and checks every promise.
func judge(t *testing.T, p plan) *verdict {
	v := &verdict{run: playIn(t, p, swept), baseline: playIn(t, p, without), classes: map[string]bool{}}
	v.count("operation", string(p.Op))
	for _, s := range v.faults.strikes() {
		v.count("fault", string(s.Trouble))
		if s.action == answering || s.action == handingOver {
			v.count("fault", "in "+s.action)
		}
	}
	v.noHarm()
	v.alwaysAnswers()
	v.neverWorse(t)
	v.clearsAndExplains()
	return v
}

// struck reports whether a fault of one of those kinds, or of any, hit a call.
func (v *verdict) struck(kinds ...trouble) bool {
	return slices.ContainsFunc(v.faults.strikes(), func(s strike) bool { return len(kinds) == 0 || slices.Contains(kinds, s.Trouble) })
}

// slowed reports whether a fault cost the sweeper time, which lifts the limits on delay.
func (v *verdict) slowed() bool {
	return v.struck(throttled, broken, hung, lostReply, denied, killed, killedLate)
}

// hampered reports whether a fault kept the sweeper from seeing or acting for long.
func (v *verdict) hampered() bool {
	return slices.ContainsFunc(v.faults.strikes(), strike.lasting)
}

// noHarm adds to the simulator's judgement of each write what follows from the kind of Delete.
func (v *verdict) noHarm() {
	for _, w := range v.Writes() {
		if w.Error == "" {
			v.count("write", w.Action)
		}
		if w.Harm != "" && !v.excuse(v.lostRace(w), "EC2 refused a write to an interface that had been attached since the read") {
			v.breach("1 no harm: "+w.Action, "%v", w)
		}
		// EC2 has no conditional writes, so the last moment between read and write stays open.
		v.excuse(w.Raced != "" && w.Error == "", "a write landed on what had changed since the read just before it")
		if w.At.Before(v.start) || v.Op == opSweeperRemoved {
			v.breach("1 no harm: a write while nothing was going", "%v", w)
		}
	}
	for _, m := range v.moments {
		if len(m.call.IDs) == 0 {
			continue
		}
		if m.number < 0 || v.Sweepers[m.number].Dry {
			v.breach("1 no harm: a write by Create, Update or a dry run", "%v", m.call)
			continue
		}
		id := m.call.IDs[0]
		eni, _ := v.ENI(id)
		inTheWay := slices.ContainsFunc(m.obstacles, func(x awssim.Obstacle) bool { return x.ID == id })
		switch {
		case eni.ID == "" || !m.exists || v.struck(reattached):
		case inTheWay && (m.orphan || !v.Op.updates()):
		case !m.orphan:
			v.breach("1 no harm: no orphan, and its target may be staying", "%v", m.call)
		case !v.excuse(v.Op.updates() || v.assumes(m.number), "an orphan was removed from a target that might have been going, and stayed") &&
			!v.excuse(!v.settings(swept).HiddenENIsBlock && eni.Hidden, "a hidden orphan was removed, in a world where those block nothing"):
			v.breach("1 no harm: a write in a target that stays", "%v", m.call)
		}
	}
}

// lostRace covers what the simulator cannot: with two callers, it takes one's new look for both.
func (v *verdict) lostRace(w awssim.Write) bool {
	return w.Error != "" && w.Action == "ec2:DeleteNetworkInterface" && slices.ContainsFunc(v.faults.strikes(), func(s strike) bool {
		return s.Trouble == reattached && w.At.Sub(s.at).Abs() <= 3*time.Second
	})
}

func (v *verdict) assumes(sweeper int) bool {
	s := v.Sweepers[sweeper]
	return s.AssumeDeleted || !slices.ContainsFunc(v.targets(s), func(ref string) bool { return !imported(ref) })
}

// alwaysAnswers wants one valid outcome for each request, before CloudFormation's timeout.
func (v *verdict) alwaysAnswers() {
	for _, problem := range v.rig.Misconduct() {
		if !strings.HasPrefix(problem, "harm:") && !v.excuse(strings.Contains(problem, "was not answered") && v.killedAtTheEnd(), "killed too late for Lambda's retry") {
			v.breach("3 always answers: misconduct", "%s", problem)
		}
	}
	// A request that is delivered twice, or whose PUT is repeated, may rightly be answered twice.
	s := v.settings(swept)
	repeats := s.Duplicates > 0 || s.Resend || v.struck(overlap, lostReply, killedLate)
	for _, req := range v.Requests() {
		if len(req.Responses) > 1 && !repeats {
			v.breach("3 always answers: more than once", "%s of %s has %d answers", req.Type, req.Logical, len(req.Responses))
		}
		if req.Outcome == nil {
			continue // cancelled, or among the problems
		}
		if req.Type != "Delete" && req.Outcome.Status != "SUCCESS" {
			v.breach("2 never worse: a valid "+req.Type+" failed", "%s", req.Outcome.Reason)
		}
		limit := v.Sweepers[sweeperNumber(req.Logical)].timeout() + 5*time.Second
		if took := req.Responses[0].At.Sub(req.At); took > limit && !v.slowed() {
			v.breach("3 always answers: after TimeoutSeconds", "%s of %s took %s", req.Type, req.Logical, took)
		}
	}
}

// killedAtTheEnd reports a kill within the two minutes that Lambda may take to deliver the event again.
func (v *verdict) killedAtTheEnd() bool {
	return slices.ContainsFunc(v.Requests("Delete"), func(req awssim.Request) bool {
		return req.TimedOut && slices.ContainsFunc(v.faults.strikes(), func(s strike) bool {
			return (s.Trouble == killed || s.Trouble == killedLate) && s.at.Sub(req.At) >= time.Hour-2*time.Minute
		})
	})
}

// allowedDelay is how much longer a teardown may take with the sweeper.
const allowedDelay = 30 * time.Second

// neverWorse compares whole operations, from DeleteStack or the update to the stack's last
// event, so CloudFormation's own step for the sweeper counts against the sweeper. Its function
// is outside the stack. Where the template orders workloads around a sweeper, that order costs
// time whatever the sweeper does, and the time to beat is that of one that does nothing.
func (v *verdict) neverWorse(t *testing.T) {
	with, alone := v.attempts[0], v.baseline.attempts[0]
	v.count("teardown", map[bool]string{true: "deletes", false: "fails"}[alone.deleted()]+" without the sweeper, "+map[bool]string{true: "deletes", false: "fails"}[with.deleted()]+" with it")
	if len(v.attempts) > 1 && v.attempts[1].deleted() {
		v.count("teardown", "deletes on the retry")
	}
	if !alone.deleted() {
		return
	}
	delay := with.took() - alone.took()
	if with.deleted() && delay < -allowedDelay {
		v.count("teardown", "deletes either way, over 30 s sooner with the sweeper")
	}
	if with.deleted() && (delay <= allowedDelay || v.slowed()) || v.worseByRight(with) {
		return
	}
	if v.ordered() {
		v.baseline = playIn(t, v.plan, idle)
		alone = v.baseline.attempts[0]
		if v.excuse(!alone.deleted() || with.deleted() && with.took()-alone.took() <= allowedDelay, "as slow, or failing, with a sweeper that does nothing: the template's order is to blame") {
			return
		}
	}
	// Each sweeper needs its own 15 quiet seconds to see that it holds a workload up.
	inRow := v.inRow()
	if v.excuse(with.deleted() && inRow > 1 && with.took()-alone.took() <= time.Duration(inRow)*allowedDelay*2/3, "later by up to 20 s for each of several sweepers in a row") {
		return
	}
	if !with.deleted() {
		v.breach("2 never worse: fails only with the sweeper", "without it the stack deletes in %s", alone.took())
	} else {
		v.breach("2 never worse: over 30 s later", "%s with the sweeper, %s without", with.took(), alone.took())
	}
}

// worseByRight holds the exceptions to "never worse".
func (v *verdict) worseByRight(with attempt) bool {
	return v.excuse(v.outsideChanges(), "worse, but something outside the stack changed meanwhile") ||
		v.excuse(!with.deleted() && v.failedEarly(), "failed at a TimeoutSeconds shorter than CloudFormation's own patience") ||
		v.excuse(!with.deleted() && v.struck(denied) && v.blamesDenial(), "FAILED for a denied write to a leftover that then went by itself") ||
		v.misled() ||
		v.excuse(!with.deleted() && v.settings(swept).RetryWindow == 0 && v.Sweepers[0].Only != nil,
			"let CloudFormation try a group that is no target sooner, in a world where it never retries") ||
		// Lambda releases a shared interface with the role of its last function, so any delay can change whose that is.
		v.excuse(!with.deleted() && v.anyWorkload(func(_ int, w workload) bool { return w.Role && w.Order == after }) && v.leakedByLambda(with),
			"failed on the leak of a function that was ordered after the sweeper, and so became the last to use its interface") ||
		v.excuse(with.deleted() && v.Op.updates() && (v.App == after || v.anyWorkload(func(_ int, w workload) bool { return w.Order == after })),
			"later, holding up a workload in a cleanup, where no template shows the order of what is dropped") ||
		// Both targets are swept at orphans depth: nothing tells the sweeper that they stay.
		v.excuse(with.deleted() && v.waitedInVain(false), "later, waiting for a release in a target outside the stack, as AssumeDeleted asks") ||
		v.excuse(with.deleted() && v.waitedInVain(true), "later, waiting for a release in a group that an update drops and retains")
}

// leakedByLambda reports whether all that is left in the way is interfaces that functions have shared.
func (v *verdict) leakedByLambda(with attempt) bool {
	for _, target := range with.left {
		for _, id := range v.Blockers(target) {
			if owners := v.OwnersOf(id); eniID.MatchString(id) && (len(owners) < 2 || owners[0].Kind != awssim.Lambda) {
				return false
			}
		}
	}
	return true
}

// waitedInVain reports whether a sweeper saw an interface go from a target that stays and that it must take to be going.
func (v *verdict) waitedInVain(dropped bool) bool {
	return slices.ContainsFunc(v.moments, func(m moment) bool {
		// A short function timeout can end the wait before the release does.
		if m.number < 0 || m.call.Action != answering || !m.stayingChanged.After(v.start.Add(allowedDelay/2)) && len(v.Invocations()) < 15 {
			return false
		}
		if dropped {
			return v.Change != "" && (v.RetainedApp || slices.ContainsFunc(v.Groups, func(g part) bool { return g.Retained }))
		}
		return v.ImportedVPC && v.assumes(m.number)
	})
}

// misled reports whether the world is one where something does not block that AWS's
// documentation leaves open, and that the sweeper takes to block.
func (v *verdict) misled() bool {
	outside := func(test func(outsider) bool) bool { return slices.ContainsFunc(v.Outside, test) }
	hidden := outside(func(x outsider) bool { return x.Hidden }) || v.anyWorkload(func(_ int, w workload) bool { return w.Hidden })
	egress := outside(func(x outsider) bool { return x.Flip && (x.Sort == strayRule || x.What != "") })
	gateway := outside(func(x outsider) bool { return x.What == "vgw" || x.What == "gateway endpoint" })
	s := v.settings(swept)
	return v.excuse(hidden && !s.HiddenENIsBlock || egress && !s.EgressReferenceBlocks || gateway && !s.VPNGatewayBlocks,
		"took a hidden interface, an egress rule or a gateway to block, in a world where it does not")
}

// inRow returns the most sweepers that ran one after another.
func (v *verdict) inRow() (n int) {
	var free time.Time
	answered := slices.DeleteFunc(v.Requests("Delete"), func(req awssim.Request) bool { return req.Outcome == nil })
	slices.SortFunc(answered, func(a, b awssim.Request) int { return a.Outcome.At.Compare(b.Outcome.At) })
	for _, req := range answered {
		if !req.At.Before(free) {
			n, free = n+1, req.Outcome.At
		}
	}
	return n
}

// blamesDenial reports whether a sweeper failed within CloudFormation's patience, naming a
// denied write. It does so only for what a cluster or a job abandons, which seldom goes by itself.
func (v *verdict) blamesDenial() bool {
	abandons := func(x awssim.Obstacle) bool {
		return x.Prospect == awssim.Orphaned && ownedBy(x, awssim.Instance, awssim.Glue)
	}
	return slices.ContainsFunc(v.moments, func(m moment) bool { return m.call.Action == answering && slices.ContainsFunc(m.obstacles, abandons) }) &&
		slices.ContainsFunc(v.stack.Failures(), func(e awssim.Event) bool { return strings.Contains(e.Reason, " is denied") })
}

func (v *verdict) outsideChanges() bool {
	return v.struck(reattached) || slices.ContainsFunc(v.Outside, func(x outsider) bool { return x.Sort == departing })
}

func (v *verdict) failedEarly() bool {
	return slices.ContainsFunc(v.Requests("Delete"), func(req awssim.Request) bool {
		limit := v.Sweepers[sweeperNumber(req.Logical)].timeout()
		return req.Outcome != nil && req.Outcome.Status == "FAILED" && limit < 30*time.Minute && req.Outcome.At.Sub(req.At) >= limit-nearly
	})
}
