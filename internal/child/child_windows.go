package child

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func handled() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// passOnSignals passes nothing on, since the console gives Ctrl-C and its own closing to every process that is attached to it.
func passOnSignals(_ *exec.Cmd, _ <-chan os.Signal, ended <-chan struct{}) { <-ended }

func killWithItsChildren(*exec.Cmd) {}

func readNamedPipe(*exec.Cmd, Command) (drain func(), err error) {
	return func() {}, errors.New("on Windows its events could be read only from a file, which would put the stack's values on disk")
}
