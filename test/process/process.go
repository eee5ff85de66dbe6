//go:build unix

// Package process runs the real enisweep command for the tests of "enisweep run", on a terminal or without one.
package process

import (
	"cmp"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// Main runs a package's tests. If they need the command, it first builds that, and sets its path.
func Main(m *testing.M, needed bool, path *string) {
	if needed {
		folder, err := os.MkdirTemp("", "enisweep")
		if err != nil {
			log.Fatal(err)
		}
		defer func() { _ = os.RemoveAll(folder) }()
		*path = filepath.Join(folder, "enisweep")
		if out, err := exec.Command("go", "build", "-o", *path, "github.com/enisweep/enisweep/cmd/enisweep").CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, out)
		}
	}
	m.Run()
}

// Output is what a process has written so far.
type Output struct {
	mu   sync.Mutex
	text []byte
}

func (o *Output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, b...)
	return len(b), nil
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// Await reports whether the phrase has come within three minutes.
func (o *Output) Await(phrase string) bool {
	for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(o.String(), phrase); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Running is a process in a session of its own.
type Running struct {
	*exec.Cmd
	// On a terminal, Out has both.
	Out, Err Output

	terminal *os.File
	copied   chan struct{}
}

// Start starts a command with no terminal, as a CI system does.
func Start(cmd *exec.Cmd) (*Running, error) {
	r := &Running{Cmd: cmd}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = cmp.Or[io.Writer](cmd.Stdout, &r.Out), &r.Err, &syscall.SysProcAttr{Setsid: true}
	return r, cmd.Start()
}

// StartOnTerminal starts it in the foreground of a new terminal.
func StartOnTerminal(cmd *exec.Cmd) (r *Running, err error) {
	r = &Running{Cmd: cmd, copied: make(chan struct{})}
	if r.terminal, err = pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200}); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(&r.Out, r.terminal) // it ends with an error once nothing has the terminal open
		close(r.copied)
	}()
	return r, nil
}

// CtrlC is what that key sends.
const CtrlC = "\x03"

// Type types on the terminal.
func (r *Running) Type(keys string) error {
	_, err := r.terminal.WriteString(keys)
	return err
}

// Exit waits for the process, and returns its exit code. After five minutes it ends the process, since a provider would retry for twenty.
func (r *Running) Exit() int {
	defer time.AfterFunc(5*time.Minute, func() { _ = r.Process.Signal(syscall.SIGTERM) }).Stop()
	if _ = r.Wait(); r.terminal != nil {
		<-r.copied
		_ = r.terminal.Close()
	}
	return r.ProcessState.ExitCode()
}
