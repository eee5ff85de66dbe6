package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/test/process"
	"github.com/enisweep/enisweep/test/terraform"
)

// destroy is a network that the real Terraform has in its state.
type destroy struct {
	world
	terraform.Workspace
	terraform.Network
}

// withDestroy gives measure such a network, and fails if enisweep has done harm in it.
func withDestroy(measure func(destroy) error) error {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	w := newWorld(awssim.Defaults())
	defer w.close()
	d := destroy{w, terraform.Workspace{Dir: dir, Endpoint: w.server.URL}, terraform.AddNetwork(w.World)}
	d.Name(d.VPC, d.Subnet, d.Group)
	if err := d.Init(map[string]string{"terraform.tfstate": terraform.State(d.Resources()...)}); err != nil {
		return err
	}
	if err := measure(d); err != nil || len(w.Harm()) == 0 {
		return err
	}
	return fmt.Errorf("harm: %v", w.Harm())
}

// underRun is what comes before Terraform's name in a command. Nothing does when it is alone.
func underRun(flags ...string) []string {
	return slices.Concat([]string{*cli, "run"}, flags, []string{"--"})
}

// start returns once the deletion of the security group has begun.
func (d destroy) start(wrapper []string) (*process.Running, error) {
	running, err := process.Start(d.Command(wrapper, "destroy", "-refresh=false", "-auto-approve", "-no-color"))
	if err == nil && !running.Out.Await("aws_security_group.main: Destroying...") {
		err = fmt.Errorf("the destroy did not begin:\n%s%s", &running.Out, &running.Err)
	}
	return running, err
}

// patience is how long a destroy is given before it is interrupted. The provider would retry for 20 minutes.
const patience = 220 * time.Second

var errNotDone = errors.New("the destroy did not succeed")

func finish(running *process.Running) error {
	defer time.AfterFunc(patience, func() { _ = running.Process.Signal(syscall.SIGINT) }).Stop()
	if running.Exit() != 0 {
		return fmt.Errorf("%w:\n%s", errNotDone, &running.Err)
	}
	return nil
}

// lingeringLambda measures from the release of a function's ENI to the end of the destroy.
func lingeringLambda(wrapper []string, attached time.Duration) (took time.Duration, err error) {
	err = withDestroy(func(d destroy) error {
		life := &awssim.Life{Attached: attached, Then: awssim.StayAvailable}
		lambda := d.Add(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{d.Subnet}, Groups: []string{d.Group}, Life: life})
		running, err := d.start(wrapper)
		if err != nil {
			return err
		}
		lambda.Delete()
		released := time.Now().Add(attached)
		err = finish(running)
		took = time.Since(released)
		return err
	})
	return took, err
}

// deletedCluster measures from the first deletion to the end of the destroy. The load balancers' ENIs outlast them by 20 s.
func deletedCluster(wrapper []string) (took time.Duration, err error) {
	err = withDestroy(func(d destroy) error {
		d.OptIn("KubernetesLoadBalancers")
		for range 3 {
			d.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 2, Cluster: "shop", Subnets: []string{d.Subnet}, Groups: []string{d.Group}})
		}
		for _, kind := range []awssim.Kind{awssim.ClassicLB, awssim.ALB} {
			life := &awssim.Life{Attached: 20 * time.Second}
			balancer := d.Add(awssim.Spec{Kind: kind, Cluster: "shop", Subnets: []string{d.Subnet}, Public: true, Life: life})
			d.AddRule(awssim.Rule{Group: d.Group, Peer: balancer.Groups[0]})
		}
		running, err := d.start(wrapper)
		if err != nil {
			return err
		}
		began := time.Now()
		err = finish(running)
		took = time.Since(began)
		return err
	})
	return took, err
}

