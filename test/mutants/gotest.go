package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// firstFailure runs go test, and returns the name of the first test that fails, or "" if all pass. It stops
// the run there, which -failfast alone would not: that lets every parallel test finish.
func firstFailure(interrupt context.Context, args []string) (string, error) {
	ctx, stop := context.WithCancel(interrupt)
	defer stop()
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", "-json", "-vet=off", "-failfast", "-timeout=20m", "-ldflags=-s -w"}, args...)...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) } // as Ctrl-C would, to the tests too
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	var failed, buildOutput string
	for events := json.NewDecoder(stdout); ; {
		var e struct{ Action, Test, Output string }
		if events.Decode(&e) != nil {
			break
		}
		switch {
		case e.Action == "build-output":
			buildOutput += e.Output
		case failed == "" && (e.Action == "fail" && e.Test != "" || strings.HasPrefix(e.Output, "panic: ")):
			failed, _, _ = strings.Cut(cmp.Or(e.Test, "a panic"), "/")
			stop()
		}
	}
	// A build that fails has noticed nothing.
	if err := cmd.Wait(); err != nil && failed == "" {
		return "", fmt.Errorf("go test: %w\n%s", err, buildOutput)
	}
	return failed, nil
}
