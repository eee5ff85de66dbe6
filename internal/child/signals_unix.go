//go:build unix

package child

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// handled has SIGPIPE so that a closed output does not end enisweep, and with it the program's own output.
// A signal that is ignored, as SIGHUP is under nohup, is left so. The program then inherits that.
func handled() []os.Signal {
	return slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE}, signal.Ignored)
}

// passOnSignals returns once the program has ended. Each signal must reach it exactly once: a second
// one makes Terraform exit at once, and it may then lose some of its state.
//
// The program is in enisweep's process group, as it would be in its caller's. So it has a signal already if that was sent to the group,
// as Ctrl-C is, and lacks one that was sent to enisweep alone. No system call tells the two apart, but a third process in the group does.
func passOnSignals(program *exec.Cmd, signals <-chan os.Signal, ended <-chan struct{}) {
	for {
		member := startGroupMember(program.Args)
		select {
		case first := <-signals:
			received := gather(first, signals)
			sentToGroup := member.end()
			for _, s := range received {
				if s != sentToGroup && s != syscall.SIGPIPE {
					_ = program.Process.Signal(s) // it may have just ended
				}
			}
		case <-ended:
			member.end()
			return
		}
	}
}

// gather returns each kind of signal that comes within a moment. systemd and timeout signal first the main process, and then the others.
func gather(first os.Signal, signals <-chan os.Signal) []os.Signal {
	received := []os.Signal{first}
	for over := time.After(100 * time.Millisecond); ; {
		select {
		case s := <-signals:
			if !slices.Contains(received, s) {
				received = append(received, s)
			}
		case <-over:
			return received
		}
	}
}

// groupMember is a process that does nothing, and that any signal to the process group ends.
type groupMember struct{ end func() (endedBy os.Signal) }

// startGroupMember gives it the program's arguments, so that "pkill -f terraform", which finds enisweep too, ends it as well.
func startGroupMember(args []string) groupMember {
	shell := exec.Command("/bin/sh", append([]string{"-c", "read -r line"}, args...)...)
	input, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return groupMember{func() os.Signal { return syscall.SIGINT }} // which nearly always comes from a terminal
	}
	return groupMember{func() os.Signal {
		_, _ = input.Close(), shell.Wait() // its status says it all
		return shell.ProcessState.Sys().(syscall.WaitStatus).Signal()
	}}
}

// killWithItsChildren keeps a provider from outliving the program that started it. With no terminal, a helper's prompt for credentials fails at once.
func killWithItsChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
