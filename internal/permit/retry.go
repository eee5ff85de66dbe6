package permit

import (
	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/write"
)

// retryDeletion is the reason for deleting a stack again. No blocker has it.
const retryDeletion report.Code = "retry-deletion"

// Retry holds the facts about a person's wish to delete a stack again, which deletes all that is left of it. Each is a condition of authorize.go.
type Retry struct {
	StackID string
	Role    string // the service role to delete it with, if not its own

	Asked, NoKeepTag, NamedOrHarmless, NothingElseBlocks, AllRead bool
}

// Authorize asks whether the stack may be deleted.
func (r Retry) Authorize() (Permit, *Refusal) {
	return authorize(write.Write{Key: write.Key{Op: write.DeleteStack, ID: r.StackID}, Reason: retryDeletion, Role: r.Role}, Evidence{
		RetryAsked:        fact.Known(r.Asked),
		NoKeepTag:         fact.Known(r.NoKeepTag),
		NamedOrHarmless:   fact.Known(r.NamedOrHarmless),
		NothingElseBlocks: fact.Known(r.NothingElseBlocks),
		AllRead:           fact.ReadIf(r.AllRead),
	})
}
