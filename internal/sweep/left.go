package sweep

import (
	"context"

	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/permit"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/source/named"
)

// Where the targets may survive, a sweep looks only for orphans. What else would make their deletion fail comes
// from a plan, made afterwards, that takes them to be deleted. Its result lists each such blocker as left.

// LeftByDestroy takes the plan that a person would get for the same targets.
func LeftByDestroy(ctx context.Context, job Job) Result {
	all, source := func(*permit.Ruling) bool { return true }, &named.Source{AWS: job.AWS, IDs: job.Targets, WithoutParts: true}
	return job.forPerson(source, nil).planning(leftLister{lists: all}).run(ctx, job)
}

// LeftBySecondAttempt takes the forecast for a first attempt, without the blockers that go by themselves.
func LeftBySecondAttempt(ctx context.Context, job Job, sweeper cfn.Sweeper) Result {
	stays := func(r *permit.Ruling) bool { return r.Course == permit.Block || r.Course == permit.Remove }
	return job.forecasting(sweeper).planning(leftLister{planner{grace: job.grace()}, stays}).run(ctx, job)
}

type leftLister struct {
	planner
	lists func(*permit.Ruling) bool
}

// next does not confirm a reading that finds nothing, since the list is only advice.
func (e leftLister) next(p *pass) (stop, observe.Needs) {
	why, needs := e.planner.next(p)
	if why == goesOn && (len(p.reported()) == 0 || p.stopIfOutOfTime() == unreadable) {
		why = p.stopIfOutOfTime()
	}
	return why, needs
}

func (e leftLister) result(p *pass, why stop) Result {
	r := e.planner.result(p, why)
	if len(r.Blockers) == 0 {
		return r
	}
	x := p.explainer()
	listed, _ := p.listed(p.remaining())
	r.Blockers = nil
	for _, ruling := range listed {
		if e.lists(ruling) {
			r.Blockers = append(r.Blockers, x.Left(ruling))
		}
	}
	return r
}
