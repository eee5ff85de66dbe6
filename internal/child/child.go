// Package child runs the command that follows "enisweep run --", so that it behaves as it would alone.
package child

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/enisweep/enisweep/internal/text"
)

// Command is a program to run.
type Command struct {
	Args []string
	Env  []string // all of it

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Progress, unless nil, is given each line of the standard output, without its end. It must not keep the line, and must be quick.
	Progress func(line []byte)
	// ProgressFlag, unless empty, is a flag by which the program writes those lines to a file instead. It is given a named pipe.
	ProgressFlag string
	// NoProgress is told why the progress cannot be read. The program then runs without that.
	NoProgress func(error)
}

// The exit codes of a shell.
const (
	cannotExecute = 126
	notFound      = 127
	killedBy      = 128 // plus the signal's number
)

// Processes runs real programs.
type Processes struct{}

// Run returns the program's exit code, and an error if it could not be started. Signals are
// passed on as signals_unix.go says. interrupted is only for one that came before the start.
func (Processes) Run(interrupted context.Context, c Command) (exit int, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, handled()...)
	defer signal.Stop(signals)
	if interrupted.Err() != nil {
		return killedBy + int(syscall.SIGINT), nil
	}

	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // the person's PATH has the current folder, and their shell would run this
	}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, c.Stdin, c.Stdout, c.Stderr
	drain, err := readProgress(cmd, c)
	if err != nil {
		c.NoProgress(err)
	}
	defer untilSignal(drain, signals)
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound, err
	} else if err != nil {
		return cannotExecute, err
	}

	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the exit code says it all
		close(ended)
	}()
	passOnSignals(cmd, signals, ended)
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return killedBy + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// untilSignal lets a person end the wait for a process that the program has left running, and that still writes.
// The signal may also be the one that has ended the program, so there is a second more for its last output.
func untilSignal(drain func(), signals <-chan os.Signal) {
	drained := make(chan struct{})
	go func() {
		drain()
		close(drained)
	}()
	select {
	case <-drained:
	case <-signals:
		select {
		case <-drained:
		case <-time.After(time.Second):
		}
	}
}

// readWithin leaves most of the provider's retries for somebody who has been warned.
const readWithin = 3 * time.Minute

// Read runs a program that asks nothing, and has read take its standard output as it comes. The
// error for its failure has only the heading of its message, since the rest could quote a value.
func (Processes) Read(ctx context.Context, args, env []string, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, readWithin, errors.New("it has not ended within "+readWithin.String()))
	defer cancel()
	cmd, stderr := exec.CommandContext(ctx, args[0], args[1:]...), &bytes.Buffer{}
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil
	}
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, stderr, 100*time.Millisecond
	killWithItsChildren(cmd)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	readErr := read(stdout)
	_, _ = io.Copy(io.Discard, stdout) // or it could not end
	if err := cmd.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		if heading := errorHeading.FindSubmatch(stderr.Bytes()); heading != nil {
			return errors.New(text.Clip(string(heading[1]), 100))
		}
		return err
	}
	return readErr
}

var errorHeading = regexp.MustCompile(`(?m)^(?:[Ee]rror: )?(\pL[^:\r\n]*)`)
