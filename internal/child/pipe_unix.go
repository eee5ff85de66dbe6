//go:build unix

package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// readNamedPipe gives the program a named pipe as its file, so that what it writes never reaches a disk.
func readNamedPipe(cmd *exec.Cmd, c Command) (drain func(), err error) {
	folder, err := os.MkdirTemp("", "enisweep")
	if err != nil {
		return func() {}, err
	}
	path, remove := filepath.Join(folder, "progress"), func() { _ = os.RemoveAll(folder) }
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return remove, err
	}
	// The program opens and closes the pipe several times. While this end is open, the reader does not take that for the end.
	held, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return remove, err
	}
	from, err := os.Open(path)
	if err != nil {
		return remove, errors.Join(err, held.Close())
	}
	flagsEnd := slices.Index(append(slices.Clip(cmd.Args), "--"), "--")
	cmd.Args = slices.Insert(cmd.Args, flagsEnd, c.ProgressFlag, path)
	done := make(chan struct{})
	go func() {
		_, _ = io.Copy(&Lines{Each: c.Progress}, from)
		_ = from.Close()
		close(done)
	}()
	return func() {
		_ = held.Close()
		<-done
		remove()
	}, nil
}
