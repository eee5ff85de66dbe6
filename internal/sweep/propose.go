package sweep

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/source/named"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/teardown"
)

// A person at the CLI is shown a plan, and agrees to it or not. In this file and those that build
// on it, a context's end is their Ctrl-C, and the time limit is in the Request.

// Request is what a person has asked for. It is not for the function, whose ReadOnly and ProtectedVpcIds it lacks.
type Request struct {
	AWS        *cloud.Clients
	AlsoDelete []props.Extra
	Deadline   time.Time
	// AtPrompt says that they read the plan and answer a question.
	AtPrompt bool
	// Forecast plans as if a healthy stack were being deleted.
	Forecast bool
	// RetryDelete asks for the stack to be deleted again once it is clear, with Role if that is not empty.
	RetryDelete bool
	Role        string
}

// Subject is a stack, or else ids.
type Subject struct {
	IDs   []string
	Stack string
	// Listed is the stack as a listing gave it, if no person has named it.
	Listed *cfn.Summary
}

// Proposal is the plan for a subject.
type Proposal struct {
	Request
	Subject
	Plan Result
}

// These say that a plan was cut short.
var (
	ErrInterrupted = errors.New("interrupted; nothing was changed")
	ErrOutOfTime   = errors.New("could not read everything in time")
)

// Propose makes the plan, and writes nothing.
func (r Request) Propose(interrupt context.Context, s Subject) Proposal {
	name := s.Stack
	if s.Listed != nil {
		name = s.Listed.ID
	}
	job := r.job()
	d := r.driver(job, name, s.IDs).planning(planner{askAboutTargets: name == ""})
	return Proposal{r, s, r.planInTime(interrupt, job, d)}
}

func (r Request) job() Job {
	return Job{AWS: r.AWS, Properties: props.Properties{AlsoDelete: r.AlsoDelete}, Started: time.Now(), Deadline: r.Deadline}
}

// driver is Apply's, with no consent.
func (r Request) driver(job Job, stackName string, ids []string) driver {
	var source observe.Source = &named.Source{AWS: r.AWS, IDs: ids}
	if stackName != "" {
		targets := stack.Targets{IDs: ids, RetainedIsDone: true}
		source = &cfn.Named{AWS: r.AWS, Stack: stackName, Targets: targets, Started: job.Started, Forecast: r.Forecast, DescribeNested: true}
	}
	d := job.forPerson(source, clearer{})
	d.rules.Vouched = r.AtPrompt
	return d
}

// planInTime makes an error of a plan that Ctrl-C or the deadline has ended.
func (r Request) planInTime(interrupt context.Context, job Job, d driver) Result {
	ctx, cancel := context.WithDeadline(interrupt, r.Deadline)
	defer cancel()
	switch plan := d.run(ctx, job); {
	case interrupt.Err() != nil:
		return Result{Outcome: Stopped(ErrInterrupted), Found: plan.Found}
	case plan.Status == report.Timeout:
		return Result{Outcome: Stopped(ErrOutOfTime), Found: plan.Found}
	default:
		return plan
	}
}

// StackStatus is that of the stack that was named, or "" if ids were.
func (f Found) StackStatus() stack.Status {
	if f.Tree == nil {
		return ""
	}
	return f.Tree.Named.Status
}

// SweptTargets returns the targets that exist and may be swept.
func (f Found) SweptTargets() (ids []string) {
	for _, t := range f.Targets {
		if t.Depth != teardown.None.String() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// Sweeps reports whether the plan has something to remove or to wait for.
func (p Proposal) Sweeps() bool { return len(p.Plan.Removable()) > 0 || p.Plan.Has(report.Wait) }

// Deletes reports whether the plan includes deleting the stack.
func (p Proposal) Deletes() bool {
	return p.wantsDeletion(p.Plan) && !p.Plan.Has(report.Block) && len(p.Plan.Errors) == 0
}

// wantsDeletion reports whether RetryDelete applies to the stack.
func (p Proposal) wantsDeletion(r Result) bool {
	// Nobody has asked to delete a stack that is only rolling back its creation, and a glob is not that.
	status := r.StackStatus()
	rollingBack := p.Listed != nil && p.Listed.Status.Running() && strings.HasPrefix(string(status), "ROLLBACK_") && !status.DeleteFailed()
	return p.RetryDelete && !rollingBack && status != stack.DeleteComplete
}

// Refused returns the result for a plan that is not carried out because its deletion would be refused, and whether that is so.
// The sweep would be made for the sake of a deletion that is not going to happen.
func (p Proposal) Refused() (Result, bool) {
	refusal := p.refusal(p.Plan)
	return Result{Outcome: Outcome{Status: report.Blocked, Message: refusal}, Found: p.Plan.Found}, refusal != ""
}

func (p Proposal) refusal(r Result) string {
	if r.Tree == nil || !p.wantsDeletion(r) {
		return ""
	}
	if kept := r.Tree.KeptStack(); kept != nil {
		return "--retry-delete is refused, because stack " + kept.Name + " is tagged " + network.KeepTag + "; nothing was changed"
	}
	if inUse := r.Tree.MembersInUse(); p.Listed != nil && len(inUse) > 0 {
		return "skipped, because deleting it would delete what may hold data or serve traffic: " + stack.List(inUse, 5) +
			"; to delete it all the same, give its name in place of the glob"
	}
	return ""
}

// NothingToDo returns the result of a sweep whose plan neither sweeps nor deletes.
func (p Proposal) NothingToDo() Result {
	switch {
	case p.Plan.Status != report.Planned:
		return p.Plan
	case p.Plan.Has(report.Block):
		return Result{Outcome: Outcome{Status: report.Blocked}, Found: p.Plan.Found}
	}
	return Result{Outcome: Outcome{Status: report.Clear}, Found: p.Plan.Found}
}
