package cfn

import (
	"context"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/stack"
)

// Waiter waits for a stack to come to rest, going by its events. Its status would not do: just after
// DeleteStack, that can still be the DELETE_FAILED of the attempt before.
type Waiter struct {
	AWS     *cloud.Clients
	StackID string
	// OnEvent is told of each event of a resource since the first poll, and OnRetry of each poll that failed.
	OnEvent func(stack.Resource)
	OnRetry func(error)
	// Status is the stack's, as far as the events have told.
	Status stack.Status
	Reason string // for that status

	newest string // the id of the last event that was seen
}

// Wait returns once no operation is under way. While one is, it calls meanwhile after each poll, and stops if that returns false.
func (w *Waiter) Wait(ctx context.Context, meanwhile func() bool) error {
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 3500*time.Millisecond) {
		switch err := w.poll(ctx); {
		case ctx.Err() != nil:
			return ctx.Err()
		case reread.StackEvents.GivesUp(reread.Failure{Cause: cloud.CauseOf(err)}):
			return err
		case err != nil:
			w.OnRetry(err)
		case !w.Status.Running() || !meanwhile():
			return nil
		}
		reread.Sleep(ctx, pause)
	}
}

func (w *Waiter) poll(ctx context.Context) error {
	seen := w.newest
	farEnough := func(e stack.Event) bool { return e.ID == seen || seen == "" && e.OfStack }
	events, err := readEvents(ctx, w.AWS.CloudFormation(), w.StackID, farEnough)
	for _, e := range slices.Backward(events) {
		switch {
		case e.ID == seen:
		case e.OfStack:
			w.Status, w.Reason = stack.Status(e.Resource.Status), e.Resource.StatusReason
		case seen != "":
			w.OnEvent(e.Resource)
		}
		w.newest = e.ID
	}
	return err
}