// liveOwner measures from the first deletion to the owner's name.
func liveOwner() (took time.Duration, err error) {
	err = withDestroy(func(d destroy) error {
		instance := d.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{d.Subnet}, Groups: []string{d.Group}})
		running, err := d.start(underRun())
		if err != nil {
			return err
		}
		began := time.Now()
		if !running.Err.Await(instance.ID) {
			err = fmt.Errorf("%s was not named:\n%s", instance.ID, &running.Err)
		}
		took = time.Since(began)
		defer running.Exit()
		return errors.Join(err, running.Process.Signal(syscall.SIGINT))
	})
	return took, err
}

// unblocked measures whole commands, in turn with enisweep and without, and returns the medians.
func unblocked() (with, without time.Duration, err error) {
	const runs = 5
	var times [2][]time.Duration
	for i := range 2 * runs {
		err := withDestroy(func(d destroy) error {
			began := time.Now()
			running, err := d.start([][]string{underRun(), nil}[i%2])
			if err == nil {
				err = finish(running)
			}
			if times[i%2] = append(times[i%2], time.Since(began)); err == nil && strings.Contains(running.Err.String(), "enisweep") {
				err = errors.New(running.Err.String())
			}
			return err
		})
		if err != nil {
			return 0, 0, err
		}
	}
	return median(times[0]), median(times[1]), nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// besideTerraform measures "enisweep run". The runs that mostly sleep share the clock, and start one after another.
func besideTerraform() ([]row, error) {
	with, without, err := unblocked()
	if err != nil {
		return nil, err
	}
	var lambda [5]time.Duration
	var lambdaAlone, cluster, clusterAlone, named time.Duration
	var clusterAloneErr error
	var all errgroup.Group
	inTurn := func(into *time.Duration, measure func() (time.Duration, error)) {
		all.Go(func() (err error) {
			*into, err = measure()
			return err
		})
		time.Sleep(2 * with)
	}
	inTurn(&clusterAlone, func() (took time.Duration, _ error) {
		took, clusterAloneErr = deletedCluster(nil)
		return took, nil
	})
	inTurn(&lambdaAlone, func() (time.Duration, error) { return lingeringLambda(nil, 30*time.Second) })
	inTurn(&cluster, func() (time.Duration, error) {
		return deletedCluster(underRun("--also-delete", "KubernetesLoadBalancers"))
	})
	for i := range lambda {
		// The provider looks for the ENI every 10 s, and goes on only when it has missed it twice. The moment of release is spread over one such pause.
		inTurn(&lambda[i], func() (time.Duration, error) { return lingeringLambda(underRun(), time.Duration(30+2*i)*time.Second) })
	}
	inTurn(&named, liveOwner)
	if err := all.Wait(); err != nil {
		return nil, err
	} else if !errors.Is(clusterAloneErr, errNotDone) {
		return nil, fmt.Errorf("what the cluster left did not stop Terraform: %v", clusterAloneErr)
	}
	return []row{
		{"`run`: a Lambda ENI is released and lingers, to the end of the destroy", "20 s in the median",
			fmt.Sprintf("median %.0f s, worst %.0f s of %d runs; alone %.0f s", median(lambda[:]).Seconds(), slices.Max(lambda[:]).Seconds(), len(lambda), lambdaAlone.Seconds()),
			median(lambda[:]) <= 20*time.Second},
		{"`run`: a deleted cluster's CNI ENIs, groups and load balancers, with the opt-in", "succeeds within 90 s",
			fmt.Sprintf("%.0f s; alone it was still retrying after %.0f s", cluster.Seconds(), clusterAlone.Seconds()), cluster <= 90*time.Second},
		{"`run`: added to a destroy that nothing blocks", "1 s",
			fmt.Sprintf("%.1f s, to the %.1f s alone", (with - without).Seconds(), without.Seconds()), with-without <= time.Second},
		{"`run`: a deletion is blocked by a live owner, to its name", "30 s", fmt.Sprintf("%.0f s", named.Seconds()), named <= 30*time.Second},
	}, nil
}
