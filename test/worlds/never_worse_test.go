package worlds

import (
	"slices"
	"time"
)

// allowedDelay is how much longer a teardown may take with the sweeper.
const allowedDelay = 30 * time.Second

// neverWorse compares whole operations, from DeleteStack or the update to the stack's last event, so
// CloudFormation's own step for the sweeper counts against the sweeper.
func (v *verdict) neverWorse() {
	fails, delay := v.comparedWith(v.baseline)
	switch {
	case fails:
		v.breach(failsOnlyWithIt, "without it the stack deletes in %s", v.baseline.attempts[0].took())
	case delay > allowedDelay:
		v.breach(muchLater, "%s later, apart from the time that faults cost", delay)
	case v.baseline.attempts[0].deleted() && v.attempts[0].took()-v.baseline.attempts[0].took() > allowedDelay:
		v.count(lateByFault)
	}
	// The first attempts leave different things behind, so of the second only the outcomes can be compared.
	if len(v.attempts) > 1 && len(v.baseline.attempts) > 1 && v.baseline.attempts[1].deleted() && slices.ContainsFunc(v.answers, v.failsRetryInVain) {
		v.breach(failsOnlyWithIt, "without it the retry deletes the stack")
	}
	for _, req := range v.Requests("Create", "Update") {
		if req.Outcome != nil && req.Outcome.Status != "SUCCESS" {
			v.breach(needlessFailure, "%s of %s: %s", req.Type, req.Logical, req.Outcome.Reason)
		}
	}
}

// failsRetryInVain reports whether the answer fails the second attempt although nothing blocks what that deletes.
func (v *verdict) failsRetryInVain(a answer) bool {
	return a.asked.After(v.retriedAt) && a.Status == "FAILED" && len(a.everywhere) == 0
}

const lateByFault = "time: over 30 s later, by no more than faults cost"

// comparedWith reports whether something fails that is deleted in the other run, and otherwise how much
// later it ends, less the time lost to faults. It compares the stack alone, and all stacks together.
func (v *verdict) comparedWith(other *run) (fails bool, delay time.Duration) {
	for _, pair := range [][2]attempt{{v.attempts[0], other.attempts[0]}, {v.allStacks, other.allStacks}} {
		with, alone := pair[0], pair[1]
		if alone.deleted() {
			fails = fails || !with.deleted()
			delay = max(delay, with.took()-alone.took()-v.lost.within(with.from, with.to))
		}
	}
	return fails, delay
}
