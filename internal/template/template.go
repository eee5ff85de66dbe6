// Package template reads from a CloudFormation template the few facts that a
// teardown depends on: what is retained, and what is ordered after what.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// MaxSize is CloudFormation's own limit on a template, in bytes.
const MaxSize = 1 << 20

// Policy is a resource's DeletionPolicy.
type Policy int

// Unknown is the zero value, so that nothing counts as deleted by default.
const (
	Unknown Policy = iota
	Delete         // also Snapshot
	Retain
	RetainExceptOnCreate
)

// Resource is what a template declares about one logical id.
type Resource struct {
	Policy Policy
	Needs  []string // the logical ids it refers to or DependsOn
	InVPC  bool     // has a VpcConfig, or may have one
	// Provider holds the logical ids and parameters that its ServiceToken mentions.
	Provider []string
	// Targets holds what each of a sweeper's three target properties mentions, by the property's name:
	// an id, a parameter, a logical id, or a logical id and an attribute with a dot between them.
	Targets map[string][]string
}

// Template maps logical ids to resources. One whose condition is false is left out.
type Template map[string]Resource

// Parse reads a JSON or YAML template. params holds the stack's parameters and
// pseudo parameters; a policy that depends on one that is missing is Unknown.
func Parse(body string, params map[string]string) (Template, error) {
	doc, err := Decode(body)
	if err != nil {
		return nil, err
	}
	return doc.Template(params)
}

// Document is a decoded template. One in YAML has the shape that it would have in JSON, with every scalar a string.
type Document map[string]any

// Template is Parse for a template that has been decoded.
func (doc Document) Template(params map[string]string) (Template, error) {
	resources := object(doc["Resources"])
	if len(resources) == 0 {
		return nil, errors.New("the template has no Resources")
	}
	eval := newEvaluator(doc, params)
	t := Template{}
	for name, value := range resources {
		decl := object(value)
		if condition, ok := decl["Condition"].(string); ok && eval.condition(condition) == fails {
			continue
		}
		needs := slices.Concat(References(decl["Properties"]), References(decl["Metadata"]), DependsOn(decl))
		needs = slices.DeleteFunc(needs, func(id string) bool { return resources[id] == nil })
		t[name] = Resource{
			Policy: policy(decl, eval),
			Needs:  slices.Compact(slices.Sorted(slices.Values(needs))),
			InVPC:  isSet(object(decl["Properties"])["VpcConfig"], eval),

			Provider: References(object(decl["Properties"])["ServiceToken"]),
			Targets:  sweeperTargets(object(decl["Properties"]), eval),
		}
	}
	return t, nil
}

// Decode reads a JSON or YAML template, and refuses one over CloudFormation's limit.
func Decode(body string) (Document, error) {
	if len(body) > MaxSize {
		return nil, fmt.Errorf("the template has %d bytes; CloudFormation's limit is %d", len(body), MaxSize)
	}
	// JSON is nearly YAML, but YAML refuses its tabs and some of its escapes.
	var doc map[string]any
	if json.Unmarshal([]byte(body), &doc) == nil {
		return doc, nil
	}
	value, err := decodeYAML(body)
	return object(value), err
}

func policy(decl map[string]any, eval *evaluator) Policy {
	if decl == nil || decl["Fn::Transform"] != nil {
		return Unknown
	}
	if !isSet(decl["DeletionPolicy"], eval) {
		return Delete
	}
	name, _ := eval.value(decl["DeletionPolicy"]).(string)
	return map[string]Policy{"Delete": Delete, "Snapshot": Delete, "Retain": Retain, "RetainExceptOnCreate": RetainExceptOnCreate}[name]
}

// isSet reports whether an attribute or a property is written, and is not known to be AWS::NoValue.
func isSet(expression any, eval *evaluator) bool {
	_, omitted := eval.value(expression).(noValue)
	return expression != nil && !omitted
}

var (
	logicalID   = regexp.MustCompile(`^[A-Za-z0-9]+`)
	placeholder = regexp.MustCompile(`\$\{([A-Za-z0-9]+)[.}]`)
)

// DependsOn returns the logical ids in a resource's attribute of that name.
func DependsOn(declaration map[string]any) (ids []string) {
	for _, dep := range list(declaration["DependsOn"]) {
		if id, ok := dep.(string); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// References returns the names that the Ref, Fn::GetAtt and Fn::Sub of a value mention, sorted.
func References(value any) []string {
	found := map[string]bool{}
	references(value, found)
	return slices.Sorted(maps.Keys(found))
}

func references(value any, found map[string]bool) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			references(item, found)
		}
	case map[string]any:
		for key, arg := range v {
			switch first := firstString(arg); key {
			case "Ref", "Fn::GetAtt":
				found[logicalID.FindString(first)] = true
			case "Fn::Sub":
				for _, m := range placeholder.FindAllStringSubmatch(first, -1) {
					found[m[1]] = true
				}
			}
			references(arg, found)
		}
	}
}

func object(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}

// list wraps a single value, as CloudFormation allows for DependsOn.
func list(value any) []any {
	if items, ok := value.([]any); ok {
		return items
	}
	return []any{value}
}

func firstString(value any) string {
	if items := list(value); len(items) > 0 {
		s, _ := items[0].(string)
		return s
	}
	return ""
}
