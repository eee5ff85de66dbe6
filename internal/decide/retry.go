package decide

import (
	"slices"

	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// retryDeletion is the reason for deleting a stack again. No blocker has it.
const retryDeletion report.Code = "retry-deletion"

// Retry is a person's wish to delete a stack again, which deletes all that is left of it.
type Retry struct {
	Asked bool
	// ByGlob says that a glob matched the stack, so nobody need have looked at what it still holds.
	ByGlob bool
	Tree   *stack.Tree // whose nested stacks have been described
	Stack  *stack.Stack
	Role   string // the service role to delete it with, if not its own
}

// Authorize asks whether the CLI may delete the stack, given the report of the sweep just before.
func (r Retry) Authorize(swept report.Report) (Permit, *Refusal) {
	write := newWrite(retryDeletion, r.Stack.ID)
	write.Role = r.Role
	return authorize(*write, Evidence{
		RetryAsked:        known(r.Asked && (r.Stack.Status.DeleteFailed() || r.Stack.Status.Gone())),
		NoKeepTag:         known(r.Tree.KeptStack() == nil),
		NamedOrHarmless:   known(!r.ByGlob || !slices.ContainsFunc(r.Tree.Resources(), r.Tree.MayBeInUse)),
		NothingElseBlocks: known(swept.Status == report.Clear),
		AllRead:           readIf(len(swept.Errors) == 0),
	})
}
