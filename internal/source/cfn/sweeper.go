package cfn

import (
	"context"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/teardown"
)

// Sweeper is the source for a custom resource's request. A Delete proves nothing by itself, since it is also sent when
// an update removes or replaces the sweeper. It reads no more of the nested stacks than the targets and the passes call for.
type Sweeper struct {
	AWS      *cloud.Clients
	Stack    string // its id
	Resource string // the sweeper's logical id in it
	Targets  stack.Targets
	Started  time.Time
	// Awaited says that CloudFormation sent the request and is waiting for the answer. So the
	// stack exists, and a status that shows no operation is out of date.
	Awaited bool
	// Forecast takes the root stack to be deleted, whatever its status.
	Forecast bool

	reader    *reader
	succeeded bool // at least once
}

// Read is as in observe.Source. The stacks' statuses cannot change while they wait for a sweeper, so they are seldom read again.
func (s *Sweeper) Read(ctx context.Context, req observe.Request) (*teardown.Teardown, error) {
	if s.reader == nil {
		s.reader = newReader(s.AWS, s.Stack, s.Resource, s.Started)
	}
	s.reader.include(req.AllNested, req.Nested...)
	tree, err := s.readTree(ctx, req.Fresh || !s.succeeded)
	if err == nil && !s.succeeded && s.includeStacksOfTargets(ctx, tree, req.Stacks) {
		tree, err = s.readTree(ctx, false)
	}
	if err != nil {
		return nil, err
	}
	t, err := s.reader.teardownOf(ctx, tree, s.Targets)
	if err == nil {
		t.WaitsForSweep, s.succeeded = true, true
	}
	return t, err
}

func (s *Sweeper) readTree(ctx context.Context, statuses bool) (*stack.Tree, error) {
	tree, err := s.reader.read(ctx, statuses)
	if err != nil {
		return nil, err
	}
	noOperation := !tree.Named.Status.Running() || !tree.Root().Status.Running()
	switch {
	case s.Forecast:
		tree.AssumedDeleted = tree.Root()
	case s.Awaited && !s.succeeded && noOperation && tree.Read.Sub(s.Started) < staleStatusFor:
		return nil, errStaleStatus
	}
	return tree, nil
}

// includeStacksOfTargets finds the nested stacks that hold targets, and reports whether there are more to read.
func (s *Sweeper) includeStacksOfTargets(ctx context.Context, tree *stack.Tree, stacks *observe.StackResolver) (more bool) {
	unlisted, unread := tree.Unlisted(s.Targets.IDs), tree.Unread()
	if len(unlisted) == 0 || len(unread) == 0 {
		return false
	}
	// CloudFormation cannot say which stack had a resource that an update has removed. And
	// reading a nested stack takes two calls, so with few of them asking saves nothing.
	if tree.Root().Status.CleaningUp() || len(unread) <= len(unlisted) || stacks.Ask(ctx, unlisted, false) != nil {
		return s.reader.include(true)
	}
	for _, id := range unlisted {
		if m := stacks.Known[id]; !m.Read || m.RootID == tree.Root().ID {
			more = s.reader.include(!slices.Contains(unread, m.StackID), m.StackID) || more
		}
	}
	return more
}
