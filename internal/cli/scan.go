package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// scan lists the Region's stuck stacks and orphaned ENIs. It only plans.
func (s *session) scan(ctx context.Context) int {
	stacks, orphans := s.readRegion(ctx)
	for _, one := range stacks {
		// A stuck stack with nothing in its way still has to be deleted again.
		if one.exit = one.exitExplained(); one.exit == exitClear && one.Plan.StackStatus().DeleteFailed() {
			one.exit = exitSweepable
		}
	}
	if !s.json && (orphans.Err == nil || len(stacks) > 0) {
		s.showScan(stacks, orphans)
	}
	document, exit := s.gather(stacks, orphans)
	document.Orphans = orphans.Report().Blockers
	for i, one := range stacks {
		document.Stacks[i].Next = one.nextCommand()
	}
	return s.printJSON(document, mostPressing(exit, exitFor(orphans)))
}

// readRegion returns the stuck stacks, and a result that has the orphans and the errors that concern no one stack.
func (s *session) readRegion(ctx context.Context) ([]*view, sweep.Result) {
	request, err := s.connect(ctx, false)
	if err != nil {
		return nil, sweep.Result{Outcome: sweep.Stopped(err)}
	}
	status := newScreen(s.Stderr).status("")
	defer status.stop()
	status.set("Listing the stuck stacks of " + s.where())
	stuck, listErr := request.ProposeStuck(ctx, status.planned)
	status.set("Looking up the owners of the Region's ENIs")
	orphans := request.Orphans(ctx)
	if listErr != nil {
		orphans.Errors, orphans.Denied = append(orphans.Errors, cloud.Describe(listErr)), orphans.Denied || cloud.Denied(listErr)
	}
	return s.viewsOf(stuck), orphans
}

// nextCommand takes a stuck stack further: a sweep if that can finish the job
// and deletes nothing that may be in use, and otherwise the one that shows the fixes.
func (one *view) nextCommand() string {
	r := one.result
	cannotFinish := r.Err != nil || len(r.Errors) > 0 || one.exit == exitBlocked || len(one.otherFailures(r)) > 0
	if cannotFinish || len(r.Tree.MembersInUse()) > 0 || r.Tree.KeptStack() != nil {
		return one.command("explain")
	}
	return one.command("sweep", "--retry-delete")
}

// Beyond these, a stack's owners and the orphans' owners are only counted, unless --all is given.
const maxRowsOfStack, maxRowsOfOrphans, maxIDsInCommand = 5, 30, 100

func (s *session) showScan(stacks []*view, orphans sweep.Result) {
	out := s.out
	out.paragraph(hanging(faint, "Account  "), plain, s.signedIn.Account)
	out.paragraph(hanging(faint, "Region   "), plain, s.signedIn.Region)
	rows := [][]string{{"STUCK STACK", "STATUS", "VERDICT", "BLOCKER", "OWNER"}}
	for _, one := range stacks {
		lead := []string{one.Stack, string(one.result.StackStatus())}
		for _, row := range one.scanRows() {
			rows, lead = append(rows, append(lead, row...)), []string{"", ""}
		}
	}
	out.table(rows)
	out.table(append([][]string{{"VERDICT", "ORPHANED ENI", "OWNER"}}, s.blockerRows(orphans.Blockers, maxRowsOfOrphans)...))

	out.blank()
	tally := fmt.Sprintf("%d stuck %s, %d orphaned %s.", len(stacks), text.Plural(len(stacks), "stack", "stacks"),
		len(orphans.Blockers), text.Plural(len(orphans.Blockers), "ENI", "ENIs"))
	if orphans.Err != nil || len(orphans.Errors) > 0 {
		tally += " There may be more: not everything could be read."
	}
	out.say(bold, tally)
	if len(stacks) > 0 {
		out.say(plain, "Next, for each stack; explain shows the fixes of one that is blocked:")
	}
	for _, one := range stacks {
		out.command(2, one.nextCommand())
	}
	for i, ids := range slices.Collect(slices.Chunk(slices.Sorted(maps.Keys(orphans.Removable())), maxIDsInCommand)) {
		if i == 0 {
			out.say(plain, "To delete the orphans that are available:")
		}
		out.command(2, s.commandFor("sweep", sweep.Subject{IDs: ids}, nil))
	}
}

// scanRows has a verdict, a blocker and an owner for each thing that keeps the stack from being deleted.
func (one *view) scanRows() [][]string {
	if one.result.Err != nil {
		return [][]string{{"", "could not be read", ""}}
	}
	rows := one.blockerRows(one.shown(one.result), maxRowsOfStack)
	if failed := one.otherFailures(one.result); len(failed) > 0 {
		rows = append(rows, []string{"FAILED", failed[0].Path, failed[0].Type + ": " + text.Clip(failed[0].StatusReason, 80)})
	}
	if inUse := one.result.Tree.MembersInUse(); len(inUse) > 0 {
		rows = append(rows, []string{"REMAINS", stack.List(inUse, 1), "may hold data or serve traffic"})
	}
	if kept := one.result.Tree.KeptStack(); kept != nil {
		rows = append(rows, []string{"KEPT", kept.Name, "tagged " + network.KeepTag})
	}
	if len(rows) == 0 {
		return [][]string{{"", "none", ""}}
	}
	return rows
}

func (s *session) blockerRows(blockers []report.Blocker, limit int) (rows [][]string) {
	groups := report.Groups(blockers)
	for i, g := range groups {
		if i == limit && !s.all {
			return append(rows, []string{"", fmt.Sprintf("and those of %d more", len(groups)-limit), "--all shows them"})
		}
		ids := text.List(g.IDs, 1)
		if s.all {
			ids = strings.Join(g.IDs, " ")
		}
		rows = append(rows, []string{strings.ToUpper(string(g.Verdict)), ids, ownerInWords(g.Owner)})
	}
	return rows
}
