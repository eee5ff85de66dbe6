package sweep

import (
	"cmp"
	"errors"
	"slices"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// Result is how a run ended.
type Result struct {
	report.Report
	// Fails says that CloudFormation is to be answered FAILED, or that Terraform is to get an error.
	Fails bool
	// Unfinished says that the run's context ended first, so another run could go on from Timers.
	Unfinished bool
	Timers     decide.Timers
	// Err is why the sweep stopped, with the status report.Skipped: one of AWS's errors, ErrNoStack, ErrNotWatched or a *HealthyError.
	Err error
	// Denied says that IAM is the cause of at least one of Errors.
	Denied bool
	// InRetry says that a target may be retained by the second attempt at its stack's deletion that is under way.
	InRetry bool
	// InTheWay counts the blockers that stop the deletion, those left out of the report included.
	InTheWay int
	// Blocking holds the ids of the blockers that a person should be told of, sorted.
	Blocking []string
	// WouldRemove holds what a read-only watch would have removed at any time. Some of it may have gone by itself since.
	WouldRemove []report.Blocker
	// Reached holds the targets that a watch has seen CloudFormation try to delete. Once an update has ended, its stack no longer lists them.
	Reached []string
	// AlsoDelete holds the kinds that were opted into, and those that the blockers call for.
	AlsoDelete []props.Extra

	// Tree is nil without a stack, or if it could not be read. Stack is the one in it that the job named.
	Tree  *stack.Tree
	Stack *stack.Stack

	// unexplained holds the targets of a watch that CloudFormation has given up on, if it has come to rest.
	unexplained []string
}

var errNoAnswer = errors.New("AWS gave no answer in time")

// maxErrors limits the failed look-ups in a report.
const maxErrors = 20

// state is where a run stands after a pass. Later passes do not change it.
type state struct {
	job         Job
	region      string
	snap        *decide.Snapshot
	own         *stack.Stack
	reached     []string // see scopeReader
	decision    decide.Decision
	actions     []report.Action
	alsoDelete  []props.Extra    // see Result
	wouldRemove []report.Blocker // likewise
	// readErr is why the ENIs or the stack could not be read, and writeFault why this pass's writes got no answer.
	readErr, writeFault error
}

func (l *loop) state(snap *decide.Snapshot, decision decide.Decision) state {
	history := &l.observer.history
	return state{
		job: *l.job, region: l.aws.Region, snap: snap, own: l.observer.own, reached: l.observer.scope.reached, decision: decision, actions: slices.Clone(l.actions),
		alsoDelete: explain.AlsoDeleteNeeded(l.job.AlsoDelete, decision.Findings),
		readErr:    cmp.Or(history.err(network.KindENI), history.err(decide.OfStack)),
	}
}

func (s state) explainer() explain.Explainer {
	return explain.Explainer{Region: s.region, Snapshot: s.snap, Failed: s.decision.Failed, Deleted: s.decision.Deleted, AlsoDelete: s.alsoDelete, WriteFault: s.writeFault}
}

// unfinished is the result if time runs out now.
func (s state) unfinished() Result {
	beforeFirstPass := decide.Outcome{Status: report.Skipped, ReadFailed: true, Fails: s.job.FailsWithoutReading()}
	r := s.result(cmp.Or(s.decision.IfOutOfTime, beforeFirstPass))
	r.Unfinished = true
	return r
}

// resultSoFar returns a function that gives the unfinished result. That is seldom wanted, so it is made on demand, unless
// it lists only some of the findings. Then it is made now, so that the next pass's findings need not share memory with these.
func (s state) resultSoFar() func() Result {
	if s.job.MaxBlockers == 0 || len(s.decision.Findings) <= s.job.MaxBlockers {
		return s.unfinished
	}
	r := s.unfinished()
	return func() Result { return r }
}

func (s state) result(outcome decide.Outcome) Result {
	r := Result{Report: report.New(outcome.Status, ""), Fails: outcome.Fails, Timers: s.decision.Timers, Tree: s.snap.Stack, Stack: s.own, AlsoDelete: s.alsoDelete}
	r.Actions, r.WouldRemove, r.Reached, r.unexplained = append(r.Actions, s.actions...), s.wouldRemove, s.reached, s.givenUpOn()
	targets := s.snap.Targets
	if !s.snap.ScopeRead && !outcome.ReadFailed {
		for _, id := range s.job.Targets {
			targets = append(targets, decide.Target{ID: id, Basis: decide.StackNotRead})
		}
	}
	for _, t := range targets {
		r.Targets = append(r.Targets, s.explainer().Target(t))
		r.InRetry = r.InRetry || t.Basis == decide.InRetry
	}
	switch {
	case outcome.ReadFailed:
		r.Err = cmp.Or(s.readErr, errNoAnswer)
		r.Message, r.Denied = cloud.Describe(r.Err), cloud.Denied(r.Err)
		r.Errors = []string{r.Message}
	case s.snap.ScopeRead && !slices.ContainsFunc(targets, func(t decide.Target) bool { return t.Depth > decide.None }):
		r.Message = explain.NothingToSweep(outcome.Status)
	default:
		s.addBlockers(&r)
		s.addErrors(&r)
		// The outcome was decided before the last writes, which may have removed all that was in the way.
		r.Fails = r.Fails && (r.InTheWay > 0 || r.Status != report.Timeout || s.job.FailsIfUnfinished)
		if r.Blocking = s.decision.Blocking; r.Fails {
			r.blameIfNoneIsBlocked(isInTheWay)
		}
	}
	return r
}

func isInTheWay(b report.Blocker) bool { return b.Verdict != report.Leave }

// blameIfNoneIsBlocked is for a deletion that has failed: if no blocker needs a person, others must be the cause.
func (r *Result) blameIfNoneIsBlocked(isCause func(report.Blocker) bool) {
	if len(r.Blocking) > 0 {
		return
	}
	for _, b := range r.Blockers {
		if isCause(b) {
			r.Blocking = append(r.Blocking, b.ID)
		}
	}
	slices.Sort(r.Blocking)
}

func (s state) addBlockers(r *Result) {
	done := map[decide.Key]bool{}
	for _, a := range s.actions {
		done[decide.Key{Op: decide.Op(a.Action), ID: a.ID}] = a.Result == report.Done
	}
	findings := make([]*decide.Finding, 0, len(s.decision.Findings))
	for _, f := range s.decision.Findings {
		if f.Verdict.Writes() && done[f.Write.Key] {
			continue // it was removed after the decision
		}
		findings = append(findings, f)
		if r.Status != report.Planned && (f.Verdict == report.Block || r.Status == report.Timeout && f.Verdict != report.Leave) {
			r.InTheWay++
		}
	}
	explain.Sort(findings)
	listed := min(len(findings), cmp.Or(s.job.MaxBlockers, len(findings)))
	r.Omitted = len(findings) - listed
	for _, f := range findings[:listed] {
		r.Blockers = append(r.Blockers, s.explainer().Blocker(f))
	}
}

func (s state) addErrors(r *Result) {
	for _, p := range s.problems() {
		if len(r.Errors) < maxErrors {
			r.Errors, r.Denied = append(r.Errors, p.text), r.Denied || p.denied
		}
	}
	slices.Sort(r.Errors)
}
