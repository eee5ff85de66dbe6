package worlds

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

var (
	worlds = flag.Int("worlds", usualWorlds(), "how many random worlds to run")
	first  = flag.Int("first", 1, "the number of the first of them")
	replay = flag.Int("world", 0, "run only the world with this number, tell its story, and shrink it if it fails")
)

// racing reports whether the race detector is on, which makes a world ten times as dear.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func usualWorlds() int {
	if racing() {
		return 100
	}
	return 500
}

func TestRandomTeardowns(t *testing.T) {
	if *replay != 0 {
		shrink(t, *replay)
		return
	}
	all := judgeAll(t, *worlds, func(i int) (string, plan) { return fmt.Sprint("-world ", *first+i), plans.Example(*first + i) })
	if *worlds >= 500 {
		all.wants(t, "teardown: fails without the sweeper, deletes with it", "teardown: deletes without the sweeper, deletes with it",
			"teardown: deletes on the retry", "answer: FAILED, blocked", "answer: SUCCESS, no target was going",
			"write: ec2:DeleteNetworkInterface", "write: ec2:DeleteSecurityGroup", "write: ec2:RevokeSecurityGroupIngress",
			"fault: "+string(throttled), "fault: "+string(hung), "fault: "+string(killed), "fault: "+string(reattached))
	}
}

// tally sums up many worlds.
type tally struct {
	mu      sync.Mutex
	classes map[string]int
	calls   int
	broken  map[string][]string // by rule, the names of the worlds
	samples map[string]*verdict // by rule, the simplest of them
}

// judgeAll judges n worlds on every core. It reports the simplest world for each broken rule.
func judgeAll(t *testing.T, n int, world func(i int) (name string, p plan)) *tally {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // little stays alive, so the collector would run all the time
	all := &tally{classes: map[string]int{}, broken: map[string][]string{}, samples: map[string]*verdict{}}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				name, p := world(i)
				all.add(name, judge(t, p))
			}
		})
	}
	workers.Wait()

	table := fmt.Sprintf("%d worlds of simulated AWS, %d calls. How many fell into each class:\n", n, all.calls)
	for _, class := range slices.Sorted(maps.Keys(all.classes)) {
		table += fmt.Sprintf("%7d  %s\n", all.classes[class], class)
	}
	t.Log(table)
	for _, rule := range slices.Sorted(maps.Keys(all.broken)) {
		names := all.broken[rule]
		t.Errorf("BROKEN in %d: promise %s. Run again with: go test ./test/worlds -run %s %s\n%s", len(names), rule, t.Name(),
			strings.Join(names[:min(len(names), 8)], ", or "), all.samples[rule].explain(rule))
	}
	return all
}

func (all *tally) add(name string, v *verdict) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.calls += v.TotalCalls()
	for class := range v.classes {
		all.classes[class]++
	}
	for _, b := range v.breaches {
		if slices.Contains(all.broken[b.rule], name) {
			continue
		}
		all.broken[b.rule] = append(all.broken[b.rule], name)
		if sample := all.samples[b.rule]; sample == nil || len(v.String()) < len(sample.String()) {
			all.samples[b.rule] = v
			names := all.broken[b.rule]
			names[0], names[len(names)-1] = name, names[0]
		}
	}
}

// wants fails if a class is empty: the checks would then prove nothing about it.
func (all *tally) wants(t *testing.T, classes ...string) {
	for _, class := range classes {
		if all.classes[class] == 0 {
			t.Errorf("no world fell into the class %q", class)
		}
	}
}

func (v *verdict) find(rule string) *breach {
	if i := slices.IndexFunc(v.breaches, func(b breach) bool { return b.rule == rule }); i >= 0 {
		return &v.breaches[i]
	}
	return nil
}

func (v *verdict) explain(rule string) string {
	s := fmt.Sprintf("THE WORLD\n%vWITH THE SWEEPER\n%s", v.plan, v.story())
	if strings.HasPrefix(rule, "2") {
		s += "WITHOUT\n" + v.baseline.story()
	}
	if b := v.find(rule); b != nil {
		s = b.detail + "\n" + s
	}
	return s
}

// quiet keeps rapid's account of its draws, which are single bits, out of the output.
type quiet struct{ *testing.T }

func (quiet) Logf(string, ...any)   {}
func (quiet) Errorf(string, ...any) {}

// shrink has rapid look for the simplest world that breaks the same rule.
func shrink(t *testing.T, number int) {
	v := judge(t, plans.Example(number))
	if len(v.breaches) == 0 {
		t.Logf("every promise holds\n%s", v.explain("2"))
		return
	}
	// Example and Check make the same first value from the same seed.
	for name, value := range map[string]string{"rapid.seed": strconv.Itoa(number), "rapid.checks": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rule, known := v.breaches[0].rule, map[string]*verdict{v.String(): v}
	rapid.Check(quiet{t}, func(rt *rapid.T) {
		p := plans.Draw(rt, "")
		key := p.String()
		tried, ok := known[key]
		if !ok {
			if tried = judge(t, p); tried.find(rule) == nil {
				tried = nil
			}
			known[key] = tried
		}
		if tried != nil {
			v = tried
			rt.Fatal(rule)
		}
	})
	t.Errorf("BROKEN: promise %s\n%s", rule, v.explain(rule))
}
