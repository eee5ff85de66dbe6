package awssim

import (
	"fmt"
	"io"
	"strings"
)

// The forms here are those of Terraform 1.15.5. test/terraform has the real one.

func (t *Terraform) printText(format string, args ...any) {
	if t.JSON {
		return
	}
	bold, reset := choose(t.NoColour, "", "\x1b[0m\x1b[1m"), choose(t.NoColour, "", "\x1b[0m")
	_, _ = io.WriteString(t.out, strings.NewReplacer("<", bold, ">", reset).Replace(fmt.Sprintf(format, args...))+"\n") // Terraform goes on too
}

func (t *Terraform) printMessage(kind string, members map[string]any) {
	if t.JSON {
		members["@level"], members["type"] = "info", kind
		_, _ = t.out.Write(append(toJSON(members), '\n'))
	}
}

func (r *resource) inMessage() map[string]any {
	return map[string]any{"addr": r.address(), "resource_type": r.terraformType()}
}

func (t *Terraform) printPlan(all []*resource) {
	t.printMessage("version", map[string]any{"ui": "1.3"})
	for _, r := range all {
		t.printStep(r, "refresh_start", "Refreshing state... [id=%s]", r.terraformID())
	}
	t.printText("\nTerraform will perform the following actions:\n")
	deleted := 0
	for _, r := range all {
		heading, sign, action := "<  # %s> will be <destroyed>", "  -", "delete"
		switch actions := t.actions(r); {
		case actions == nil:
			continue
		case len(actions) == 2:
			heading, sign, action = "<  # %s> must be <replaced>", "-/+", "replace"
		case actions[0] == "forget":
			heading, sign, action = "< # %s> will no longer be managed by Terraform, but <will not be destroyed>", " .", "remove"
			deleted--
		}
		deleted++
		t.printText(heading+"\n%s resource %q %q {\n      - password = %q\n    }\n", r.address(), sign, r.terraformType(), r.logical, StateSecret)
		t.printMessage("planned_change", map[string]any{"change": map[string]any{"resource": r.inMessage(), "action": action}})
	}
	t.printText("<Plan:> %d to add, 0 to change, %d to destroy.", len(t.Replaces), deleted)
	t.printMessage("change_summary", map[string]any{"changes": map[string]any{"remove": deleted, "operation": "plan"}})
}

func (t *Terraform) printPrompt() {
	t.printText("\n<Do you really want to destroy all resources?>\n  There is no undo. Only 'yes' will be accepted to confirm.\n")
	if !t.JSON {
		_, _ = io.WriteString(t.out, "  Enter a value: ")
	}
}

func (t *Terraform) printStep(r *resource, kind, format string, args ...any) {
	t.printText("<%s: %s>", r.address(), fmt.Sprintf(format, args...))
	hook := map[string]any{"resource": r.inMessage(), "action": "delete"}
	if strings.HasSuffix(kind, "_start") {
		hook["id_key"], hook["id_value"] = "id", r.terraformID()
	}
	t.printMessage(kind, map[string]any{"hook": hook})
}

func (t *Terraform) printEnd(succeeded, interrupted bool) {
	if interrupted {
		t.printText("\nInterrupt received.\nGracefully shutting down...\n")
	}
	if succeeded {
		t.printText("<\nDestroy complete! Resources: %d destroyed.>", len(t.deletions))
	}
}
