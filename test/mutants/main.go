// Command mutants shows that the tests can fail. It puts one small fault at a time into the
// product, and says which layer of tests notices it. Run it with "make mutants".
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

var only = flag.String("only", "", "try only the faults whose names match")

func main() {
	log.SetFlags(0)
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	mutants, err := all()
	if err != nil {
		log.Fatal(err)
	}
	mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !wanted.MatchString(m.name) })
	if len(mutants) == 0 {
		log.Fatalf("no fault's name matches %q", *only)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	t := tryAll(ctx, mutants)
	if ctx.Err() != nil {
		log.Fatal("Interrupted.")
	}
	fmt.Printf("\n%d faults, of which %d survived or could not be tried.\n", len(mutants), t.errors)
	for _, l := range []layer{worlds, unitTests, scenarios} {
		fmt.Printf("%4d first noticed by the %s\n", t.byLayer[l.name], l.name)
	}
	fmt.Printf("Apart from owners' states, %d can show in a world, and the worlds notice %d of those.\n", t.canShow, t.shown)
	switch {
	case t.errors > 0:
		log.Fatal("Each fault must apply, and be noticed.")
	case *only == "" && 3*t.shown < 2*t.canShow:
		log.Fatal("The worlds must notice two thirds of those.")
	}
}

type tally struct {
	byLayer                map[string]int
	errors, canShow, shown int
}

func tryAll(ctx context.Context, mutants []mutant) tally {
	t := tally{byLayer: map[string]int{}}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, m := range mutants {
		group.Go(func() error {
			by, err := m.try(ctx)
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() == nil {
				t.add(m, by, err)
			}
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return t
}

func (t *tally) add(m mutant, by *noticed, err error) {
	counts := m.notInWorlds == "" && !m.ofState
	if counts {
		t.canShow++
	}
	if err != nil {
		t.errors++
		fmt.Printf("%-10s  %s: %v\n", "ERROR", m.name, err)
		return
	}
	t.byLayer[by.layer]++
	note := ""
	switch {
	case counts && by.layer == worlds.name:
		t.shown++
	case m.notInWorlds == "" && by.layer != worlds.name:
		note = "; the worlds missed it"
	}
	fmt.Printf("%-10s  %s (%s%s)\n", by.layer, m.name, by.test, note)
}
