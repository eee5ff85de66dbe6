package pulumi

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/enisweep/enisweep/internal/source/tool"
)

// event is a line of the event log.
type event struct {
	ResourcePreEvent, ResOutputsEvent, ResOpFailedEvent *stepEvent
	StdoutEvent                                         struct{ Message string }
}

type stepEvent struct {
	Planning bool // it is the preview's
	Metadata struct {
		Op, URN, Type string
		Old           struct {
			ID             string
			RetainOnDelete bool
		}
		New resource
	}
}

// events reads the event log of a preview and of the operation after it.
type events struct {
	*tool.Operation
	command
	stack atomic.Pointer[string] // that the events are of

	// A preview is only a forecast: the program runs again, with values that were unknown, and may then keep what the preview deleted.
	// Pulumi deletes what is no longer needed only after the program has ended. So the first such deletion makes the rest certain.
	previewed      []*stepEvent
	kept, replaced map[string]bool // by URN
	certain        bool
}

func (e *events) line(line []byte) {
	var parsed event
	if err := json.Unmarshal(line, &parsed); err != nil {
		e.FailNow(errors.New("Pulumi's events are in an unknown format")) //nolint:staticcheck // it begins with a name
		return
	}
	switch before, done, failed := parsed.ResourcePreEvent, parsed.ResOutputsEvent, parsed.ResOpFailedEvent; {
	case before != nil && before.Planning:
		e.preview(before)
	case before != nil:
		e.begin(before)
	case done != nil && !done.Planning && done.writes():
		var created *tool.Object
		if strings.HasPrefix(done.Metadata.Op, "create") || strings.HasPrefix(done.Metadata.Op, "import") {
			created = done.Metadata.New.object()
		}
		e.Complete(done.step(), created)
	case failed != nil && failed.writes():
		e.Errored(failed.step())
	case strings.Contains(parsed.StdoutEvent.Message, "^C received"):
		e.End() // on a terminal Pulumi reads that key itself, and no signal is sent
	}
}

func (s *stepEvent) deletes() bool {
	return s.Metadata.Op == "delete" || s.Metadata.Op == "delete-replaced"
}

func (s *stepEvent) writes() bool {
	changes := []string{"create", "create-replacement", "update", "import", "import-replacement"}
	// A component is created when its first part is, and is complete only after its last.
	return s.deletes() || s.Metadata.New.Custom && slices.Contains(changes, s.Metadata.Op)
}

func (s *stepEvent) step() tool.Step {
	return tool.Step{Address: s.Metadata.URN, Type: tool.TypeOfPulumi(s.Metadata.Type), ID: s.Metadata.Old.ID, Deletion: s.deletes()}
}

func (e *events) wantState(s *stepEvent) {
	e.stack.Store(new(stackOf(s.Metadata.URN)))
	e.WantState()
}

func (e *events) preview(s *stepEvent) {
	if !s.deletes() {
		return
	}
	s.Metadata.New = resource{}
	if e.previewed = append(e.previewed, s); tool.MayBeTarget(s.step().Type) {
		e.wantState(s)
	}
}

func (e *events) begin(s *stepEvent) {
	switch op, urn := s.Metadata.Op, s.Metadata.URN; {
	case (op == "same" || op == "update") && !e.destroy: // a destroy that runs the program has such steps for all that it deletes
		e.kept[urn] = true
		e.Plan(tool.Planned{Address: urn, Action: tool.Keep})
	case op == "create-replacement":
		e.replaced[urn] = true
	case s.deletes():
		if op == "delete" && !e.certain {
			e.makeCertain(s)
		}
		if tool.MayBeTarget(s.step().Type) {
			e.wantState(s)
		}
		e.planDeletion(s)
	}
	if s.writes() {
		e.Begin(s.step())
	}
}

func (e *events) makeCertain(first *stepEvent) {
	e.certain = true
	for _, s := range e.previewed {
		if urn := s.Metadata.URN; s.Metadata.Op == "delete" && !e.kept[urn] && !e.replaced[urn] || s.Metadata.Op != "delete" && e.replaced[urn] {
			e.planDeletion(s)
		}
	}
	switch {
	case len(e.previewed) > 0:
		e.KeepTheRest()
	case e.destroy && e.whole:
		e.wantState(first)
		e.DeleteTheRest()
	}
}

func (e *events) planDeletion(s *stepEvent) {
	entry := tool.Planned{Address: s.Metadata.URN, ID: s.Metadata.Old.ID, Action: tool.Delete, MayBeDeposed: true}
	if s.Metadata.Old.RetainOnDelete {
		entry.Action = tool.Forget
	}
	e.Plan(entry)
}
