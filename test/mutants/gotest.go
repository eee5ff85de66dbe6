package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// failure names a test that failed. After a panic outside any test, only the package is known.
type failure struct{ pkg, test string }

// firstFailure runs go test, and returns the first test that fails, or nil if all pass. It stops
// the run there, which -failfast alone would not: that lets every parallel test finish.
// The overlay is empty for the product as it is.
func firstFailure(interrupt context.Context, overlay string, args []string) (*failure, error) {
	ctx, stop := context.WithCancel(interrupt)
	defer stop()
	cmd := exec.CommandContext(ctx, "go", append([]string{"test", "-json", "-vet=off", "-failfast", "-timeout=20m", "-ldflags=-s -w"}, args...)...)
	// The CLI's tests run go build themselves, which an argument would not reach.
	cmd.Env = append(os.Environ(), fmt.Sprintf("GOFLAGS=%s '-overlay=%s'", os.Getenv("GOFLAGS"), overlay))
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) } // as Ctrl-C would, to the tests too
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var failed *failure
	var buildOutput string
	for events := json.NewDecoder(stdout); ; {
		var e struct{ Action, Package, Test, Output string }
		if events.Decode(&e) != nil {
			break
		}
		switch {
		case e.Action == "build-output":
			buildOutput += e.Output
		case failed == nil && (e.Action == "fail" && e.Test != "" || strings.HasPrefix(e.Output, "panic: ")):
			test, _, _ := strings.Cut(e.Test, "/")
			failed = &failure{e.Package, test}
			stop()
		}
	}
	// A build that fails has noticed nothing.
	if err := cmd.Wait(); err != nil && failed == nil {
		return nil, fmt.Errorf("go test: %w\n%s", err, buildOutput)
	}
	return failed, nil
}
