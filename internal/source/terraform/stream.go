package terraform

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/enisweep/enisweep/internal/source/tool"
	"github.com/enisweep/enisweep/internal/text"
)

// message is a line of the output with -json. Package tfjson has no types for these.
type message struct {
	Type, UI string
	Text     string `json:"@message"`
	Change   struct {
		Resource address
		Previous address `json:"previous_resource"`
		Action   string
	}
	Changes struct{ Remove int }
	Hook    struct {
		Resource address
		Action   string
		IDKey    string `json:"id_key"`
		IDValue  string `json:"id_value"`
	}
}

type address struct{ Addr string }

var plannedActions = map[string]tool.Action{
	"create": tool.Change, "update": tool.Change, "delete": tool.Delete, "replace": tool.Replace, "remove": tool.Forget,
}

func (o *output) message(line []byte) {
	var m message
	if json.Unmarshal(line, &m) != nil {
		return // a message that enisweep reads has none of these fields with another type
	}
	switch m.Type {
	case "version":
		if !strings.HasPrefix(m.UI, "1.") {
			o.Fail(fmt.Errorf("%s's JSON output has the unknown version %s", o.Name, text.Quote(m.UI)))
		}
	case "planned_change":
		o.plannedChange(m)
	case "change_summary":
		if o.readsPlan() {
			o.endPlan(m.Changes.Remove)
		}
	case "log":
		if strings.HasPrefix(strings.TrimSpace(m.Text), interrupted) {
			o.End()
		}
	case "provision_start", "provision_complete":
		o.Provision(m.Hook.Resource.Addr, m.Type == "provision_start")
	case "refresh_start", "apply_start", "apply_complete", "apply_errored":
		o.hook(m)
	}
}

func (o *output) plannedChange(m message) {
	address, action := m.Change.Resource.Addr, plannedActions[m.Change.Action]
	if !o.readsPlan() || managedType(address) == "" {
		return
	}
	if m.Change.Previous.Addr != "" {
		o.Move(m.Change.Previous.Addr, address)
	}
	if action != 0 {
		o.plan(tool.Planned{Address: address, Action: action, MayBeDeposed: true})
	}
}

func (o *output) hook(m message) {
	step, id := tool.Step{Address: m.Hook.Resource.Addr, Type: managedType(m.Hook.Resource.Addr), Deletion: m.Hook.Action == "delete"}, ""
	if m.Hook.IDKey == "id" {
		id = m.Hook.IDValue
	}
	switch {
	case step.Type == "":
	case m.Type == "refresh_start":
		step.ID = id
		o.Refresh(step)
	case m.Type == "apply_start":
		step.ID = id
		o.begin(step)
	case m.Type == "apply_errored":
		o.Errored(step)
	case m.Hook.Action == "update":
		o.complete(step, "")
	default:
		o.complete(step, id)
	}
}
