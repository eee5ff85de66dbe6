// Package tooltest lets the tests of a tool's source play its progress, and say in a few words what the teardown then is.
package tooltest

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/source/tool"
	"github.com/enisweep/enisweep/internal/teardown"
)

// Account and Region are where the sweep is.
const Account, Region = "123456789012", "us-east-1"

// Programs answers each command that reads the state with the same document, and remembers the last.
type Programs struct {
	Document  string
	Args, Env []string
}

// Read is as in tool.Programs.
func (p *Programs) Read(_ context.Context, args, env []string, read func(io.Reader) error) error {
	p.Args, p.Env = args, env
	return read(strings.NewReader(p.Document))
}

// Play gives an operation its lines, and has it read its state, whether or not they have asked for that.
func Play(ctx context.Context, followed *tool.Followed, progress string) {
	for line := range strings.Lines(progress) {
		followed.Line([]byte(strings.TrimSuffix(line, "\n")))
	}
	followed.WantState()
	followed.ReadState(ctx)
}

// Teardown returns what a sweep would read now, or why the tool cannot be followed. It calls no AWS in the first 30 s of a deletion.
func Teardown(ctx context.Context, operation *tool.Operation) (*teardown.Teardown, error) {
	source := &tool.Source{Operation: operation, AWS: cloud.New(aws.Config{Region: Region}, nil), Account: Account}
	t, err := source.Read(ctx, observe.Request{})
	if err != nil {
		ended, end := context.WithCancel(ctx)
		end()
		operation.FailNow(err)
		return nil, operation.AwaitFailure(ended)
	}
	return t, nil
}

// What a teardown says of an id.
const (
	Unknown      = "not in the teardown"
	Undetermined = "managed, and not known to be deleted"
	Kept         = "kept"
	MayStay      = "a target that may stay"
	Later        = "a target, after something that may fail"
	Next         = "a target that is next"
	Deleting     = "a target that is being deleted"
	Failed       = "a target whose deletion has failed"
	Deleted      = "deleted"
	NoTarget     = "to be deleted, and no target"
)

// Expect compares what the teardown says of each id with what is wanted.
func Expect(t *testing.T, operation *tool.Operation, want map[string]string) {
	t.Helper()
	td, err := Teardown(t.Context(), operation)
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range want {
		if got := describe(td, id); got != want {
			t.Errorf("%s is %q, want %q", id, got, want)
		}
	}
}

func describe(t *teardown.Teardown, id string) string {
	r, isTarget := t.ResourceOrCustom(id), t.Depth(id) > teardown.None
	switch {
	case t.Depth(id) == teardown.Orphans:
		return MayStay
	case isTarget && r.Deleting():
		return Deleting
	case isTarget && r.Reached():
		return Failed
	case isTarget && len(t.AheadOf(r)) > 0:
		return Later
	case isTarget:
		return Next
	case r == nil:
		return Unknown
	case r.Deleted():
		return Deleted
	case r.Goes():
		return NoTarget
	case r.Fate == teardown.Undetermined:
		return Undetermined
	}
	return Kept
}
