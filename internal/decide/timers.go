package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
)

// Timers says since when each of some conditions has held without a break. A hand-over
// event carries them, so their names must not change. One that is lost starts again.
type Timers map[string]time.Time

const (
	listedTimer = "listed" // an ENI has been seen
	dueTimer    = "due"    // the findings call for an answer
	// anyOthersTimer stands for the othersTimer of every ENI, once there were too many to hand over.
	anyOthersTimer = "any others"
	othersPrefix   = "others "
)

// Shortened returns at most that many of the timers. One that is lost only makes a write wait
// longer, except for those that forbid a write. They come first, or are replaced by one that forbids all such writes.
func (t Timers) Shortened(most int) Timers {
	if len(t) <= most {
		return t
	}
	var forbidding, rest []string
	for _, timer := range slices.Sorted(maps.Keys(t)) {
		if timer == anyOthersTimer || strings.HasPrefix(timer, othersPrefix) {
			forbidding = append(forbidding, timer)
		} else {
			rest = append(rest, timer)
		}
	}
	short := Timers{}
	if len(forbidding) > most {
		short[anyOthersTimer], forbidding = t[forbidding[0]], nil
	}
	for _, timer := range slices.Concat(forbidding, rest) {
		if len(short) < most {
			short[timer] = t[timer]
		}
	}
	return short
}

// learntOfENI holds the prefixes of the timers that record what an ENI was seen to be, and that cannot be worked out again.
var learntOfENI = []string{ownTimer(""), awaitedTimer(""), inUseTimer(""), atStartTimer(""), othersPrefix}

func availableTimer(eni string) string        { return "available " + eni }
func abandonedTimer(attachment string) string { return "abandoned " + attachment } // its owner is gone
func unansweredTimer(eni string) string       { return "unanswered " + eni }       // its look-up
func awaitedTimer(eni string) string          { return "awaited " + eni }          // it was there at the start, with no live owner
func ownTimer(eni string) string              { return "own " + eni }              // its owner has been seen to be the stack's
func inUseTimer(eni string) string            { return "in use " + eni }           // it has been seen attached, or its owner has been seen
func atStartTimer(eni string) string          { return "at start " + eni }         // see foundAtStart
func notFoundTimer(eni string) string         { return "not found " + eni }        // its owner, while it is available
func unreleasedTimer(eni string) string       { return "unreleased " + eni }       // the same, while it is attached
func listedOnceTimer(target string) string    { return "listed once " + target }
func listedTwiceTimer(target string) string   { return "listed twice " + target }
func clearTimer(target string) string         { return "clear " + target }
func failingTimer(of network.Kind) string     { return "failing " + string(of) }
func unchangedTimer(fingerprint string) string {
	return "unchanged " + fingerprint // every pass since has read everything, and found these blockers
}

// othersTimer says that the ENI was last seen attached to something outside the teardown. It names that
// holder, if it has an id, because a nested stack that had not been read by then may turn out to list it.
func othersTimer(eni, holder string) string { return othersPrefix + eni + " " + holder }

// lastHolders returns the holder in each othersTimer, by ENI.
func (t Timers) lastHolders() map[string]string {
	holders := map[string]string{}
	for timer := range t {
		if rest, found := strings.CutPrefix(timer, othersPrefix); found {
			eni, holder, _ := strings.Cut(rest, " ")
			holders[eni] = holder
		}
	}
	return holders
}

func confirmedTimer(fingerprint string) string {
	return "confirmed " + fingerprint // see Decision.BlockersConfirmed
}

func (d *decider) running(timer string) bool {
	_, ok := d.mem.Timers[timer]
	return ok
}

// age is zero for a timer that is not running. It runs from the end of one pass's
// reads to the start of this one's, so that the reads themselves are that far apart.
func (d *decider) age(timer string) time.Duration {
	if !d.running(timer) {
		return 0
	}
	return d.Began.Sub(d.mem.Timers[timer])
}

func (d *decider) nextTimers(due report.Status) Timers {
	next := Timers{}
	run := func(timer string, holds bool) {
		if holds {
			next[timer] = cmp.Or(d.mem.Timers[timer], d.Ended)
		}
	}
	run(dueTimer, due != "")
	run(unchangedTimer(d.fingerprint), d.Fresh.Everything)
	run(listedTimer, d.running(listedTimer) || len(d.findings) > 0)
	for _, e := range d.ReadErrors {
		run(failingTimer(e.Of), true)
	}
	for _, t := range d.Targets {
		run(clearTimer(t.ID), t.Depth == Full && len(d.obstructed) > 0 && !d.obstructed[t.ID])
		listed := d.Fresh.ENIs && t.Depth > None
		run(listedOnceTimer(t.ID), listed || d.running(listedOnceTimer(t.ID)))
		run(listedTwiceTimer(t.ID), listed && d.running(listedOnceTimer(t.ID)) || d.running(listedTwiceTimer(t.ID)))
	}
	run(anyOthersTimer, d.running(anyOthersTimer))
	// One listing that lacks an ENI does not show that it is gone, so what was learnt of it is kept until two agree.
	for timer := range d.mem.Timers {
		run(timer, (!d.confirmed || !d.ScopeRead) && slices.ContainsFunc(learntOfENI, func(prefix string) bool { return strings.HasPrefix(timer, prefix) }))
	}
	for _, f := range d.findings {
		if f.ENI == nil {
			continue
		}
		e, owner := f.ENI, f.Owner
		d.timeOwner(f, run)
		// The last pass that saw it attached decides, since the first may not have read all of the stack.
		if holder, seen := d.lastHolders[e.ID]; seen {
			delete(next, othersTimer(e.ID, holder))
			run(othersTimer(e.ID, holder), e.Available())
		}
		run(othersTimer(e.ID, owner.ID), d.attachedToOthers(f))
		run(availableTimer(e.ID), e.Available() && owner.CannotAsk())
		run(abandonedTimer(e.Attachment.ID), owner.State == owners.Gone && e.Attachment.Detachable())
		run(unansweredTimer(e.ID), owner.Retry || owner.Deletable != nil && owner.Deletable.Creator.Retry)
		if f.Depth < Full && f.Code != report.DeleteOrphanENI {
			run(ownTimer(e.ID), d.running(ownTimer(e.ID)) || f.ofThisStack())
			run(awaitedTimer(e.ID), owner.State != owners.Alive && (d.running(awaitedTimer(e.ID)) || !d.running(listedTimer)))
		}
	}
	return next
}

// fingerprintOfFindings sums up what was read and what is in the way, so that two passes can be compared.
func (d *decider) fingerprintOfFindings() string {
	words := append(make([]string, 0, 2*len(d.findings)), d.Others...)
	for _, e := range d.ReadErrors {
		if e.Of != OfStack {
			words = append(words, string(e.Of))
		}
	}
	for _, f := range d.findings {
		// What CloudFormation has yet to delete may come and go without changing the answer or allowing a write.
		if f.class() != stackDeletes && !d.leaves(f) {
			words = append(words, f.ID, string(f.Code))
		}
	}
	return fingerprint(words)
}

// listBlocking sets out.Blocking, and returns a fingerprint of those findings.
func (d *decider) listBlocking(out *Decision) string {
	var words []string
	for _, f := range out.Findings {
		if d.blocksDeletion(f) {
			out.Blocking, words = append(out.Blocking, f.ID), append(words, f.ID, string(f.Code))
		}
	}
	slices.Sort(out.Blocking)
	return fingerprint(words)
}

func fingerprint(words []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, " "))))
}
