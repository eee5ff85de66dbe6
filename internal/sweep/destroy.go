package sweep

import (
	"context"

	"github.com/enisweep/enisweep/internal/permit"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/named"
	"github.com/enisweep/enisweep/internal/teardown"
)

// Destroy answers the delete of Terraform's or Pulumi's Lambda invocation. That may just as well be removing only
// the invocation, so only orphans are removed. The caller can run it again, and so gets a failure for whatever is left to do.
func Destroy(ctx context.Context, job Job) Result {
	source := &named.Source{AWS: job.AWS, IDs: job.Targets, MayStay: true, Unchecked: true}
	return job.runOrPlan(ctx, job.unattended(source, permit.WhileToolWaits, destroyer{}), planner{})
}

type destroyer struct{ clearer }

func (destroyer) result(p *pass, why stop) Result {
	switch {
	case why == settled && p.due == report.Blocked:
		return p.result(Outcome{Status: report.Blocked, Fails: p.failsAsBlocked(teardown.Orphans)})
	case why == outOfTime:
		return p.result(Outcome{Status: report.Timeout, Fails: !p.job.ContinueOnTimeout})
	}
	return p.result(p.outcome(why))
}
