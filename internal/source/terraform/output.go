package terraform

import (
	"bytes"
	"errors"

	"github.com/enisweep/enisweep/internal/source/tool"
)

// output reads the standard output of apply or destroy, as text or with -json.
type output struct {
	*tool.Operation
	// savedPlan says that the plan is read from its file. Otherwise the tool prints it before it does anything.
	savedPlan bool

	started, json bool
	planEnded     bool
	// ended says that only the outputs' values follow, which may look like anything.
	ended bool

	// These are for the text. An entry is complete only with the lines after its heading.
	entry     *tool.Planned
	deletions int
}

func (o *output) line(line []byte) {
	if !o.started {
		o.started, o.json = true, bytes.HasPrefix(line, []byte(`{"@level"`))
	}
	switch {
	case o.ended:
	case o.json:
		o.message(line)
	default:
		o.text(withoutColour(line))
	}
}

func (o *output) plan(entry tool.Planned) {
	if entry.Action.Deletes() && tool.MayBeTarget(managedType(entry.Address)) {
		o.WantState()
	}
	o.Plan(entry)
}

func (o *output) endPlan() {
	o.planEnded = true
	o.KeepTheRest()
}

func (o *output) readsPlan() bool { return !o.savedPlan && !o.planEnded }

func (o *output) begin(step tool.Step) {
	switch {
	case step.Deletion && o.savedPlan:
		o.WantState()
	case step.Deletion && !o.planEnded:
		o.Fail(errors.New("the plan is not in " + o.Name + "'s output, or is in an unknown format"))
	}
	o.Begin(step)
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
