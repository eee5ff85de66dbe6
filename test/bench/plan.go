package main

import (
	"encoding/json"
	"fmt"
	"syscall"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/report"
)

// mbPerCore is the memory size at which Lambda gives a function one whole core. With less it gets that share of one.
const mbPerCore = 1769

// limitCPU stops and continues the process, so that it runs for only Lambda's share of the time. The
// process is also stopped while it waits for the simulator, so the result errs on the long side.
func (p *function) limitCPU() (lift func()) {
	const period = 20 * time.Millisecond
	const running = period * memoryMB / mbPerCore
	lifted, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for {
			select {
			case <-lifted:
				return
			case <-time.After(running):
			}
			// If the process has ended, the invocation shows that.
			_ = p.cmd.Process.Signal(syscall.SIGSTOP)
			time.Sleep(period - running)
			_ = p.cmd.Process.Signal(syscall.SIGCONT)
		}
	}()
	return func() { close(lifted); <-ended }
}

// load puts n blockers into a VPC.
type load func(w world, vpc string, n int)

func leakedENIs(w world, vpc string, n int) {
	subnet, group := w.AddSubnet(vpc), w.DefaultGroup(vpc)
	for range n / 4 {
		w.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 4, Addresses: 30, Subnets: []string{subnet}, Groups: []string{group}})
	}
}

func groupsThatNameGroups(w world, vpc string, n int) {
	var groups []string
	for range n {
		groups = append(groups, w.AddGroup(awssim.Group{VPC: vpc}))
	}
	for i, group := range groups {
		for rule := 1; rule <= 60; rule++ {
			w.AddRule(awssim.Rule{Group: group, Peer: groups[(i+rule)%n], Port: 8000 + rule})
		}
	}
}

// plan asks the real function, on one thread at Lambda's share of a core, what blocks a VPC.
func plan(fill load, n int) (took time.Duration, mb float64, err error) {
	w := newWorld(awssim.Quick())
	defer w.close()
	vpc := w.AddVPC()
	fill(w, vpc, n)
	p, err := w.install("GOMAXPROCS=1")
	if err != nil {
		return 0, 0, err
	}
	defer p.stop()
	defer p.limitCPU()()

	began := time.Now()
	answer, err := w.Invoke(fmt.Appendf(nil, `{"VpcId": %q}`, vpc))
	took = time.Since(began)
	var r report.Report
	if err != nil || json.Unmarshal(answer, &r) != nil || r.Status != report.Planned || len(r.Errors) > 0 || len(r.Blockers)+r.Omitted < n {
		return 0, 0, fmt.Errorf("the plan does not have all %d blockers after %v: %v %.300s", n, took, err, answer)
	}
	mb, err = peakMB(p.cmd.Process.Pid)
	return took, mb, err
}

func plans() (rows []row, err error) {
	for _, c := range []struct {
		what string
		fill load
		n    int
	}{{"5,000 ENIs of 30 addresses", leakedENIs, 5000}, {"2,500 security groups of 60 rules that name groups", groupsThatNameGroups, 2500}} {
		tenth, _, err := plan(c.fill, c.n/10)
		if err != nil {
			return rows, err
		}
		took, mb, err := plan(c.fill, c.n)
		if err != nil {
			return rows, err
		}
		// The margin over ten times is for a busy machine.
		rows = append(rows, row{"A plan at Lambda's share of a core: " + c.what, "60 s, half the memory; a tenth of the load in a tenth of the time",
			fmt.Sprintf("%.1f s and %.0f MB; a tenth in %.1f s", took.Seconds(), mb, tenth.Seconds()), took <= time.Minute && mb <= memoryMB/2 && took <= 12*tenth})
	}
	return rows, nil
}
