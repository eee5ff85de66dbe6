package terraform

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/enisweep/enisweep/internal/jsonstream"
	"github.com/enisweep/enisweep/internal/source/tool"
	"github.com/enisweep/enisweep/internal/text"
)

// document is what "show -json" prints, for a state or for a plan. It is read a resource at a time, since
// it can take hundreds of megabytes, and of each only what tool.Object has is kept. No error quotes a value.
type document struct {
	jsonstream.Decoder
	tool.State
	version string
	members map[string]bool // those at the top
}

func read(r io.Reader) (*document, error) {
	d := &document{Decoder: jsonstream.New(r), members: map[string]bool{}}
	return d, d.Object(func(name string) error {
		switch d.members[name] = true; name {
		case "format_version":
			return d.Decode(&d.version)
		case "values":
			return d.values()
		case "prior_state":
			return d.Member("values", d.values)
		case "resource_changes":
			return d.Array(d.change)
		}
		return d.Skip()
	})
}

func (d *document) values() error { return d.Member("root_module", d.module) }

func (d *document) module() error {
	return d.Object(func(name string) error {
		switch name {
		case "resources":
			return d.Array(d.resource)
		case "child_modules":
			return d.Array(d.module)
		}
		return d.Skip()
	})
}

func (d *document) resource() error {
	var r tfjson.StateResource
	if err := d.Decode(&r); err != nil || r.Mode != tfjson.ManagedResourceMode {
		return err
	}
	d.Objects = append(d.Objects, objectOf(r))
	return nil
}

func objectOf(r tfjson.StateResource) *tool.Object {
	object := tool.NewObject(r.Address, r.Type, r.AttributeValues)
	object.Node, object.DependsOn, object.Deposed = withoutKeys(r.Address), r.DependsOn, r.DeposedKey != ""
	return object
}

func (d *document) change() error {
	var c tfjson.ResourceChange
	if err := d.Decode(&c); err != nil || c.Mode != tfjson.ManagedResourceMode || c.Change == nil {
		return err
	}
	before, _ := c.Change.Before.(map[string]any)
	entry := tool.Planned{Address: c.Address, Deposed: c.DeposedKey != "", Action: tool.Keep}
	entry.ID, _ = before["id"].(string)
	switch actions := c.Change.Actions; {
	case slices.Contains(actions, tfjson.ActionForget):
		entry.Action = tool.Forget
	case actions.Delete():
		entry.Action = tool.Delete
	case actions.DestroyBeforeCreate():
		entry.Action = tool.DeleteFirst
	case actions.CreateBeforeDestroy():
		entry.Action = tool.Replace
	case actions.Create(), actions.Update():
		entry.Action = tool.Change
	}
	d.Plan = append(d.Plan, entry)
	return nil
}

func readShownState(r io.Reader) (tool.State, error) {
	d, err := read(r)
	if err == nil && (&tfjson.State{FormatVersion: d.version}).Validate() != nil {
		err = fmt.Errorf("the state has the unknown format %s", text.Quote(d.version))
	}
	return tool.State{Objects: d.Objects}, err
}

const (
	showPlan = `"terraform show -json tfplan > plan.json"`
	makePlan = `run "terraform plan -out tfplan", with -destroy for a destroy, and then ` + showPlan
)

// ReadPlan reads what "show -json" prints for a saved plan. Its error says what else it was given, and what to run.
func ReadPlan(r io.Reader) (tool.State, error) {
	// PowerShell's > writes UTF-16.
	buffered := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if start, _ := buffered.Peek(4); string(start) == "PK\x03\x04" {
		return tool.State{}, errors.New("it is a plan in Terraform's binary format; run " + showPlan + ", and give that")
	}
	d, err := read(buffered)
	switch {
	case d.members["encrypted_data"]:
		err = errors.New(`it is encrypted; for a plan, run "tofu show -json tfplan > plan.json", and give that`)
	case d.members["lineage"], d.members["values"], err == nil && len(d.members) == 1 && d.version != "":
		err = errors.New("it is a state, which does not say what will be deleted; " + makePlan)
	case d.members["@level"]:
		err = errors.New(`it is the output of "plan -json", which has no ids; ` + makePlan)
	case err != nil:
		err = fmt.Errorf("%w; it must hold only what %s prints", err, showPlan)
	case !d.members["planned_values"] && !d.members["resource_changes"]:
		err = errors.New("it is not a Terraform plan; " + makePlan)
	case (&tfjson.Plan{FormatVersion: d.version}).Validate() != nil:
		err = fmt.Errorf("the plan has the unknown format %s", text.Quote(d.version))
	}
	return tool.State{Objects: d.Objects, Plan: append([]tool.Planned{}, d.Plan...)}, err
}

// Planned returns the operation that a plan would be, with nothing begun.
func Planned(ctx context.Context, plan tool.State) *tool.Operation {
	operation := tool.New(tool.Traits{Name: "Terraform"}, func(context.Context) (tool.State, error) { return plan, nil })
	operation.WantState()
	operation.ReadState(ctx)
	return operation
}
