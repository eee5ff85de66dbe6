package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/enisweep/enisweep/internal/parallel"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

const (
	// CloudFormation and Lambda allow the whole account few calls a second, and a plan makes its calls in one go.
	plansAtOnce = 4
	// A sweep mostly waits, and one stack's may be waiting for another's.
	sweepsAtOnce = 25
)

// The statuses of the stacks that are stuck, and of those that may be swept.
var (
	stuck     = []stack.Status{"DELETE_FAILED", "ROLLBACK_FAILED"}
	sweepable = append([]stack.Status{"DELETE_IN_PROGRESS", "ROLLBACK_IN_PROGRESS"}, stuck...)
)

// oneOfSeveral is a stack with its plan, and later with its result.
type oneOfSeveral struct {
	*session
	result sweep.Result
	exit   int
}

func (s *session) forStack(name, id string) *oneOfSeveral {
	one := *s
	one.subject, one.stackID, one.name = subject{stack: name}, id, stack.NameOf(name)+": "
	return &oneOfSeveral{session: &one}
}

func readAll(ctx context.Context, all []*oneOfSeveral, forecast bool, status *status) {
	var done atomic.Int64
	parallel.Each(all, plansAtOnce, func(_ int, one *oneOfSeveral) {
		one.result = one.read(ctx, forecast)
		status.set(fmt.Sprintf("Read %d of %d %s", done.Add(1), len(all), text.Plural(len(all), "stack", "stacks")))
	})
}

func (s *session) rootStacks(interrupt context.Context, statuses []stack.Status) (all []*oneOfSeveral, err error) {
	ctx, cancel := context.WithDeadline(interrupt, s.deadline)
	defer cancel()
	listed, err := sweep.RootStacks(ctx, s.aws, statuses...)
	for _, root := range listed {
		one := s.forStack(root.Name, root.ID)
		one.foundRunning, all = root.Status.Running(), append(all, one)
	}
	if interrupt.Err() != nil {
		err = errInterrupted
	}
	return all, err
}

// planSeveral plans for the stacks that were named, and for those that may be swept and match a glob.
func (s *session) planSeveral(ctx context.Context, forecast bool) (all []*oneOfSeveral, err error) {
	if err := s.connectInTime(ctx); err != nil {
		return nil, err
	}
	status := newScreen(s.Stderr).status("Reading " + s.where())
	defer status.stop()
	for _, name := range s.subject.stacks {
		all = append(all, s.forStack(name, ""))
	}
	if len(s.subject.globs) > 0 {
		listed, err := s.rootStacks(ctx, sweepable)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(listed, func(one *oneOfSeveral) bool { return !props.MatchesAny(s.subject.globs, one.subject.stack) })...)
	}
	readAll(ctx, all, forecast, status)
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return withoutRepeats(all), nil
}

// withoutRepeats leaves out a stack that is there twice or with its root stack, and one tagged enisweep:keep that only a glob
// matched. With --retry-delete that one stays in, to be refused in so many words.
func withoutRepeats(all []*oneOfSeveral) (kept []*oneOfSeveral) {
	has := func(among []*oneOfSeveral, id string) bool {
		return slices.ContainsFunc(among, func(one *oneOfSeveral) bool { return one.result.Stack != nil && one.result.Stack.ID == id })
	}
	for _, one := range all {
		switch own, tree := one.result.Stack, one.result.Tree; {
		case own == nil:
			kept = append(kept, one)
		case has(kept, own.ID), own != tree.Root() && has(all, tree.Root().ID), one.byGlob() && own.Kept() && !one.retryDelete:
		default:
			kept = append(kept, one)
		}
	}
	return kept
}

func (s *session) explainSeveral(ctx context.Context) int {
	all, err := s.planSeveral(ctx, true)
	for _, one := range all {
		one.showExplanation(one.result)
		if one.exit = one.exitExplained(one.result); one.result.Err == nil && !s.json {
			s.out.blank()
		}
	}
	return s.finishSeveral(all, err)
}

func (s *session) sweepSeveral(ctx context.Context) int {
	all, err := s.planSeveral(ctx, false)
	talk := s.talk()
	var agreed []*oneOfSeveral
	var swept, deleted []string
	for _, one := range all {
		if one.propose(talk, &one.result) {
			agreed = append(agreed, one)
			if sweeps(one.result) {
				swept = append(swept, one.result.Stack.Name)
			}
			if one.deletes(one.result) {
				deleted = append(deleted, one.result.Stack.Name)
			}
		}
		if one.exit = one.exitUnapplied(one.result); one.result.Err != nil && !s.yes && !s.dryRun {
			talk.say(yellow, "Left out, "+one.name+one.advise(one.result.Err))
		}
		if one.result.Err == nil && (!s.dryRun || !s.json) {
			talk.blank()
		}
	}
	if len(agreed) == 0 {
		return s.finishSeveral(all, err)
	}
	talk.paragraph(hanging(faint, "Sweep    "), bold, strings.Join(swept, ", "))
	talk.paragraph(hanging(faint, "Delete   "), bold, strings.Join(deleted, ", "))
	if s.confirm(ctx, talk, len(swept) > 0, len(deleted) > 0, fmt.Sprintf("%d %s", len(deleted), text.Plural(len(deleted), "stack", "stacks"))) {
		s.rescueAll(ctx, talk, agreed)
	}
	return s.finishSeveral(all, nil)
}

func (s *session) rescueAll(ctx context.Context, talk *screen, all []*oneOfSeveral) {
	status := talk.status("Starting")
	rescues := make([]*rescue, len(all))
	for i, one := range all {
		one.deadline = s.deadline // the time at the prompt does not count
		rescues[i] = one.newRescue(one.result, status)
	}
	parallel.Each(rescues, sweepsAtOnce, func(_ int, r *rescue) { r.carryOut(ctx) })
	status.stop()
	for i, r := range rescues {
		r.showResult(ctx.Err() != nil)
		all[i].result, all[i].exit = r.result, exitFor(r.result)
	}
}

// finishSeveral is finish for several stacks. err is why none could be planned for.
func (s *session) finishSeveral(all []*oneOfSeveral, err error) int {
	if len(all) == 0 && err == nil {
		s.out.say(green, fmt.Sprintf("No stack in %s that is being deleted, or has failed to be, matches %s.", s.where(), text.List(s.subject.globs, 5)))
	}
	document, exit := s.gather(all, &sweep.Result{Err: err})
	return s.printJSON(document, exit)
}

// gather reports the errors of the stacks and those of the command as a whole, and returns the exit code that matters most.
func (s *session) gather(all []*oneOfSeveral, whole *sweep.Result) (severalJSON, int) {
	exit := s.reportErrors(whole, exitClear)
	document := severalJSON{placeJSON: placeJSON{s.account, s.region}, Stacks: []reportJSON{}, Errors: whole.Errors}
	for _, one := range all {
		exit = mostPressing(exit, one.reportErrors(&one.result, one.exit))
		document.Stacks = append(document.Stacks, one.document(one.result))
	}
	return document, exit
}

func mostPressing(a, b int) int {
	order := []int{exitError, exitBlocked, exitSweepable, exitWaiting, exitClear}
	return order[min(slices.Index(order, a), slices.Index(order, b))]
}
