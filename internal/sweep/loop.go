package sweep

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/act"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/report"
)

// The pause between passes starts at minPause after any change, and grows by half each time.
const (
	minPause = time.Second
	maxPause = 3500 * time.Millisecond
	// slowPause is the most while AWS throttles, or while nothing but somebody else can change anything.
	slowPause = 8 * time.Second
	// leastPause keeps a fault in what a decision wants from becoming a busy loop.
	leastPause = 50 * time.Millisecond
)

type loop struct {
	aws      *cloud.Clients
	job      *Job
	observer *observer
	actor    *act.Actor
	log      *verdictLog

	mem     decide.Memory
	actions []report.Action    // the latest result of each write
	slots   map[decide.Key]int // each write's place in actions
	pause   time.Duration
	// wouldRemove is as in Result, and noted holds their ids.
	wouldRemove []report.Blocker
	noted       map[string]bool
}

// Run sweeps until package decide gives an outcome, or ctx ends.
func Run(ctx context.Context, aws *cloud.Clients, log *slog.Logger, job Job) Result {
	job.DryRun = job.DryRun || job.Forecast
	l := &loop{
		aws: aws, job: &job, observer: newObserver(aws, &job), actor: act.New(aws), log: &verdictLog{log: log},
		mem: decide.Memory{Timers: job.Timers, Attempts: map[decide.Key]*decide.Attempt{}}, slots: map[decide.Key]int{}, pause: minPause,
		wouldRemove: job.WouldRemove, noted: map[string]bool{},
	}
	for _, b := range job.WouldRemove {
		l.noted[b.ID] = true
	}
	start := l.state(&decide.Snapshot{}, decide.Decision{Timers: job.Timers})
	start.wouldRemove = job.WouldRemove
	resultSoFar := start.unfinished
	var writeFault error
	for wants := (decide.Wants{Everything: true}); ; {
		snap := l.observer.read(ctx, wants, l.mem.Attempts)
		if ctx.Err() != nil {
			return resultSoFar() // a pass that was cut short has seen only a part
		}
		decision := decide.Decide(job.Request, snap, l.mem)
		l.mem.Timers, wants = decision.Timers, decision.Wants
		last := l.state(snap, decision)
		last.wouldRemove = l.noteWhatAWatchWouldRemove(last)
		l.log.denied(last.problems())
		if l.log.changes(decision.Findings, last.explainer()) {
			l.pause = minPause
		}
		if decision.Outcome.Status != "" {
			return last.result(decision.Outcome)
		}

		answered := 0
		if len(decision.Permits) > 0 {
			var err error
			answered, err = l.write(ctx, decision.Permits)
			if ctx.Err() == nil {
				writeFault = err
			}
			last.actions, last.writeFault = slices.Clone(l.actions), writeFault
		}
		resultSoFar, writeFault = last.resultSoFar(), last.writeFault
		if job.OnPass != nil {
			job.OnPass(resultSoFar)
		}
		if job.OnBlocked != nil && decision.BlockersConfirmed && len(decision.Blocking) > 0 {
			job.OnBlocked(decision.Blocking, resultSoFar)
		}
		if answered > 0 {
			// If that was all that is in the way, the answer comes next, and needs everything read.
			wants.Everything = wants.Everything || answered == len(decision.Findings)
			wants.NotBefore = time.Now()
		}
		sleep(ctx, l.nextPause(wants, cmp.Or(l.observer.fault, last.writeFault)))
	}
}

func (l *loop) noteWhatAWatchWouldRemove(s state) []report.Blocker {
	for _, f := range s.decision.Findings {
		if l.job.Watches && f.Refusal != nil && f.Refusal.Condition == decide.NotDryRun && !f.WaitsForOwner() && !l.noted[f.ID] {
			l.noted[f.ID], l.wouldRemove = true, append(l.wouldRemove, s.explainer().Blocker(f))
		}
	}
	return slices.Clip(l.wouldRemove)
}

// write makes the permitted writes and remembers what AWS answered.
func (l *loop) write(ctx context.Context, permits []decide.Permit) (answered int, err error) {
	results, err := l.actor.Do(ctx, permits)
	for _, r := range results {
		l.log.action(r)
		key := decide.Key{Op: decide.Op(r.Action), ID: r.ID}
		attempt := decide.Attempt{Result: r.Result, Detail: r.Detail, Count: 1, First: time.Now(), Last: time.Now()}
		if earlier := l.mem.Attempts[key]; earlier != nil && earlier.Result == r.Result {
			attempt.Count, attempt.First = earlier.Count+1, earlier.First
		}
		l.mem.Attempts[key] = &attempt

		switch i, listed := l.slots[key]; {
		case !listed:
			l.slots[key], l.actions = len(l.actions), append(l.actions, r)
		case l.actions[i].Result != report.Done:
			l.actions[i] = r
		}
	}
	return len(results), err
}

// nextPause is exponential backoff with jitter, unless the decision has a moment in mind and no call has failed.
func (l *loop) nextPause(wants decide.Wants, fault error) time.Duration {
	ceiling := maxPause
	if wants.Slow || cloud.Throttled(fault) {
		ceiling = slowPause
	}
	l.pause = min(l.pause, ceiling)
	backoff := l.pause - time.Duration(l.aws.Jitter()*float64(l.pause/5))
	l.pause = l.pause * 3 / 2

	if fault != nil {
		l.log.retry(fault)
		if l.job.OnRetry != nil && !cloud.Denied(fault) { // a denial is in the result
			l.job.OnRetry(fault)
		}
	}
	switch {
	case fault != nil:
		return max(backoff, time.Until(wants.NotBefore))
	case !wants.NotBefore.IsZero():
		return max(leastPause, time.Until(wants.NotBefore))
	case !wants.DueAt.IsZero():
		return max(leastPause, min(backoff, time.Until(wants.DueAt)))
	}
	return backoff
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
