package child

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

var handled = []os.Signal{os.Interrupt, syscall.SIGTERM}

// prepareSignals passes nothing on, since the console gives Ctrl-C and its own closing to every process that is attached to it.
func prepareSignals(*exec.Cmd) (passOn func(os.Signal)) { return func(os.Signal) {} }

func killWithItsChildren(*exec.Cmd) {}

func readNamedPipe(*exec.Cmd, Command) (drain func(), err error) {
	return func() {}, errors.New("on Windows its events could be read only from a file, which would put the stack's values on disk")
}
