package sweep

import (
	"cmp"
	"context"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/explain"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/teardown"
)

// ForecastTargets says what Hold would make of its targets if the stack were deleted now. It reads nothing that is in them.
func ForecastTargets(ctx context.Context, job Job, sweeper cfn.Sweeper) Result {
	t, err := job.forecasting(sweeper).source.Read(ctx, observe.Request{Stacks: observe.NewStackResolver(job.AWS.CloudFormation())})
	p := job.passWithout(&classify.Snapshot{Teardown: cmp.Or(t, &teardown.Teardown{}), TeardownRead: err == nil})
	switch {
	case err != nil:
		return p.result(Stopped(err))
	case p.stop(false) == noTarget:
		return p.result(Outcome{Status: report.Skipped, Message: explain.NoTarget})
	}
	return p.result(Outcome{Status: report.Planned})
}

// Forecast is the plan of what Hold would do if the stack were deleted now.
func Forecast(ctx context.Context, job Job, sweeper cfn.Sweeper) Result {
	return job.forecasting(sweeper).run(ctx, job)
}

func (j Job) forecasting(sweeper cfn.Sweeper) driver {
	sweeper.Forecast, sweeper.Awaited = true, false
	return j.holding(sweeper).planning(forecaster{planner{grace: j.grace()}})
}

// forecaster gives what it has when time runs out, since no deletion is waiting for it.
type forecaster struct{ planner }

func (e forecaster) result(p *pass, why stop) Result {
	if why == outOfTime {
		return p.result(Outcome{Status: report.Planned})
	}
	return e.planner.result(p, why)
}
