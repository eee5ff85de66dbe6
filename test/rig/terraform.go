package rig

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/child"
	"github.com/enisweep/enisweep/internal/reread"
)

// Terraform stands in for the processes of "enisweep run", with the simulator's Terraform.
type Terraform struct {
	*awssim.Terraform
	// PullTakes is how long "terraform state pull" takes after it has read the state, and PullFails its error.
	PullTakes time.Duration
	PullFails error
	// Printed is given all that Terraform prints, unless it is nil.
	Printed io.Writer
}

// Run is as in run.Programs.
func (t *Terraform) Run(interrupted context.Context, c child.Command) (int, error) {
	outputs := []io.Writer{c.Stdout, cmp.Or(t.Printed, io.Discard)}
	if c.Progress != nil {
		outputs = append(outputs, &child.Lines{Each: c.Progress})
	}
	return t.Destroy(interrupted, io.MultiWriter(outputs...)), nil
}

// Read is as in run.Programs.
func (t *Terraform) Read(ctx context.Context, _, _ []string, read func(io.Reader) error) error {
	state := t.State()
	if reread.Sleep(ctx, t.PullTakes); t.PullFails != nil {
		return t.PullFails
	}
	return read(bytes.NewReader(state))
}
