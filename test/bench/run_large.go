package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/test/process"
	"github.com/enisweep/enisweep/test/terraform"
)

// standIn prints what has been prepared, and goes on until its input is closed. The real Terraform's own minutes would hide enisweep's seconds.
const standIn = `#!/bin/sh
if [ "$1" = state ]; then exec cat state.json; fi
cat output.txt && exec cat
`

// largeDestroy returns a state in which every tenth resource is a security group, and the output of its destroy
// up to the deletion of the first of those. The other resources have 4 kB of values, and depend on a group.
func largeDestroy(w world, n terraform.Network, resources, outputBytes int) (state, output string) {
	var managed []terraform.Resource
	var plan, progress strings.Builder
	value := strings.Repeat("      - \"a line of a policy or of user data\" -> null\n", outputBytes/resources/52)
	for i := range resources {
		address, id, dependsOn := fmt.Sprint("aws_ssm_parameter.r", i), fmt.Sprint("/parameter/", i), fmt.Sprint("aws_security_group.r", i/10*10)
		if i%10 == 0 {
			address, id, dependsOn = dependsOn, n.Group, "aws_vpc.main"
			if i > 0 {
				id = w.AddGroup(awssim.Group{VPC: n.VPC})
			}
		}
		values := terraform.InAccount(id, n.VPC)
		values["value"] = strings.Repeat("x", 4000)
		managed = append(managed, terraform.Resource{Address: address, Attributes: values, DependsOn: []string{dependsOn}})
		fmt.Fprintf(&plan, "  # %s will be destroyed\n%s", address, value)
		if i%10 != 0 {
			fmt.Fprintf(&progress, "%s: Destroying... [id=%s]\n%[1]s: Destruction complete after 0s\n", address, id)
		}
	}
	fmt.Fprintf(&plan, "Plan: 0 to add, 0 to change, %d to destroy.\n%saws_security_group.r0: Destroying... [id=%s]\n", resources, &progress, n.Group)
	return terraform.State(managed...), plan.String()
}

// largeRun measures enisweep until it has deleted a leaked ENI in the first group.
func largeRun(resources, outputBytes int) (cpu time.Duration, mb float64, err error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	w := newWorld(awssim.Quick())
	defer w.close()
	n := terraform.AddNetwork(w.World)
	w.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 1, Subnets: []string{n.Subnet}, Groups: []string{n.Group}})
	state, output := largeDestroy(w, n, resources, outputBytes)
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700)
	}
	if err := errors.Join(write("terraform", standIn), write("state.json", state), write("output.txt", output)); err != nil {
		return 0, 0, err
	}

	cmd := terraform.Workspace{Dir: dir, Endpoint: w.server.URL, Program: "./terraform"}.Command(underRun(), "destroy")
	cmd.Stdout = io.Discard
	input, err := cmd.StdinPipe()
	if err != nil {
		return 0, 0, err
	}
	running, err := process.Start(cmd)
	if err != nil {
		return 0, 0, err
	}
	deleted := running.Err.Await("done ec2:DeleteNetworkInterface")
	mb, err = peakMB(running.Process.Pid)
	if err = errors.Join(err, input.Close()); running.Exit() != 0 || !deleted {
		return 0, 0, fmt.Errorf("%d resources:\n%s", resources, &running.Err)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), mb, err
}

func largeRuns() ([]row, error) {
	smallCPU, smallMB, err := largeRun(500, 10e6)
	if err != nil {
		return nil, err
	}
	cpu, mb, err := largeRun(5000, 100e6)
	if err != nil {
		return nil, err
	}
	return []row{{"`run`: a state of 5,000 resources and 100 MB of output; a tenth of both", "linear, under 256 MB",
		fmt.Sprintf("%.1f s of CPU and %.0f MB; %.1f s and %.0f MB", cpu.Seconds(), mb, smallCPU.Seconds(), smallMB), cpu <= 12*smallCPU && mb < 256}}, nil
}
