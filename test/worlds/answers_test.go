package worlds

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

const (
	// timeoutMargin is how long before its deadline the sweeper may answer rather than hand over.
	timeoutMargin = 7 * time.Second
	// lastHop is the longest chain of invocations that is safe from Lambda's loop detection.
	lastHop = 15
	// unseenFor is how long a change may have escaped the sweeper's last read.
	unseenFor = 5 * time.Second
	// functionsListedEvery is the same for a new function behind an attached ENI. To list more often would exceed the budget of calls.
	functionsListedEvery = time.Minute
)

// answer is the outcome of a Delete, with the truth at that moment.
type answer struct {
	moment
	awssim.Response
	sweeper
	asked time.Time
	// hampered says that a fault kept this sweeper from reading or writing something for long.
	hampered bool
	// outOfTime says that it had to answer when it did.
	outOfTime bool
	// lastNews is when the sweeper last learnt something that does not show as a change of the stack or the network.
	lastNews time.Time
}

func (a answer) waited() time.Duration { return a.At.Sub(a.asked) }

func (a answer) String() string {
	s := fmt.Sprintf("%s answered %s after %s. In its way:", a.LogicalResourceID, a.Status, a.waited())
	for _, x := range a.obstacles {
		s += fmt.Sprintf("\n  %s %s %v", x.ID, x.Prospect, x.Owners)
	}
	return s
}

// alwaysAnswers wants one valid outcome for each request, by the sweeper's own deadline.
func (v *verdict) alwaysAnswers() {
	for _, problem := range v.rig.Misconduct() {
		switch {
		case strings.HasPrefix(problem, "harm:"): // noHarm has it
		case strings.Contains(problem, "was not answered"):
			v.breach(unanswered, "%s", problem)
		default:
			v.breach(misconduct, "%s", problem)
		}
	}
	// A request that is delivered twice, or whose PUT is repeated, may rightly be answered twice.
	s := v.settings(swept)
	repeats := s.Duplicates > 0 || s.Resend || v.struck(overlap, lostReply, killedLate)
	for _, req := range v.Requests() {
		if len(req.Responses) > 1 && !repeats {
			v.breach(answeredTwice, "%s of %s has %d answers", req.Type, req.Logical, len(req.Responses))
		}
		if req.Outcome == nil {
			continue // cancelled, or unanswered
		}
		answered := req.Responses[0].At
		if answered.Sub(req.At)-v.lost.within(req.At, answered) > v.sweeperNamed(req.Logical).timeout()+5*time.Second {
			v.breach(pastTimeout, "%s of %s took %s", req.Type, req.Logical, answered.Sub(req.At))
		}
	}
}

func (v *verdict) findAnswers() (all []answer) {
	for _, req := range v.Requests("Delete") {
		if req.Outcome == nil || req.At.Before(v.start) {
			continue
		}
		a := answer{Response: *req.Outcome, sweeper: v.sweeperNamed(req.Logical), asked: req.At}
		invocations := map[int]bool{}
		for _, m := range v.moments {
			if !m.of(req.Logical, req.At, a.At) {
				continue
			}
			invocations[m.call.Invocation] = true
			if m.call.Action == answering {
				a.moment = m
			}
		}
		// Another sweeper's answer may have let a workload go on since this one last read the stack.
		a.stack.WorkloadWaits = a.stack.WorkloadWaits || a.Status == "SUCCESS" && slices.ContainsFunc(v.moments, func(m moment) bool {
			return m.stack.RootStack == a.stack.RootStack && m.stack.WorkloadWaits && !m.at.After(a.At) && a.At.Sub(m.at) < unseenFor
		})
		a.outOfTime = a.waited() >= a.timeout()-timeoutMargin || a.hops >= lastHop
		for _, s := range v.faults.strikes() {
			if invocations[s.call.Invocation] && s.call.Action != publishing {
				a.hampered = a.hampered || s.lasting()
				a.outOfTime = a.outOfTime || s.call.Action == handingOver
			}
		}
		// The policy does not allow detaching an ENI from an instance that was tagged to be kept.
		a.hampered = a.hampered || slices.ContainsFunc(a.obstacles, v.wasOnKeptInstance)
		// Reads that have failed for the whole of the last minute are given up on.
		a.hampered = a.hampered || v.lost.within(a.At.Add(-time.Minute), a.At) == time.Minute
		a.lastNews = v.lastNews(a)
		all = append(all, a)
	}
	return all
}

// lastNews is the later of a write's first denial, and the time by which a new function must have been
// noticed. Lambda gives a function an ENI that is already there, so only a listing of functions shows it.
func (v *verdict) lastNews(a answer) (last time.Time) {
	deniedBefore := map[string]bool{}
	for _, w := range v.Writes() {
		if w.Error == "UnauthorizedOperation" && !deniedBefore[w.ID] && w.At.After(a.asked) && w.At.Before(a.At) {
			deniedBefore[w.ID], last = true, w.At
		}
	}
	for _, x := range a.obstacles {
		for _, o := range x.Owners {
			if o.Kind == awssim.Lambda && o.DisclosedAt().After(a.asked) {
				last = latest(last, o.DisclosedAt().Add(functionsListedEvery))
			}
		}
	}
	return last
}

func (v *verdict) wasOnKeptInstance(x awssim.Obstacle) bool {
	return x.Kept && passing(x) && ownedBy(x, awssim.Instance) && slices.ContainsFunc(v.Denied(), func(denial string) bool {
		return strings.HasPrefix(denial, "ec2:DetachNetworkInterface")
	})
}

// since returns the time from then to the answer, less what faults cost.
func (v *verdict) since(then time.Time, a answer) time.Duration {
	return a.At.Sub(then) - v.lost.within(then, a.At)
}

// justChanged reports whether the sweeper may have decided before the last change.
func (v *verdict) justChanged(a answer) bool { return v.since(a.lastChange, a) < unseenFor }

// lastActivity returns when the stack, the network or what can be known of them had last changed.
func (a answer) lastActivity() time.Time {
	return latest(a.asked, a.lastChange, a.stack.LastEvent, a.lastNews)
}

// attemptOf returns the operation of our own stack that asked for the answer.
func (v *verdict) attemptOf(a answer) attempt {
	i := slices.IndexFunc(v.attempts, func(at attempt) bool { return !a.asked.After(at.to) })
	return v.attempts[max(i, 0)]
}
