package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/test/terraform"
)

// contender clears a group, and returns when it was done.
type contender func(w world, group string) (time.Time, error)

// byTerraform destroys a state that holds only the group. It is done when the group is deleted.
func byTerraform(w world, group string) (done time.Time, err error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return done, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	tf := terraform.Workspace{Dir: dir, Endpoint: w.server.URL}
	if err := tf.Init(map[string]string{
		"main.tf":           `resource "aws_security_group" "g" {}`,
		"terraform.tfstate": terraform.State(terraform.Resource{Address: "aws_security_group.g", Attributes: map[string]any{"id": group}}),
	}); err != nil {
		return done, err
	}
	if _, err := tf.Run("destroy", "-refresh=false", "-auto-approve"); err != nil {
		return done, err
	}
	for _, write := range w.Writes() {
		if write.ID == group && write.Error == "" {
			return write.At, nil
		}
	}
	return done, fmt.Errorf("terraform did not delete %s", group)
}

// byFunction sends the real function the event of a destroy. It is done when it answers that the group is clear.
func byFunction(w world, group string) (done time.Time, err error) {
	p, err := w.install()
	if err != nil {
		return done, err
	}
	defer p.stop()
	answer, err := w.Invoke(fmt.Appendf(nil, `{"SecurityGroupIds": [%q], "tf": {"action": "delete"}}`, group))
	done = time.Now()
	var r report.Report
	if err != nil || json.Unmarshal(answer, &r) != nil || r.Status != report.Clear || len(w.Blockers(group))+len(w.Harm()) > 0 {
		return done, fmt.Errorf("the function did not clear %s: %v %.300s", group, err, answer)
	}
	return done, nil
}

// outcome is how long after the release a contender was done, and its calls in all.
type outcome struct {
	seconds float64
	calls   int
}

// race gives a contender a group with a function's ENIs in it. The function is
// deleted at the contender's first call, so that no start-up time is counted.
func race(c contender, enis int, life awssim.Life) (outcome, error) {
	w := newWorld(awssim.Defaults())
	defer w.close()
	vpc := w.AddVPC()
	group := w.AddGroup(awssim.Group{VPC: vpc})
	spec := awssim.Spec{Kind: awssim.Lambda, Groups: []string{group}, Life: &life}
	for range enis {
		spec.Subnets = append(spec.Subnets, w.AddSubnet(vpc))
	}
	lambda := w.Add(spec)
	if n := len(w.Blockers(group)); n != enis {
		return outcome{}, fmt.Errorf("the group has %d ENIs, not %d", n, enis)
	}
	released := sync.OnceValue(func() time.Time {
		lambda.Delete()
		time.Sleep(50 * time.Millisecond) // for a life without delays to run its course
		return time.Now().Add(life.Attached)
	})
	w.Hook(func(awssim.Call) awssim.Fault { released(); return awssim.NoFault })
	done, err := c(w, group)
	return outcome{done.Sub(released()).Seconds(), w.TotalCalls()}, err
}

// release measures the wait after AWS has let go. The runs share the clock, since they mostly sleep.
func release() ([]row, error) {
	const enis, runs, attached = 6, 10, 30 * time.Second
	fates := []struct {
		what string
		then awssim.FinalState
	}{{"stay available", awssim.StayAvailable}, {"vanish", awssim.Vanish}}
	theirs, ours := make([]outcome, len(fates)), make([][runs]outcome, len(fates))
	var all errgroup.Group
	for i, final := range fates {
		all.Go(func() (err error) {
			theirs[i], err = race(byTerraform, enis, awssim.Life{Attached: attached, Then: final.then})
			return err
		})
		for run := range runs {
			// The moment of release is spread over one of the function's pauses.
			life := awssim.Life{Attached: attached + time.Duration(run)*5*time.Second/runs, Then: final.then}
			all.Go(func() (err error) {
				ours[i][run], err = race(byFunction, enis, life)
				return err
			})
		}
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	var rows []row
	for i, final := range fates {
		var seconds []float64
		mean := 0.0
		for _, o := range ours[i] {
			seconds, mean = append(seconds, o.seconds), mean+o.seconds/runs
		}
		worst, ratio := slices.Max(seconds), theirs[i].seconds/mean
		rows = append(rows, row{
			fmt.Sprintf("%d Lambda ENIs are released and %s: until the answer, or until Terraform deletes the group", enis, final.what),
			"mean 5 s, worst 10 s; 30 times sooner than Terraform",
			fmt.Sprintf("mean %.1f s, worst %.1f s of %d runs; Terraform %.0f s in one, %.0f times as long", mean, worst, runs, theirs[i].seconds, ratio),
			mean <= 5 && worst <= 10 && ratio >= 30,
		})
	}
	return rows, nil
}

// orphans uses Lambda's ENIs, as Terraform removes those and not the CNI's.
func orphans() ([]row, error) {
	const enis, bucket, refill = 250, 100, 5
	life := awssim.Life{Then: awssim.StayAvailable}
	theirs, err := race(byTerraform, enis, life)
	if err != nil {
		return nil, err
	}
	ours, err := race(byFunction, enis, life)
	if err != nil {
		return nil, err
	}
	return []row{{
		fmt.Sprintf("%d orphans, where EC2's rate limit allows %d s", enis, (enis-bucket)/refill), "sooner and with fewer calls than Terraform",
		fmt.Sprintf("%.1f s and %d calls; Terraform %.1f s and %d calls", ours.seconds, ours.calls, theirs.seconds, theirs.calls),
		ours.seconds < theirs.seconds && ours.calls < theirs.calls,
	}}, nil
}
