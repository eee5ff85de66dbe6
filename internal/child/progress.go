package child

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// readProgress arranges for c.Progress to be given its lines. Once the program has ended, drain waits for the last of them.
func readProgress(cmd *exec.Cmd, c Command) (drain func(), err error) {
	switch {
	case c.Progress == nil:
		return func() {}, nil
	case c.ProgressFlag != "":
		return readNamedPipe(cmd, c)
	}
	from, to, err := os.Pipe()
	if err != nil {
		return func() {}, err
	}
	cmd.Stdout = to
	output, done := &pipeReader{file: from}, make(chan struct{})
	go func() {
		_, _ = io.Copy(io.MultiWriter(untilBroken{c.Stdout}, &Lines{Each: c.Progress}), output)
		_ = from.Close()
		close(done)
	}()
	return func() {
		_ = to.Close()
		output.writerHasEnded()
		<-done
	}, nil
}

// untilBroken fails only for a broken pipe. That closes the program's pipe too, and it gets the SIGPIPE
// that it would have got alone. Any other error, such as a full disk, would not have ended it.
type untilBroken struct{ io.Writer }

func (w untilBroken) Write(b []byte) (int, error) {
	if n, err := w.Writer.Write(b); errors.Is(err, syscall.EPIPE) {
		return n, err
	}
	return len(b), nil
}

// pipeReader reads a pipe that a process which the program has left running may keep open.
type pipeReader struct {
	file  *os.File
	ended atomic.Bool
}

// emptyFor is how long the pipe of a program that has ended must be empty to count as closed.
const emptyFor = 200 * time.Millisecond

func (p *pipeReader) writerHasEnded() {
	p.ended.Store(true)
	_ = p.file.SetReadDeadline(time.Now().Add(emptyFor)) // where pipes have no deadline, it waits for that process as a shell's pipe would
}

// Read sets the deadline afresh, since whoever reads enisweep's own output may have been slow.
func (p *pipeReader) Read(b []byte) (int, error) {
	if p.ended.Load() {
		p.writerHasEnded()
	}
	return p.file.Read(b)
}

// longestLine is the most that is kept of a line. A longer one is passed over.
const longestLine = 16 << 20

// Lines is a writer that cuts what it is given into lines. It never fails.
type Lines struct {
	Each func(line []byte)

	partial []byte
	tooLong bool
}

func (l *Lines) Write(b []byte) (int, error) {
	for piece := range bytes.Lines(b) {
		if l.tooLong = l.tooLong || len(l.partial)+len(piece) > longestLine; !l.tooLong {
			l.partial = append(l.partial, piece...)
		}
		if piece[len(piece)-1] != '\n' {
			break
		}
		if !l.tooLong {
			l.Each(bytes.TrimRight(l.partial, "\r\n"))
		}
		l.partial, l.tooLong = l.partial[:0], false
	}
	return len(b), nil
}
