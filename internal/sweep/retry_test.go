package sweep

import (
	"testing"

	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/write"
)

func TestAStackIsDeletedAgainOnlyWhenAskedAndClear(t *testing.T) {
	for name, row := range map[string]struct {
		change func(*account, *sweepRun)
		want   write.Op
	}{
		"asked and clear":                {func(*account, *sweepRun) {}, write.DeleteStack},
		"not asked":                      {func(_ *account, r *sweepRun) { r.RetryDelete = false }, ""},
		"healthy":                        {func(a *account, _ *sweepRun) { a.app.Status = "CREATE_COMPLETE" }, ""},
		"blocked":                        {func(_ *account, r *sweepRun) { r.last.Status = report.Blocked }, ""},
		"not all read":                   {func(_ *account, r *sweepRun) { r.last.Errors = []string{"denied"} }, ""},
		"tagged":                         {func(a *account, _ *sweepRun) { a.app.Tags = keep }, ""},
		"named, with a bucket":           {func(a *account, _ *sweepRun) { a.bucketFirst() }, write.DeleteStack},
		"matched, with only its network": {func(_ *account, r *sweepRun) { r.Listed = &cfn.Summary{} }, write.DeleteStack},
		"matched, with a bucket": {func(a *account, r *sweepRun) {
			a.bucketFirst()
			r.Listed = &cfn.Summary{}
		}, ""},
	} {
		a, r := newAccount(), &sweepRun{}
		a.app.Status, r.RetryDelete, r.last.Status = "DELETE_FAILED", true, report.Clear
		row.change(a, r)
		r.last.Tree = a.tree()
		r.last.Tree.AssumedDeleted = a.app
		if allowed, _ := r.authorizeDeletion(); allowed.Write().Op != row.want {
			t.Errorf("%s: got %q, want %q", name, allowed.Write().Op, row.want)
		}
	}
}
