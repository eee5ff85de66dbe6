//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// handled has SIGPIPE so that a closed output does not end enisweep, and with it the program's own output.
var handled = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE}

// prepareSignals returns the function that passes a signal on. Each must arrive exactly once: a
// second Ctrl-C makes Terraform exit at once, and it may then lose some of its state.
//
// With a terminal, the program must be in enisweep's process group to read its prompt. The terminal
// sends its own signals to that whole group while that is in the foreground, so those are not passed on.
// Without one, the program gets a group of its own. Whether a CI system signals a process or a group, only enisweep is then hit.
func prepareSignals(cmd *exec.Cmd) (passOn func(os.Signal)) {
	_, hasTerminal := foregroundGroup()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !hasTerminal}
	return func(received os.Signal) {
		foreground, _ := foregroundGroup()
		own, _ := unix.Getpgid(0) // it cannot fail for the caller itself
		fromTerminal := hasTerminal && foreground == own && (received == syscall.SIGINT || received == syscall.SIGQUIT)
		if !fromTerminal && received != syscall.SIGPIPE {
			_ = cmd.Process.Signal(received) // it may have just ended
		}
	}
}

// foregroundGroup returns the process group that the controlling terminal sends Ctrl-C to, and whether there is such a terminal.
func foregroundGroup() (group int, hasTerminal bool) {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	defer func() { _ = unix.Close(terminal) }()
	group, err = unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return group, err == nil
}

// killWithItsChildren keeps a provider from outliving the program that started it.
func killWithItsChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
