package terraform

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/enisweep/enisweep/internal/source/tool"
)

// output reads the standard output of apply or destroy, as text or with -json.
type output struct {
	*tool.Operation
	// savedPlan says that the plan is read from its file. Otherwise the tool prints it before it does anything.
	savedPlan bool

	started, json bool
	planEnded     bool
	// ignoresRest says that the plan deletes no part of a network, or that only the outputs' values follow, which may look like anything.
	ignoresRest bool

	deletions     int // in the plan
	deletesTarget bool
	// entry is for the text, where one is complete only with the lines after its heading.
	entry *tool.Planned
}

func (o *output) line(line []byte) {
	if !o.started {
		o.started, o.json = true, bytes.HasPrefix(line, []byte(`{"@level"`))
	}
	switch {
	case o.ignoresRest:
	case o.json:
		o.message(line)
	default:
		o.text(withoutColour(line))
	}
}

func (o *output) plan(entry tool.Planned) {
	if o.Plan(entry); !entry.Action.Deletes() {
		return
	}
	if o.deletions++; tool.MayBeTarget(managedType(entry.Address)) {
		o.deletesTarget = true
		o.WantState()
	}
}

// endPlan takes the number of deletions that the plan's summary gives. If that is another, an entry was not understood. The JSON
// output, for one, says "replace" also where the old resource is only forgotten.
func (o *output) endPlan(deletions int) {
	o.planEnded = true
	if deletions != o.deletions {
		o.Fail(fmt.Errorf("%s's plan is in an unknown format: its summary does not count the %d deletions that were understood", o.Name, o.deletions))
		return
	}
	o.ignoresRest = !o.deletesTarget
	o.KeepTheRest()
}

func (o *output) readsPlan() bool { return !o.savedPlan && !o.planEnded }

func (o *output) begin(step tool.Step) {
	switch {
	case step.Deletion && o.savedPlan:
		o.WantState()
	case step.Deletion && !o.planEnded:
		o.missedThePlan()
	}
	o.Begin(step)
}

func (o *output) missedThePlan() {
	o.FailNow(errors.New("the plan is not in " + o.Name + "'s output, or is in an unknown format"))
}

func (o *output) complete(step tool.Step, newID string) {
	var created *tool.Object
	if newID != "" && !step.Deletion {
		created = tool.NewObject(step.Address, step.Type, tool.Attributes{"id": newID})
	}
	o.Complete(step, created)
}

// interrupted begins what the tool prints at a Ctrl-C or a SIGTERM, which may have been sent to it alone.
const interrupted = "Interrupt received."
