package terraform

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/source/tool"
)

// stillEvery is how often the text mentions work that goes on, with 2 s to spare.
const stillEvery = 12 * time.Second

// withoutColour removes the codes for colour, which the tool writes into a pipe too.
func withoutColour(line []byte) string {
	var plain strings.Builder
	for {
		before, code, found := bytes.Cut(line, []byte("\x1b["))
		if plain.Write(before); !found {
			return plain.String()
		}
		line = bytes.TrimPrefix(bytes.TrimLeft(code, "0123456789;"), []byte("m"))
	}
}

func (o *output) text(line string) {
	switch {
	case o.readsPlan() && o.planText(line):
	case strings.HasPrefix(line, interrupted):
		o.End()
	case strings.HasPrefix(line, "Apply complete!"), strings.HasPrefix(line, "Destroy complete!"):
		o.ignoresRest = true
	default:
		o.progressText(line)
	}
}

// headings holds all that may follow an address in the plan. Any other leaves the resource as it is.
var headings = map[string]tool.Action{
	"will be created":                                         tool.Change,
	"will be updated in-place":                                tool.Change,
	"will be destroyed":                                       tool.Delete,
	"must be replaced":                                        tool.Replace,
	"is tainted, so must be replaced":                         tool.Replace,
	"is tainted, so it must be replaced":                      tool.Replace,
	"will be replaced, as requested":                          tool.Replace,
	"will be replaced due to changes in replace_triggered_by": tool.Replace,
}

var planSummary = regexp.MustCompile(`^Plan: .*?(\d+) to destroy`)

// planText reports whether the line is a part of the plan. A value in the plan is indented further than a heading, so it cannot pass for one.
func (o *output) planText(line string) bool {
	// The heading of a resource that is forgotten has one space before it.
	heading, isHeading := strings.CutPrefix(strings.TrimPrefix(line, " "), " # ")
	if !isHeading {
		heading, isHeading = strings.CutPrefix(line, " # ")
	}
	from, moved := strings.CutPrefix(heading, "(moved from ")
	switch {
	case isHeading && moved && o.entry != nil:
		o.Move(strings.TrimSuffix(from, ")"), o.entry.Address)
	case isHeading && !strings.HasPrefix(heading, "("):
		o.endEntry()
		o.beginEntry(heading)
	case strings.HasPrefix(line, "-/+ resource ") && o.entry != nil && o.entry.Action == tool.Replace:
		o.entry.Action = tool.DeleteFirst
	case strings.HasPrefix(line, "Plan: "):
		o.endEntry()
		deletions := -1
		if m := planSummary.FindStringSubmatch(line); m != nil {
			deletions, _ = strconv.Atoi(m[1]) // too large a number counts no plan either
		}
		o.endPlan(deletions)
	default:
		return false
	}
	return true
}

func (o *output) beginEntry(heading string) {
	address, rest := cutAddress(heading)
	rest, deposed := cutDeposed(rest)
	rest = strings.TrimSpace(rest)
	if to, moved := strings.CutPrefix(rest, "has moved to "); moved {
		o.Move(address, to)
		return
	}
	action := headings[rest]
	if strings.Contains(rest, "not be destroyed") {
		action = tool.Forget
	}
	if action != 0 && managedType(address) != "" {
		o.entry = &tool.Planned{Address: address, Action: action, Deposed: deposed}
	}
}

func (o *output) endEntry() {
	if o.entry != nil {
		o.plan(*o.entry)
		o.entry = nil
	}
}

// cutDeposed takes the mark of a deposed object off what follows an address.
func cutDeposed(rest string) (string, bool) {
	if !strings.HasPrefix(rest, " (deposed object ") {
		return rest, false
	}
	_, after, _ := strings.Cut(rest, ")")
	return after, true
}

// progressText passes over a provisioner's output, which has the provisioner's name between the address and the colon.
func (o *output) progressText(line string) {
	address, rest := cutAddress(line)
	rest, _ = cutDeposed(rest)
	rest, isProgress := strings.CutPrefix(rest, ": ")
	if !isProgress {
		o.checkFormat(line)
		return
	}
	rest, id, _ := strings.Cut(rest, " [id=")
	id = strings.TrimSuffix(id, "]")
	says := func(beginnings ...string) bool {
		return slices.ContainsFunc(beginnings, func(b string) bool { return strings.HasPrefix(rest, b) })
	}
	step := tool.Step{Address: address, RepeatedWithin: stillEvery, Deletion: says("Destr", "Still destroying")}
	if says("Still destroying...", "Still creating...", "Still modifying...") {
		o.Continue(step) // its id may have been shortened
		return
	}
	switch step.Type = managedType(address); {
	case step.Type == "":
		o.checkFormat(line)
	case says("Destroying...", "Creating...", "Modifying..."):
		step.ID = id
		o.begin(step)
	case says("Provisioning with"):
		o.Provision(step.Address, true) // the text does not show its end
	case says("Destruction complete", "Modifications complete"):
		o.complete(step, "")
	case says("Creation complete", "Import complete"):
		o.complete(step, id)
	case says("Refreshing state..."):
		step.ID = id
		o.Refresh(step)
	}
}

// checkFormat notices the progress of a tool whose every line has been changed, as by a wrapper that adds a prefix.
func (o *output) checkFormat(line string) {
	if o.readsPlan() && o.deletions == 0 && o.entry == nil && strings.Contains(line, ": Destroying... [id=") {
		o.missedThePlan()
	}
}
