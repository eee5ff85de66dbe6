package cloud_test

import (
	"slices"
	"testing"

	"github.com/enisweep/enisweep/internal/cloud"
)

func TestAFilterIsNeverEmptyWildOrTooLong(t *testing.T) {
	values := func(in ...string) (out [][]string) {
		for filters := range cloud.Filters("tag-key", in...) {
			out = append(out, filters[0].Values)
		}
		return out
	}
	if got := append(values(), values("")...); got != nil {
		t.Errorf("no values give the filters %q", got)
	}
	if got := values(`a*b?\`); got[0][0] != `a\*b\?\\` {
		t.Errorf("got %q", got)
	}
	if got := values(slices.Repeat([]string{"x"}, 401)...); len(got) != 3 || len(got[0]) != 200 || len(got[2]) != 1 {
		t.Errorf("401 values give %d filters", len(got))
	}
}
