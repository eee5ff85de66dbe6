//go:build unix

package main

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/enisweep/enisweep/test/process"
)

// These give "enisweep run" a shell script as its terraform. test/terraform has the real one.

// underRun returns the command that runs the script as "terraform destroy".
func underRun(t *testing.T, script string) *exec.Cmd {
	a, folder := newAccount(t.Cleanup), t.TempDir()
	// The script is only read, since a file that has just been written may be busy and cannot be executed.
	check(t, os.Symlink("/bin/sh", filepath.Join(folder, "terraform")))
	check(t, os.WriteFile(filepath.Join(folder, "destroy"), []byte(script), 0o600))
	cmd := exec.Command(filepath.Join(binDir, "enisweep"), "run", "--", "./terraform", "destroy")
	cmd.Dir, cmd.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder}
	for name, value := range a.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func TestRunLeavesTheCommandItsInputOutputAndExitCode(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 3<<20)
	_, _ = rand.Read(noise)
	input := string(noise) + strings.Repeat("x", 17<<20) + "\r\nno end of line"
	cmd := underRun(t, "cat; echo problem >&2; exit 7")
	cmd.Stdin = strings.NewReader(input)
	running, err := process.Start(cmd)
	check(t, err)
	if exit := running.Exit(); exit != 7 || running.Out.String() != input || running.Err.String() != "problem\n" {
		t.Errorf("exit code %d, %d bytes of %d, and %q", exit, len(running.Out.String()), len(input), &running.Err)
	}
}

func TestRunExitsAsAShellWould(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		program, script string
		exit            int
		says            string
	}{
		{"./terraform", "kill -KILL $$", 137, ""},
		{"terraform-9.9.9", "", 127, `enisweep: cannot run "terraform-9.9.9": executable file not found`},
		{"./destroy", "", 126, "permission denied"},
		{"sh", "exit 3", 3, `enisweep: warning: it is not sweeping, because "sh" is not terraform, tofu or pulumi`},
	} {
		cmd := underRun(t, c.script)
		cmd.Args[3] = c.program
		running, err := process.Start(cmd)
		check(t, err)
		if exit := running.Exit(); exit != c.exit || !strings.Contains(running.Err.String(), c.says) {
			t.Errorf("%s: exit code %d\n%s", c.program, exit, &running.Err)
		}
	}
}

func TestRunEndsWithTheCommandAlthoughItsChildKeepsTheOutputOpen(t *testing.T) {
	t.Parallel()
	// That child ends only once the test closes the input.
	cmd := underRun(t, "exec 3<&0; cat <&3 2>/dev/null & echo done")
	input, err := cmd.StdinPipe()
	check(t, err)
	defer func() { _ = input.Close() }()
	running, err := process.Start(cmd)
	check(t, err)
	if exit := running.Exit(); exit != 0 || running.Out.String() != "done\n" {
		t.Errorf("exit code %d, and %q", exit, &running.Out)
	}
}

func TestASignalEndsTheWaitForAChildThatGoesOnWriting(t *testing.T) {
	t.Parallel()
	running, err := process.Start(underRun(t, "(while kill -0 $$; do sleep 0.02; done; while echo alone; do sleep 0.02; done) 2>/dev/null & exit 3"))
	check(t, err)
	running.Out.Await("alone\nalone\nalone\nalone\nalone\n")
	_ = running.Process.Signal(syscall.SIGTERM) // on a busy machine the pipe may have been empty for long enough
	if exit := running.Exit(); exit != 3 {
		t.Errorf("exit code %d\n%s", exit, &running.Err)
	}
}

func TestACommandMeetsAClosedOutputAsItWouldAlone(t *testing.T) {
	t.Parallel()
	from, to, err := os.Pipe()
	check(t, err)
	check(t, from.Close())
	defer func() { _ = to.Close() }()
	cmd := underRun(t, "trap 'exit 9' PIPE; while :; do echo line; done")
	cmd.Stdout = to
	running, err := process.Start(cmd)
	check(t, err)
	if exit := running.Exit(); exit != 9 {
		t.Errorf("exit code %d\n%s", exit, &running.Err)
	}
}

func TestAFullDiskDoesNotEndTheCommand(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = full.Close() }()
	cmd := underRun(t, "head -c 1000000 /dev/zero")
	cmd.Stdout = full
	check(t, cmd.Run())
}

func TestNohupProtectsTheCommand(t *testing.T) {
	t.Parallel()
	cmd := underRun(t, "kill -HUP 0; sleep 0.3")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' HUP; exec "$@"`, "sh"}, cmd.Args...)
	running, err := process.Start(cmd)
	check(t, err)
	if exit := running.Exit(); exit != 0 {
		t.Errorf("exit code %d\n%s", exit, &running.Err)
	}
}

func TestEachSignalReachesTheCommandOnce(t *testing.T) {
	t.Parallel()
	// A SIGHUP ends the script. enisweep passes signals on in turn, so a second SIGINT or SIGTERM would have come before it.
	// The script's first pause lets enisweep finish its start.
	const script = `trap 'echo got INT' INT; trap 'echo got TERM' TERM; trap 'ended=1' HUP; sleep 1; echo ready
until [ "$ended" ]; do sleep 0.05 & wait; done; sleep 0.2; exit 4`
	to := func(sign int, signal syscall.Signal) func(*process.Running) error {
		return func(r *process.Running) error { return syscall.Kill(sign*r.Process.Pid, signal) }
	}
	for name, c := range map[string]struct {
		start func(*exec.Cmd) (*process.Running, error)
		send  func(*process.Running) error
		want  string
	}{
		"Ctrl-C":                      {process.StartOnTerminal, func(r *process.Running) error { return r.Type(process.CtrlC) }, "got INT"},
		"SIGTERM, on a terminal":      {process.StartOnTerminal, to(1, syscall.SIGTERM), "got TERM"},
		"SIGINT, on a terminal":       {process.StartOnTerminal, to(1, syscall.SIGINT), "got INT"},
		"SIGTERM to a terminal's job": {process.StartOnTerminal, to(-1, syscall.SIGTERM), "got TERM"},
		"SIGINT":                      {process.Start, to(1, syscall.SIGINT), "got INT"},
		"SIGINT to the group":         {process.Start, to(-1, syscall.SIGINT), "got INT"},
		"SIGTERM":                     {process.Start, to(1, syscall.SIGTERM), "got TERM"},
		"SIGTERM to the group":        {process.Start, to(-1, syscall.SIGTERM), "got TERM"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running, err := c.start(underRun(t, script))
			check(t, err)
			running.Out.Await("ready")
			check(t, c.send(running))
			running.Out.Await(c.want)
			check(t, running.Process.Signal(syscall.SIGHUP))
			if exit := running.Exit(); exit != 4 || strings.Count(running.Out.String(), "got ") != 1 {
				t.Errorf("exit code %d\n%s", exit, &running.Out)
			}
		})
	}
}

func TestTheCommandReadsItsAnswerFromTheTerminal(t *testing.T) {
	t.Parallel()
	running, err := process.StartOnTerminal(underRun(t, `printf 'Enter a value: '; read -r answer; [ -t 0 ] && [ "$answer" = yes ]`))
	check(t, err)
	running.Out.Await("Enter a value: ")
	check(t, running.Type("yes\n"))
	if exit := running.Exit(); exit != 0 {
		t.Errorf("exit code %d\n%s", exit, &running.Out)
	}
}
