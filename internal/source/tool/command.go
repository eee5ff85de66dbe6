package tool

import (
	"context"
	"io"
)

// Programs runs the commands that read a tool's state. child.Processes is one.
type Programs interface {
	Read(ctx context.Context, args, env []string, read func(io.Reader) error) error
}

// Followed is a command that may delete something, and how to follow it.
type Followed struct {
	*Operation
	// Line takes each line of the tool's progress. That is its standard output or, with ProgressFlag, the file which that flag names.
	Line         func([]byte)
	ProgressFlag string
	// Env is added to the tool's environment.
	Env []string
}
