package cfn

import (
	"context"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/stack"
)

// attempts is what a stack's events have told of its deletions so far.
type attempts struct {
	newest string // the id of the newest event that was read
	// failed says that the last operation to end was a deletion that failed.
	failed bool
	// underWay says that another has begun since, and token is its ClientRequestToken.
	underWay bool
	token    string
}

// readAttempt sets Retried from the events of the stack that DeleteStack was called for, if its deletion is under way.
func (s *reader) readAttempt(ctx context.Context, tree *stack.Tree) error {
	i := slices.IndexFunc(tree.Stacks, func(s *stack.Stack) bool { return s.Status.Running() })
	if i < 0 || tree.Stacks[i].Status != "DELETE_IN_PROGRESS" {
		return nil
	}
	deleted, known := tree.Stacks[i], &s.attempts
	// An attempt cannot end while it waits for a sweeper. For anybody else one may fail and
	// the next begin between two reads, so each read goes through the events since the last.
	if s.resource == "" || !known.underWay {
		events, err := readEvents(ctx, s.aws.CloudFormation(), deleted.ID, func(e stack.Event) bool {
			return e.ID == known.newest || e.OfStack && e.Resource.Status != "DELETE_IN_PROGRESS"
		})
		if err != nil {
			return err
		}
		for _, e := range slices.Backward(events) {
			known.add(e)
		}
	}
	tree.Retried = known.failed && !strings.HasPrefix(known.token, stack.NothingRetained)
	return nil
}

func (a *attempts) add(e stack.Event) {
	switch a.newest = e.ID; {
	case !e.OfStack:
	case e.Resource.Status == "DELETE_IN_PROGRESS":
		a.underWay, a.token = true, e.Token
	default:
		a.failed, a.underWay, a.token = e.Resource.Status == "DELETE_FAILED", false, ""
	}
}
