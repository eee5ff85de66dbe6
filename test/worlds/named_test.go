package worlds

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

var named = flag.String("named", "", "run only the world with this name, and print what happened in it")

// namedWorlds holds worlds that were put together by hand.
type namedWorlds map[string]plan

// add fills in what the plan leaves out: one subnet, group and sweeper, every opt-in, and a short grace.
func (all namedWorlds) add(name string, p plan) {
	if p = simple(p).clone(); p.AlsoDelete == nil {
		p.AlsoDelete = crowded.AlsoDelete
	}
	p.GraceIfStuck = new(time.Minute)
	all[name] = p.mended()
}

// addEachWay adds the world with its sweeper, and with a watch or "enisweep run" in its place.
func (all namedWorlds) addEachWay(name string, p plan) {
	if p.Op != opCancelled { // a sweeper would hear nothing of it
		all.add(name, p)
	}
	if destroy := p; cmp.Or(p.Op, opDelete) == opDelete {
		destroy.Terraform = &terraformRun{Targeted: true, Dry: len(p.Sweepers) > 0 && p.Sweepers[0].Dry}
		all.add("terraform: "+name, destroy)
	}
	p.Watch = &watch{Alone: true, Delays: []time.Duration{500 * time.Millisecond}}
	all.add("watched: "+name, p)
}

// judge allows for no exception, since none of these worlds has been given the cause of one.
func (all namedWorlds) judge(t *testing.T) {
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
