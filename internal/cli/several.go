package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

func (s *session) proposeSeveral(ctx context.Context, forecast bool) ([]*view, []sweep.NotSwept, error) {
	request, err := s.connect(ctx, forecast)
	if err != nil {
		return nil, nil, err
	}
	status := newScreen(s.Stderr).status("Reading " + s.where())
	defer status.stop()
	request.OnLookUp = status.lookingUp
	all, notSwept, err := request.ProposeSeveral(ctx, s.subject.stacks, s.subject.globs, func(done, all int) { status.set(stacksRead(done, all)) })
	for i := range all {
		all[i].Plan = s.withHints(ctx, all[i].Plan)
	}
	return s.viewsOf(all), notSwept, err
}

func stacksRead(done, all int) string {
	return fmt.Sprintf("Read %d of %d %s", done, all, text.Plural(all, "stack", "stacks"))
}

func (s *session) viewsOf(proposals []sweep.Proposal) (all []*view) {
	for _, p := range proposals {
		one := s.viewOf(p)
		one.prefix, all = stack.NameOf(p.Stack)+": ", append(all, one)
	}
	return all
}

func (s *session) sweepSeveral(ctx context.Context) int {
	all, notSwept, err := s.proposeSeveral(ctx, false)
	prompt := s.promptScreen()
	var offered []*view
	var swept, deleted []string
	for _, one := range all {
		if one.offer(prompt) {
			offered = append(offered, one)
			if one.Sweeps() {
				swept = append(swept, one.Plan.Tree.Named.Name)
			}
			if one.Deletes() {
				deleted = append(deleted, one.Plan.Tree.Named.Name)
			}
		}
		if one.Plan.Err != nil && !s.yes && !s.dryRun {
			prompt.say(yellow, "Left out, "+one.prefix+one.advise(one.Plan.Err))
		}
		if one.Plan.Err == nil && (!s.dryRun || !s.json) {
			prompt.blank()
		}
	}
	if len(offered) == 0 {
		return s.finishSeveral(all, notSwept, err)
	}
	prompt.paragraph(hanging(faint, "Sweep    "), bold, strings.Join(swept, ", "))
	prompt.paragraph(hanging(faint, "Delete   "), bold, strings.Join(deleted, ", "))
	if s.confirm(ctx, prompt, len(swept) > 0, len(deleted) > 0, fmt.Sprintf("%d %s", len(deleted), text.Plural(len(deleted), "stack", "stacks"))) {
		s.carryOut(ctx, prompt, offered...)
	}
	return s.finishSeveral(all, notSwept, nil)
}

// finishSeveral is finish for several stacks. err is why none could be planned for.
func (s *session) finishSeveral(all []*view, notSwept []sweep.NotSwept, err error) int {
	if len(all) == 0 && err == nil {
		s.out.say(green, fmt.Sprintf("No stack in %s that is being deleted, or has failed to be, matches %s.", s.where(), text.List(s.subject.globs, 5)))
	}
	s.showNotSwept(notSwept)
	for _, n := range notSwept {
		err = cmp.Or(err, n.Err)
	}
	document, exit := s.gather(all, sweep.Result{Outcome: sweep.Outcome{Err: err}})
	for _, n := range notSwept {
		document.NotSwept = append(document.NotSwept, notSweptJSON{stackJSON{ID: n.ID, Name: n.Name, Status: n.Status}, n.Why})
		if n.Unfinished {
			exit = mostPressing(exit, exitBlocked)
		}
	}
	return s.printJSON(document, exit)
}

// showNotSwept lists the other stacks that the globs match. Those that somebody has tried to delete come last, each with its command.
func (s *session) showNotSwept(all []sweep.NotSwept) {
	if len(all) == 0 || s.json {
		return
	}
	s.out.blank()
	label, names := hanging(yellow, "Not swept  "), map[string][]string{}
	for _, n := range all {
		if !n.Unfinished {
			names[n.Why] = append(names[n.Why], n.Name)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(names)) {
		s.out.paragraph(label, plain, s.list(names[why], 10)+": "+why+".")
	}
	for _, n := range all {
		if n.Unfinished {
			s.out.paragraph(label, plain, n.Name+": "+n.Why+". If it is still to be deleted, then once nothing imports its exports, delete it again and clear its way with:")
			s.out.command(2, s.withProfile(shellescape.QuoteCommand([]string{"aws", "cloudformation", "delete-stack", "--stack-name", n.Name, "--region", s.signedIn.Region})))
			// A deleted stack is found only by its ARN.
			s.out.command(2, s.commandFor("sweep", sweep.Subject{Stack: n.ID}, s.extras, "--retry-delete"))
		}
	}
}

// gather reports the errors of the command as a whole and those of the stacks, and returns the exit code that matters most.
func (s *session) gather(all []*view, ofWhole sweep.Result) (severalJSON, int) {
	whole := s.viewOf(sweep.Proposal{Plan: ofWhole})
	whole.reportErrors()
	exit, document := whole.exit, severalJSON{placeJSON: s.place(), Stacks: []reportJSON{}, Errors: whole.document().Errors}
	for _, one := range all {
		one.reportErrors()
		exit, document.Stacks = mostPressing(exit, one.exit), append(document.Stacks, one.document())
	}
	return document, exit
}

func mostPressing(a, b int) int {
	order := []int{exitError, exitBlocked, exitSweepable, exitWaiting, exitClear}
	return order[min(slices.Index(order, a), slices.Index(order, b))]
}
