package sweep

import (
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/template"
	"github.com/enisweep/enisweep/internal/write"
)

// This is the table of waits in docs/safety.md. An answer may come up to two passes after its time, as two must agree.
func TestOutcomes(t *testing.T) {
	const idle, grace = teardown.IdleAfter, teardown.IdleAfter + props.DefaultGrace
	var (
		success  = Outcome{Status: report.Clear}
		failed   = Outcome{Status: report.Blocked, Fails: true}
		timedOut = Outcome{Status: report.Timeout, Fails: true}
	)
	live := func(a *account) { a.liveInstance() }
	releasing := func(a *account) { a.ownedBy(owners.Gone, eni{Attachment: attached}) }
	denied := func(a *account) {
		a.ownedBy(owners.Gone, eni{})
		a.answered(write.DeleteENI, report.Denied, 2)
	}
	workloadAfterSweeper := func(a *account) {
		a.resource("Node", instanceType, "i-1")
		a.app.Template["Sweep"] = template.Resource{Policy: template.Delete, Needs: []string{"Vpc", "Subnet", "Group", "Node"}}
	}
	both := func(first, second func(*account)) func(*account) {
		return func(a *account) {
			first(a)
			second(a)
		}
	}
	for name, row := range map[string]struct {
		setUp func(*account)
		want  Outcome
		after time.Duration
	}{
		"nothing is in the way": {func(*account) {}, success, 0},
		"no target is deleted":  {both(live, func(a *account) { a.app.Status = "UPDATE_IN_PROGRESS" }), Outcome{Status: report.Skipped}, 0},
		"a dry run":             {both(live, func(a *account) { a.job.DryRun = true }), Outcome{Status: report.Planned}, 0},

		"tagged to be kept": {func(a *account) { a.eni(eni{Tags: keep}) }, failed, idle},
		"retained": {both(live, func(a *account) {
			a.resource("Thing", instanceType, theOwner)
			a.policy("Thing", template.Retain)
		}), failed, idle},
		"failed to delete":             {both(live, func(a *account) { a.reached("DELETE_FAILED", instanceType, theOwner) }), failed, idle},
		"a live owner":                 {live, failed, grace},
		"a denied write":               {denied, failed, grace},
		"an owner that cannot be told": {func(a *account) { a.eni(eni{Attachment: attached}) }, failed, 20 * time.Minute},
		"an owner that is gone":        {releasing, timedOut, props.MaxTimeout},
		"a possible owner was deleted": {func(a *account) {
			a.eni(eni{Attachment: attached})
			a.reached("DELETE_COMPLETE", "AWS::New::Service", "x")
		}, timedOut, props.MaxTimeout},

		"no grace":            {both(live, func(a *account) { a.job.Grace = 0 }), failed, idle},
		"OnBlocked: Continue": {both(live, func(a *account) { a.job.ContinueOnBlocked = true }), Outcome{Status: report.Blocked}, idle},
		"OnTimeout: Continue": {both(releasing, func(a *account) { a.job.ContinueOnTimeout = true }), Outcome{Status: report.Timeout}, props.MaxTimeout},
		"a person":            {both(live, func(a *account) { a.app, a.drive = nil, byPerson }), failed, 0},
		"a short timeout":     {both(live, func(a *account) { a.job.Timeout = 2 * time.Minute }), failed, 2 * time.Minute},
		"a stack that is never idle": {
			both(live, func(a *account) { a.reached("DELETE_IN_PROGRESS", "AWS::S3::Bucket", "bucket") }), Outcome{Status: report.Timeout}, props.MaxTimeout},
		"a denied write in a stack that is never idle": {
			both(denied, func(a *account) { a.reached("DELETE_IN_PROGRESS", "AWS::S3::Bucket", "bucket") }), failed, props.MaxTimeout},

		"a workload waits for the sweeper":        {both(releasing, workloadAfterSweeper), success, 0},
		"a live owner in a target that may stay":  {both(live, (*account).mayStay), success, 0},
		"another's ENI in a target that may stay": {both(releasing, (*account).mayStay), success, 20 * time.Minute},
		"Terraform, with an ENI still attached": {both(releasing, func(a *account) {
			a.app, a.drive, a.job.Timeout = nil, byTerraform, 10*time.Minute
		}), timedOut, 10 * time.Minute},

		"one listing keeps failing":      {readFails(network.KindVPNGW), success, reread.Limit},
		"ENIs cannot be listed":          {readFails(network.KindENI), Outcome{Status: report.Skipped, Err: errRead}, reread.Limit},
		"the same, with a blocker known": {both(releasing, readFails(network.KindENI)), Outcome{Status: report.Skipped, Err: errRead}, props.MaxTimeout},
	} {
		a := newAccount()
		row.setUp(a)
		if got, after := a.end(); got.Status != row.want.Status || got.Fails != row.want.Fails || got.Err != row.want.Err || after < row.after || after > row.after+2*passEvery {
			t.Errorf("%s: got %+v after %v, want %+v after %v", name, got, after, row.want, row.after)
		}
	}
}
