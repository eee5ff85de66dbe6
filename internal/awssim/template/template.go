// Package template reads CloudFormation templates and evaluates their intrinsic functions.
package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Template is a parsed template. Every scalar in it is a string, as CloudFormation treats them.
type Template struct {
	Transform  any
	Parameters map[string]Parameter
	Mappings   map[string]any
	Conditions map[string]any
	Resources  map[string]Resource
	Outputs    map[string]Output
}

// Parameter is a template's parameter.
type Parameter struct {
	Type    string
	Default *string
	NoEcho  string
}

// Resource is a template's resource, not yet evaluated.
type Resource struct {
	Type, Condition                     string
	Properties                          map[string]any
	DependsOn                           any
	DeletionPolicy, UpdateReplacePolicy any
}

// Output is a template's output.
type Output struct {
	Condition string
	Value     any
	Export    struct{ Name any }
}

// Parse reads JSON, or YAML with short-form tags.
func Parse(body string) (*Template, error) {
	var tree any
	if json.Valid([]byte(body)) {
		dec := json.NewDecoder(strings.NewReader(body))
		dec.UseNumber()
		if err := dec.Decode(&tree); err != nil {
			return nil, err
		}
		tree = stringify(tree)
	} else {
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(body), &root); err != nil {
			return nil, fmt.Errorf("template: %w", err)
		}
		tree = fromYAML(&root)
	}
	var buf bytes.Buffer
	var t Template
	if err := errors.Join(json.NewEncoder(&buf).Encode(tree), json.NewDecoder(&buf).Decode(&t)); err != nil {
		return nil, fmt.Errorf("template: %w", err)
	}
	switch {
	case t.Transform != nil:
		return nil, fmt.Errorf("template: the transform %v is not simulated: pass the processed template", t.Transform)
	case len(t.Resources) == 0:
		return nil, errors.New("template: at least one Resources member must be defined")
	}
	return &t, nil
}

func stringify(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key := range v {
			v[key] = stringify(v[key])
		}
	case []any:
		for i := range v {
			v[i] = stringify(v[i])
		}
	case bool, json.Number:
		return fmt.Sprint(v)
	}
	return v
}

func fromYAML(n *yaml.Node) (v any) {
	switch n.Kind {
	case yaml.DocumentNode:
		return fromYAML(n.Content[0])
	case yaml.AliasNode:
		return fromYAML(n.Alias)
	case yaml.MappingNode:
		m := map[string]any{}
		for i := 0; i < len(n.Content); i += 2 {
			m[n.Content[i].Value] = fromYAML(n.Content[i+1])
		}
		v = m
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range n.Content {
			list = append(list, fromYAML(item))
		}
		v = list
	case yaml.ScalarNode:
		if n.Tag != "!!null" {
			v = n.Value
		}
	}
	switch name, short := strings.CutPrefix(n.Tag, "!"); {
	case !short || strings.HasPrefix(name, "!"):
		return v
	case name == "Ref" || name == "Condition":
		return map[string]any{name: v}
	default:
		return map[string]any{"Fn::" + name: v}
	}
}

// Plan returns, for each resource whose condition holds, those that it depends on. It
// refuses a reference to nothing and a cycle. It needs only env's parameters.
func (t *Template) Plan(env Env) (map[string][]string, error) {
	plan := map[string][]string{}
	for name, r := range t.Resources {
		if ok, err := t.Holds(r.Condition, env); err != nil {
			return nil, err
		} else if ok {
			plan[name] = nil
		}
	}
	for name := range plan {
		needs := Strings(t.Resources[name].DependsOn)
		env.Resource = func(logical, _ string) any {
			needs = append(needs, logical)
			return unknown{}
		}
		if _, err := t.Eval(t.Resources[name].Properties, env); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		slices.Sort(needs)
		for _, need := range needs {
			if _, ok := plan[need]; !ok {
				return nil, fmt.Errorf("unresolved resource dependencies [%s] of %s", need, name)
			}
		}
		plan[name] = slices.Compact(needs)
	}
	for left := maps.Clone(plan); len(left) > 0; {
		before := len(left)
		maps.DeleteFunc(left, func(_ string, needs []string) bool {
			return !slices.ContainsFunc(needs, func(need string) bool { _, ok := left[need]; return ok })
		})
		if len(left) == before {
			return nil, fmt.Errorf("circular dependency between resources: %v", slices.Sorted(maps.Keys(left)))
		}
	}
	return plan, nil
}

// Strings returns every string in a value, in a fixed order.
func Strings(v any) (all []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			all = append(all, Strings(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, Strings(v[key])...)
		}
	}
	return all
}

// List turns strings into a template's list.
func List(items []string) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
