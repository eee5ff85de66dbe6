package pulumi

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/jsonstream"
	"github.com/enisweep/enisweep/internal/source/tool"
)

// resource is one of the state's. Pulumi's SDK has these types too, and is as large as all the rest of enisweep.
type resource struct {
	URN, Type, ID, Parent, Provider, DeletedWith      string
	Custom, Delete, External, RetainOnDelete, Protect bool

	Outputs        map[string]any
	Dependencies   []string
	CustomTimeouts struct{ Delete any } // in seconds, or as in 5m
}

// stackOf returns the beginning of a URN, with the stack and the project.
func stackOf(urn string) string {
	parts := strings.SplitN(urn, "::", 3)
	return strings.Join(parts[:min(len(parts), 2)], "::")
}

// readState reads what "pulumi stack export" prints, which must be that stack.
func readState(r io.Reader, stack string) (state tool.State, err error) {
	d, version := jsonstream.New(r), 0
	add := func() error {
		var r resource
		switch err := d.Decode(&r); {
		case err != nil:
			return err
		case stackOf(r.URN) != stack:
			return errors.New("it shows another stack; name this one with --stack")
		case !r.External: // it was only read, and is not managed
			state.Objects = append(state.Objects, r.object())
		}
		return nil
	}
	err = d.Object(func(name string) error {
		switch name {
		case "version":
			return d.Decode(&version)
		case "deployment":
			return d.Member("resources", func() error { return d.Array(add) })
		}
		return d.Skip()
	})
	if err == nil && version != 3 && version != 4 {
		err = fmt.Errorf("the state has the unknown version %d", version)
	}
	return state, err
}

func (r resource) object() *tool.Object {
	values := withTerraformNames(r.Outputs)
	values["id"] = r.ID
	o := tool.NewObject(r.URN, tool.TypeOfPulumi(r.Type), values)
	if parts := strings.SplitN(r.URN, "::", 4); len(parts) == 4 {
		o.Name = parts[3]
	}
	provider := r.Provider[:max(strings.LastIndex(r.Provider, "::"), 0)] // its URN, and then its id
	o.DependsOn = append(r.Dependencies, r.Parent, provider, r.DeletedWith)
	o.Deposed, o.Retained, o.Uncertain = r.Delete, o.Retained || r.RetainOnDelete, r.DeletedWith != "" || r.Protect
	o.Logical = !r.Custom || strings.HasPrefix(r.Type, "pulumi:providers:")
	switch limit := r.CustomTimeouts.Delete.(type) {
	case float64:
		o.DeleteTimeout(time.Duration(limit * float64(time.Second)))
	case string:
		parsed, _ := time.ParseDuration(limit) // zero leaves the default
		o.DeleteTimeout(parsed)
	}
	return o
}

var capital = regexp.MustCompile(`[A-Z]`)

// withTerraformNames turns vpcId into vpc_id, also in a list of blocks such as a security group's rules.
func withTerraformNames(outputs map[string]any) map[string]any {
	values := make(map[string]any, len(outputs))
	for name, value := range outputs {
		list, _ := value.([]any)
		for i, element := range list {
			if block, ok := element.(map[string]any); ok {
				list[i] = withTerraformNames(block)
			}
		}
		values[strings.ToLower(capital.ReplaceAllString(name, "_$0"))] = value
	}
	return values
}
