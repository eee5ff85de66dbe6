package sweep

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// These look at a whole Region, for the CLI. Neither writes.

// RootStacks lists the root stacks that have one of the statuses, by name.
func RootStacks(ctx context.Context, aws *cloud.Clients, statuses ...stack.Status) ([]observe.Summary, error) {
	return observe.RootStacks(ctx, aws.CloudFormation(), statuses...)
}

// maxScannedENIs is the most that Orphans reads. The function's lower limit is for its memory.
const maxScannedENIs = 200_000

// Orphans returns a plan whose blockers are the Region's ENIs whose owners are proven to be gone. An
// attached ENI is among them only if its service is known to leave ENIs behind; any other is about to be released.
func Orphans(ctx context.Context, aws *cloud.Clients, deadline time.Time) Result {
	vpcs, err := observe.VPCs(ctx, aws.EC2())
	if err != nil {
		return Result{Report: report.New(report.Skipped, ""), Err: err}
	}
	r := Run(ctx, aws, slog.New(slog.DiscardHandler), Job{wholeRegion: true, Request: decide.Request{
		Properties: props.Properties{Targets: vpcs, DryRun: true}, Trigger: decide.Scan,
		Started: time.Now(), Deadline: deadline, PlanFor: time.Until(deadline) * 3 / 4,
	}})
	unanswered := 0
	r.Blockers = slices.DeleteFunc(r.Blockers, func(b report.Blocker) bool {
		if b.Code == report.OwnerPending {
			unanswered++
		}
		orphan := b.Kind == network.KindENI && b.Owner.State == owners.Gone.String() &&
			slices.Contains([]report.Code{report.DeleteOrphanENI, report.AwaitingRelease, report.HasElasticIP}, b.Code)
		return !orphan
	})
	if unanswered > 0 {
		r.Errors = append(r.Errors, fmt.Sprintf("the owners of %d ENIs could not be looked up in time", unanswered))
	}
	return r
}
