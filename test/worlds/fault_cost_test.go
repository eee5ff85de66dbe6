package worlds

import (
	"bytes"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// recovery is how long after a fault has hit a call the sweeper must be at work again.
var recovery = map[trouble]time.Duration{
	throttled: 35 * time.Second, // backing off is the right response
	hung:      35 * time.Second, // the call's timeout, and a pause
	broken:    10 * time.Second,
	lostReply: 10 * time.Second,
	emptied:   10 * time.Second,
}

// failingReadLimit is how long a read that keeps failing may delay an answer when nothing is in the way.
const failingReadLimit = 2 * time.Minute

type period struct{ from, to time.Time }

// periods is a set of instants. Its periods may overlap.
type periods []period

// within returns how much of the set lies between two times.
func (ps periods) within(from, to time.Time) (total time.Duration) {
	sorted := slices.SortedFunc(slices.Values(ps), func(a, b period) int { return a.from.Compare(b.from) })
	for _, p := range sorted {
		start := latest(p.from, from)
		end := slices.MinFunc([]time.Time{p.to, to}, time.Time.Compare)
		if end.After(start) {
			total += end.Sub(start)
			from = end
		}
	}
	return total
}

// lostToFaults returns the time that faults cost. Every check of time allows for that, and for no more.
func (r *run) lostToFaults() (lost periods) {
	invocations, requests := r.Invocations(), r.Requests()
	firstStrike := map[string]time.Time{} // by sweeper
	for _, s := range r.faults.strikes() {
		if s.call.Invocation == 0 {
			continue
		}
		invocation := invocations[s.call.Invocation-1]
		event := parseRequest(invocation.Payload)
		// Nothing waits for a watch, and a failure to publish must change nothing else.
		if event.watches() || s.call.Action == publishing && s.Trouble != killed && s.Trouble != killedLate {
			continue
		}
		logical := event.LogicalResourceID
		req := requestAt(requests, logical, s.at)
		key := logical + req.At.String()
		if firstStrike[key].IsZero() {
			firstStrike[key] = s.at
		}
		switch {
		case s.Trouble == killed || s.Trouble == killedLate:
			// What the invocation had waited for is lost. Lambda retries after one minute, then after two.
			lost = append(lost, period{invocation.Start, latest(s.at.Add(time.Minute), nextInvocation(invocations, invocation))})
			delete(firstStrike, key) // the next cannot know for how long a read had been failing
		case s.call.Action == answering && invocation.Err != nil:
			// The invocation ended before the answer could be sent, so the rest waits for Lambda's retry.
			lost = append(lost, period{s.at, nextInvocation(invocations, invocation).Add(recovery[s.Trouble])})
		case s.Trouble == denied:
			// A refusal comes at once, so it costs only the time for which the sweeper may ask again.
			if isRead(s.call) && len(req.Responses) > 0 {
				answered := req.Responses[0].At
				lost = append(lost, period{latest(answered.Add(-failingReadLimit), firstStrike[key]), answered})
			}
		case isRead(s.call) && s.at.Sub(firstStrike[key]) > failingReadLimit && !r.everBlocked(logical, req.At, s.at):
			// By now the sweeper should have answered.
		default:
			lost = append(lost, period{s.at, s.at.Add(recovery[s.Trouble])})
		}
	}
	return lost
}

// nextInvocation returns when Lambda delivered a failed invocation's event again.
func nextInvocation(invocations []awssim.Invocation, failed awssim.Invocation) time.Time {
	for _, later := range invocations {
		if later.Start.After(failed.End) && bytes.Equal(later.Payload, failed.Payload) {
			return later.Start
		}
	}
	return failed.End
}

// requestAt returns the latest request that a sweeper had got by then.
func requestAt(requests []awssim.Request, logical string, at time.Time) (found awssim.Request) {
	for _, req := range requests {
		if req.Logical == logical && !req.At.After(at) {
			found = req
		}
	}
	return found
}

func (r *run) everBlocked(logical string, from, to time.Time) bool {
	return slices.ContainsFunc(r.moments, func(m moment) bool { return m.of(logical, from, to) && m.anyBlocked })
}

func (m moment) of(logical string, from, to time.Time) bool {
	return m.request.LogicalResourceID == logical && !m.at.Before(from) && !m.at.After(to)
}

// struck reports whether a fault of one of those kinds hit a call.
func (r *run) struck(kinds ...trouble) bool {
	return slices.ContainsFunc(r.faults.strikes(), func(s strike) bool { return slices.Contains(kinds, s.Trouble) })
}
