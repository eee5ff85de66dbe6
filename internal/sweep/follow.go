package sweep

import (
	"context"
	"slices"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/stack"
)

// Follower follows a stack by its events. Its status would not do: just after
// DeleteStack, that can still be the DELETE_FAILED of the attempt before.
type Follower struct {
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
func (f *Follower) Wait(ctx context.Context, meanwhile func() bool) error {
	for pause := minPause / 4; ; pause = min(2*pause, maxPause) {
		switch err := f.poll(ctx); {
		case ctx.Err() != nil:
			return ctx.Err()
		case cloud.Refused(err):
			return err
		case err != nil:
			f.OnRetry(err)
		case !f.Status.Running() || !meanwhile():
			return nil
		}
		sleep(ctx, pause)
	}
}

func (f *Follower) poll(ctx context.Context) error {
	seen := f.newest
	events, err := observe.Events(ctx, f.AWS.CloudFormation(), f.StackID, func(e stack.Event) bool { return e.ID == seen || seen == "" && e.OfStack })
	for _, e := range slices.Backward(events) {
		switch {
		case e.ID == seen:
		case e.OfStack:
			f.Status, f.Reason = stack.Status(e.Resource.Status), e.Resource.StatusReason
		case seen != "":
			f.OnEvent(e.Resource)
		}
		f.newest = e.ID
	}
	return err
}
