package write

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/report"
)

// Attempt is what AWS has answered to a write so far.
type Attempt struct {
	Result, Detail string // the latest, as in report.Action
	Count          int    // of answers in a row with that result
	First, Last    time.Time
}

const (
	// Under a policy with conditions, EC2 may deny a write to something that is already gone. So a
	// denial is believed only once it has been repeated, and the thing is still listed this long after.
	denialBelievedAfter = 10 * time.Second
	// A security group can stay in use for seconds after its last ENI. So a refused write is tried
	// again after 2, 4, 8 and 16 s before the refusal is believed.
	refusalBelievedAt = 5
	// An accepted write takes a while to show, and a failed one may start to work. Either is repeated this often.
	repeatAfter = time.Minute
)

// Believed reports whether a failure is more than an effect of eventual consistency.
func (a *Attempt) Believed(now time.Time) bool {
	if a.Result == report.Denied {
		return a.Count >= 2 && now.Sub(a.First) >= denialBelievedAfter
	}
	return a.Count >= refusalBelievedAt
}

// Due reports whether it is time to make the write again. A nil Attempt is a write that was never made.
func (a *Attempt) Due(now time.Time) bool {
	switch {
	case a == nil:
		return true
	case a.Result == report.Denied && a.Count < 2, a.Result == report.Refused && a.Count < refusalBelievedAt:
		return now.Sub(a.Last) >= time.Second<<a.Count
	}
	return now.Sub(a.Last) >= repeatAfter
}

// Attempts holds those of one run.
type Attempts map[Key]*Attempt

// Record notes an answer that has just come.
func (all Attempts) Record(answer report.Action, now time.Time) {
	key := Key{Op(answer.Action), answer.ID}
	attempt := Attempt{Result: answer.Result, Detail: answer.Detail, Count: 1, First: now, Last: now}
	if earlier := all[key]; earlier != nil && earlier.Result == answer.Result {
		attempt.Count, attempt.First = earlier.Count+1, earlier.First
	}
	all[key] = &attempt
}

// Worked reports whether AWS has accepted any of those calls.
func (all Attempts) Worked(ops ...Op) bool {
	for key, attempt := range all {
		if attempt.Result == report.Done && slices.Contains(ops, key.Op) {
			return true
		}
	}
	return false
}

// Removed returns the ids of the ENIs, security groups and rules that are gone, although a listing that lags behind may still show them.
func (all Attempts) Removed() map[string]bool {
	removed := map[string]bool{}
	for key, attempt := range all {
		immediate := slices.Contains([]Op{DeleteENI, DeleteSecurityGroup, RevokeIngress, RevokeEgress}, key.Op)
		if immediate && (attempt.Result == report.Done || attempt.Result == report.AlreadyGone) {
			removed[key.ID] = true
		}
	}
	return removed
}
