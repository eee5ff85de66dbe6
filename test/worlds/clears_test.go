package worlds

import (
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

const (
	// orphanLimit is how long an orphan may stay available under a running sweeper.
	orphanLimit = 15 * time.Second
	// notFoundWait is added for one that the sweeper did not see in use: an owner that is just starting looks the same.
	notFoundWait = 15 * time.Second
	// newENIWait is added instead for one that was made during the sweep, and whose owner went before it could be seen.
	newENIWait = 2 * time.Minute
	// answerLimit is how long after it is due an answer may come.
	answerLimit = 30 * time.Second
)

// clears holds an answer against what was truly in the way when it was given.
func (v *verdict) clears(a answer) {
	if !a.Dry && !a.hampered {
		v.orphansGoPromptly(a)
	}
	if a.Status != "SUCCESS" {
		return
	}
	left := slices.DeleteFunc(slices.Clone(a.obstacles), func(x awssim.Obstacle) bool { return !v.mustSettle(a, x) })
	blocked := a.stack.Failed || slices.ContainsFunc(a.everywhere, func(x awssim.Obstacle) bool {
		return fixed(x) || ownerUnknown(x) || a.othersToDelete(x) || a.outOfReach(x) || a.mayBeWantedAgain(x)
	})
	switch {
	case len(a.toBeDeleted) == 0:
		v.count("answer", "SUCCESS, no target is being deleted")
	case a.Dry:
		v.count("answer", "SUCCESS, a dry run")
	case len(left) == 0:
		v.count("answer", "SUCCESS, clear")
		v.clearMeansDeleted(a)
	case a.hampered:
		v.count("answer", "SUCCESS, hampered by a fault")
	case a.outOfTime:
		v.count("answer", "SUCCESS, out of time")
	case a.ContinueOnBlocked && blocked:
		v.count("answer", "SUCCESS, blocked and told to continue")
	case a.stack.Updating && a.stack.Failed:
		v.count("answer", "SUCCESS, leaving a cleanup to its next attempt")
	case a.stack.WorkloadWaits:
		v.count("answer", "SUCCESS, so that a workload ordered after it can be deleted")
	case a.bucketWaits && !slices.ContainsFunc(left, func(x awssim.Obstacle) bool { return x.Prospect != awssim.Removable && (provenOrphan(x) || passing(x)) }):
		v.count("answer", "SUCCESS, since a bucket that comes first may fail to delete")
	case a.groupWaits:
		v.count("answer", "SUCCESS, so that a security group that is no target can be deleted")
	default:
		v.breach(falseSuccess, "%s is %s. %v", left[0].ID, left[0].Prospect, a)
	}
	// A nested stack's cleanup may begin only after the answer, and until then its targets do not count as to be deleted.
	blockedTargetWentLater := len(a.toBeDeleted) == 0 && a.anyBlocked && slices.ContainsFunc(a.request.targets(), func(id string) bool { return !v.Exists(id) })
	if !a.stack.Busy && !a.has(a.worthWaitingFor) && !blockedTargetWentLater && v.since(a.lastActivity(), a) > answerLimit {
		v.breach(lateSuccess, "nothing had happened for %s. %v", a.At.Sub(a.lastActivity()), a)
	}
}

func (v *verdict) orphansGoPromptly(a answer) {
	for _, m := range v.moments {
		if !m.of(a.LogicalResourceID, a.asked, a.At) {
			continue
		}
		for _, x := range m.obstacles {
			from := latest(x.Since, a.asked)
			available := m.at.Sub(from) - v.lost.within(from, m.at)
			switch seenInUse := x.Since.After(a.asked.Add(2*unseenFor)) && len(v.faults.strikes()) == 0; {
			case x.Created.After(a.asked) && x.Since.Sub(x.Created) < 2*unseenFor:
				available -= newENIWait
			case !seenInUse:
				available -= notFoundWait
			}
			if provenOrphan(x) && available > orphanLimit {
				v.breach(orphanLeft, "%s of %v had been available for %s", x.ID, x.Owners, available)
			}
		}
	}
}

// worthWaitingFor reports whether, for all that the sweeper could know, x might still have gone by itself.
func (a answer) worthWaitingFor(x awssim.Obstacle) bool {
	switch {
	case passing(x), ownerUnknown(x), a.othersToDelete(x), x.DeletedWithGroup:
		return true
	case x.Prospect == awssim.Queued:
		return a.hampered && x.ENI != nil
	}
	// A blocker has its grace, unless the answer is SUCCESS in any case.
	return a.hampered || a.outOfTime || a.stack.WorkloadWaits && !a.ContinueOnBlocked && !a.stack.Updating
}

// mustSettle reports whether x is the sweeper's to remove, wait for or explain.
func (v *verdict) mustSettle(a answer, x awssim.Obstacle) bool {
	switch {
	case x.Prospect == awssim.Queued:
		return false
	case x.DeletedWithGroup:
		return false // Where two security groups name each other, clearMeansDeleted notices.
	case !a.mayRetain:
		return true
	}
	// In an update or a retry the target may stay, so only what has provably lost its owner counts.
	// For another's ENI the sweeper waits only if it was being released at the start, and not for ever.
	onlyOurs := a.ours(x) && x.Listed && len(x.Owners) <= 1
	due := onlyOurs || x.Since.Before(a.asked) && a.waited() < unknownOwnerWait-timeoutMargin
	releasing := passing(x) && ownedBy(x, lookedUp...) && !x.Lookalike && (x.ENI == nil || x.ENI.Operator == "")
	return due && (releasing || provenOrphan(x))
}

// clearMeansDeleted wants the stack gone once a sweeper of all its network has found that clear.
func (v *verdict) clearMeansDeleted(a answer) {
	whole := a.Only == nil && a.In == "" && (a.VPC || v.ImportedVPC) && !a.mayRetain && !a.bucketWaits
	if !whole || a.stack.WorkloadWaits || a.hampered || a.outOfTime || a.ContinueOnBlocked {
		return
	}
	// Other resources may fail for reasons of their own, or before the sweeper has had its turn.
	attempt := v.attemptOf(a)
	othersFailed := slices.ContainsFunc(v.stack.Failures(), func(e awssim.Event) bool {
		own := strings.HasPrefix(e.Logical, "Workload") || strings.Contains(e.Logical, "Sweeper") || strings.HasPrefix(e.Logical, "Copy")
		return (own || e.At.Before(a.asked)) && e.Status == "DELETE_FAILED" && !e.At.Before(attempt.from)
	})
	neighbourFailed := slices.ContainsFunc(v.sideBySide, func(s *awssim.Stack) bool { return len(s.Failures()) > 0 })
	// The association of a security group that stays is no target.
	onlyAssociationFailed := len(attempt.left) == 0 && slices.ContainsFunc(v.stack.Failures(), func(e awssim.Event) bool {
		return strings.HasPrefix(e.Logical, "Association")
	})
	if othersFailed || neighbourFailed || onlyAssociationFailed {
		return
	}
	v.count("answer", "SUCCESS, clear, from a sweeper of the whole network")
	if !attempt.deleted() {
		v.breach(failedAfterClear, "%v remain. %v", attempt.left, a)
	}
}
