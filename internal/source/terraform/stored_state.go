package terraform

import (
	"fmt"
	"io"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/enisweep/enisweep/internal/jsonstream"
	"github.com/enisweep/enisweep/internal/source/tool"
)

// storedResource is a resource as "state pull" prints it. Package tfjson has no types for that format.
type storedResource struct {
	Module, Type, Name string
	Mode               tfjson.ResourceMode
	Instances          []struct {
		Key          any `json:"index_key"`
		Deposed      string
		Attributes   map[string]any
		Dependencies []string
	}
}

// readStoredState reads what "state pull" prints.
func readStoredState(r io.Reader) (state tool.State, err error) {
	d, version := jsonstream.New(r), 0
	add := func() error {
		var stored storedResource
		err := d.Decode(&stored)
		if err == nil && stored.Mode == tfjson.ManagedResourceMode {
			state.Objects = append(state.Objects, stored.objects()...)
		}
		return err
	}
	err = d.Object(func(name string) error {
		switch name {
		case "version":
			return d.Decode(&version)
		case "resources":
			return d.Array(add)
		}
		return d.Skip()
	})
	if err == nil && version != 4 {
		err = fmt.Errorf("the state has the unknown version %d", version)
	}
	return state, err
}

func (r storedResource) objects() (objects []*tool.Object) {
	for _, instance := range r.Instances {
		address := r.Type + "." + r.Name
		if r.Module != "" {
			address = r.Module + "." + address
		}
		switch key := instance.Key.(type) {
		case string:
			address += fmt.Sprintf("[%q]", key)
		case float64:
			address += fmt.Sprintf("[%.0f]", key)
		}
		objects = append(objects, objectOf(tfjson.StateResource{
			Address: address, Type: r.Type, AttributeValues: instance.Attributes, DependsOn: instance.Dependencies, DeposedKey: instance.Deposed,
		}))
	}
	return objects
}
