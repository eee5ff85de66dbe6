package worlds

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
)

var named = flag.String("named", "", "run only the world with this name, and print what happened in it")

// judgeNamed judges worlds that were put together by hand. None has been given the cause of an exception, so none may need one.
func judgeNamed(t *testing.T, all map[string]plan) {
	if racing() {
		t.Skip("too slow under the race detector; the random worlds have the same parts")
	}
	if *named != "" {
		if p, found := all[*named]; found {
			fmt.Print(judge(t, p).trace(*withCalls))
		}
		return
	}
	names := slices.Sorted(maps.Keys(all))
	s := judgeAll(t, len(names), func(i int) (string, plan) { return "(" + names[i] + ")", all[names[i]] })
	for exception, excused := range s.excused {
		t.Errorf("the exception %q was needed for %s", exception, s.examples(excused, 100))
	}
	if t.Failed() {
		t.Logf("To see one world: go test ./test/worlds -run %s -v -named 'NAME' [-calls]", t.Name())
	}
}
