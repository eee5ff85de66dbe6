package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/stack"
)

// Watched says which stacks a watch acts on. The zero value is all of them.
type Watched struct {
	// Names holds patterns of path.Match, one of which the stack's name must match.
	Names []string
	// TagKey, unless empty, is a tag that the stack must have, with the value TagValue.
	TagKey, TagValue string
	// Function is the name of the function. The stack that has it is left alone, since it takes the function and its role along.
	Function string
	// Continued says that an earlier invocation has accepted the stack, which may have come to rest since.
	Continued bool
}

// ErrNotWatched says that a watch has nothing to do with the stack. The error that wraps it says why.
var ErrNotWatched = errors.New("the stack is not watched")

func notWatched(why string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNotWatched, fmt.Sprintf(why, args...))
}

func (w Watched) acceptName(name string) error {
	if len(w.Names) > 0 && !props.MatchesAny(w.Names, name) {
		return notWatched("its name is not among WatchStackNames")
	}
	return nil
}

// acceptWatched decides from the first call whether the rest of a stack is read. Most events end here.
func (s *scopeReader) acceptWatched(ctx context.Context, described observe.Summary) error {
	w, status := s.job.Watched, described.Status
	switch value, tagged := described.Tags[w.TagKey]; {
	case described.Nested:
		return notWatched("it is a nested stack, and its root stack has events of its own")
	case described.Tags.Keep():
		return notWatched("it is tagged %s", network.KeepTag)
	case w.TagKey != "" && (!tagged || value != w.TagValue):
		return notWatched("it does not have WatchStackTag")
	case status.Removing(), w.Continued:
		return nil
	case status == "DELETE_COMPLETE":
		return notWatched("it is %s", status)
	}
	// An event can arrive before DescribeStacks shows what it tells of.
	switch latest, err := s.stacks.LatestStatus(ctx, described.ID); {
	case err != nil:
		return err
	case latest.Removing() && time.Since(s.job.Started) < 3*staleStatusFor:
		return errStaleStatus
	case status.DeleteFailed():
		return nil
	}
	return notWatched("it is %s", status)
}

// readWatched is read for a watch. Nothing holds the stack's operation up, so its status is read every time, and so
// are the targets: an update's cleanup may show what it removes only as it gets to it.
func (s *scopeReader) readWatched(ctx context.Context) (targetScope, error) {
	tree, root, err := s.stacks.Read(ctx, true)
	if err != nil {
		return targetScope{}, err
	}
	if slices.ContainsFunc(tree.Resources(), s.isOwnFunction) {
		return targetScope{}, notWatched("it is the function's own")
	}
	// What a failed stack was to delete is explained, although nothing is deleting it now.
	if root.Status.DeleteFailed() {
		tree.AssumedDeleted = root
	}
	s.job.Targets = sortedUnion(s.job.Targets, s.reached, tree.Remaining(root))
	tree.AssumedDeleted = nil

	if len(s.job.Targets) > 0 {
		if err := s.stacks.DescribeNested(ctx, tree); err != nil {
			return targetScope{}, err
		}
	}
	targets := decide.Scope(s.job.Request, tree, nil)
	for _, t := range targets {
		if t.Depth > decide.None && tree.Member(t.ID).Reached() {
			s.reached = sortedUnion(s.reached, []string{t.ID})
		}
	}
	return targetScope{targets, tree, root}, nil
}

func (s *scopeReader) isOwnFunction(r *stack.Resource) bool {
	return r.Type == "AWS::Lambda::Function" && r.Physical != "" && r.Physical == s.job.Watched.Function
}

func sortedUnion(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
