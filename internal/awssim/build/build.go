// Package build declares stacks for the simulator in a few lines, and turns them into
// real CloudFormation templates.
//
// Wherever a resource refers to something, the reference is one of:
//
//	"Group"          a logical id of the same stack or, in a nested stack, of a stack around it
//	"Child/Group"    a resource of a nested stack, through an output
//	"sg-0123…"       the id of something outside the stack
//
// Resources are values: every method returns a changed copy.
package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim"
)

// Stack is a stack's resources by logical id.
type Stack map[string]Resource

// Ref is a reference, for use in a property's value. An attribute follows a dot: "Role.Arn".
type Ref string

type object = map[string]any

// Resource is one resource of a Stack.
type Resource struct {
	kind      string
	props     object
	refs      []string
	place     func(placement) object // turns refs into properties
	after     []string
	policy    string
	export    string
	behaviour awssim.Behaviour
	nested    Stack
}

// placement is a resource's references, sorted by what they refer to.
type placement struct {
	vpc             any
	subnets, groups []any
}

// With sets a property.
func (r Resource) With(name string, value any) Resource {
	r.props = merge(r.props, object{name: value})
	return r
}

// After adds to DependsOn: the resource is created after those, and deleted before them.
func (r Resource) After(logical ...string) Resource {
	r.after = slices.Concat(r.after, logical)
	return r
}

// Retained sets DeletionPolicy and UpdateReplacePolicy to Retain.
func (r Resource) Retained() Resource {
	r.policy = "Retain"
	return r
}

// Exported makes the stack export the resource's physical id under a name.
func (r Resource) Exported(name string) Resource {
	r.export = name
	return r
}

// Importer returns a resource that imports an export, which keeps the exporting stack from being deleted.
func Importer(export string) Resource {
	return Of("AWS::SSM::Parameter").With("Value", object{"Fn::ImportValue": export})
}

// Tagged adds a tag.
func (r Resource) Tagged(key, value string) Resource {
	tags, _ := r.props["Tags"].([]any)
	return r.With("Tags", append(slices.Clone(tags), object{"Key": key, "Value": value}))
}

// Lives sets the timing of a workload's deletion.
func (r Resource) Lives(l awssim.Life) Resource {
	r.behaviour.Life = &l
	return r
}

// As adjusts the owner that a workload makes.
func (r Resource) As(s awssim.Spec) Resource {
	if s.Kind == "" && r.behaviour.Owner != nil {
		s.Kind = r.behaviour.Owner.Kind
	}
	r.behaviour.Owner = &s
	return r
}

// Behaves sets the resource's failures and delays. What it makes, and how long that lives, is kept.
func (r Resource) Behaves(b awssim.Behaviour) Resource {
	if b.Life == nil {
		b.Life = r.behaviour.Life
	}
	if b.Owner == nil {
		b.Owner = r.behaviour.Owner
	}
	b.Makes = cmp.Or(b.Makes, r.behaviour.Makes)
	b.EndsAfter = cmp.Or(b.EndsAfter, r.behaviour.EndsAfter)
	r.behaviour = b
	return r
}

// With returns a copy of the stack with resources added or replaced.
func (s Stack) With(more Stack) Stack { return merge(s, more) }

// Without returns a copy of the stack without some resources.
func (s Stack) Without(logical ...string) Stack {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(name string, _ Resource) bool { return slices.Contains(logical, name) })
	return s
}

func merge[M ~map[string]V, V any](a, b M) M {
	all := M{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}

// Spec returns the stack for World.Deploy or Stack.Update. It panics on a reference to nothing.
func (s Stack) Spec(name string) awssim.StackSpec {
	spec := awssim.StackSpec{Name: name, Nested: map[string]string{}, Behaviours: map[string]awssim.Behaviour{}}
	spec.Template = (&scope{stack: s}).render(&spec)
	return spec
}

// scope is a stack while it is rendered.
type scope struct {
	stack  Stack
	parent *scope
	path   string
	passed object // parameters, with their values in the parent
}

func (s *scope) render(spec *awssim.StackSpec) string {
	resources, outputs, parameters := object{}, object{}, object{}
	for name, r := range s.stack {
		props := object{}
		if r.place != nil {
			props = r.place(s.sort(r.refs))
		}
		props = s.resolve(merge(props, r.props)).(object)
		if r.nested != nil {
			child := &scope{stack: r.nested, parent: s, path: s.path + name + "/", passed: object{}}
			spec.Nested[s.path+name] = child.render(spec)
			props["TemplateURL"], props["Parameters"] = "https://templates.s3.amazonaws.com/"+name+".json", child.passed
		}
		def := object{"Type": r.kind, "Properties": props}
		if len(r.after) > 0 {
			def["DependsOn"] = r.after
		}
		if r.policy != "" {
			def["DeletionPolicy"], def["UpdateReplacePolicy"] = r.policy, r.policy
		}
		if r.export != "" {
			outputs[name+"Export"] = object{"Value": s.refer(name), "Export": object{"Name": r.export}}
		}
		resources[name], spec.Behaviours[s.path+name] = def, r.behaviour
	}
	for _, ref := range s.stack.paths() {
		if s.parent != nil {
			outputs[flat(ref)] = object{"Value": s.refer(ref)}
		}
	}
	for name := range s.passed {
		parameters[name] = object{"Type": "String"}
	}
	body, err := json.MarshalIndent(object{"Parameters": parameters, "Resources": resources, "Outputs": outputs}, "", " ")
	if err != nil {
		panic(err)
	}
	return string(body)
}

// paths lists the references to all resources of the stack and of those nested in it.
func (s Stack) paths() (all []string) {
	for name, r := range s {
		all = append(all, name)
		for _, inner := range r.nested.paths() {
			all = append(all, name+"/"+inner)
		}
	}
	return all
}

var flat = strings.NewReplacer("/", "0", ".", "0").Replace

func literal(ref string) bool { return strings.Contains(ref, "-") }

func (s Stack) find(ref string) (Resource, bool) {
	head, rest, deeper := strings.Cut(ref, "/")
	r, ok := s[head]
	if ok && deeper {
		return r.nested.find(rest)
	}
	return r, ok
}

// refer returns the template's expression for a reference.
func (s *scope) refer(ref string) any {
	if literal(ref) {
		return ref
	}
	name, attribute, _ := strings.Cut(ref, ".")
	child, inner, deeper := strings.Cut(name, "/")
	switch _, here := s.stack.find(name); {
	case !here && s.parent == nil:
		panic(fmt.Sprintf("build: there is no resource %q", ref))
	case !here:
		s.passed[flat(ref)] = s.parent.refer(ref)
		return object{"Ref": flat(ref)}
	case deeper:
		return object{"Fn::GetAtt": []any{child, "Outputs." + flat(inner)}}
	case attribute != "":
		return object{"Fn::GetAtt": []any{name, attribute}}
	}
	return object{"Ref": name}
}

func (s *scope) resolve(v any) any {
	switch v := v.(type) {
	case Ref:
		return s.refer(string(v))
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = s.resolve(v[i])
		}
		return list
	case object:
		m := object{}
		for key := range v {
			m[key] = s.resolve(v[key])
		}
		return m
	}
	return v
}

func (s *scope) kindOf(ref string) string {
	if r, ok := s.stack.find(ref); ok {
		return cmp.Or(r.behaviour.Makes, r.kind)
	}
	if s.parent != nil {
		return s.parent.kindOf(ref)
	}
	return ""
}

func (s *scope) sort(refs []string) (p placement) {
	for _, ref := range refs {
		switch kind := s.kindOf(ref); {
		case kind == vpcType || strings.HasPrefix(ref, "vpc-"):
			p.vpc = Ref(ref)
		case kind == subnetType || strings.HasPrefix(ref, "subnet-"):
			p.subnets = append(p.subnets, Ref(ref))
		case kind == groupType || strings.HasPrefix(ref, "sg-") || strings.HasSuffix(ref, "GroupId") || strings.HasSuffix(ref, ".DefaultSecurityGroup"):
			p.groups = append(p.groups, Ref(ref))
		default:
			panic(fmt.Sprintf("build: %q is not a VPC, a subnet or a group", ref))
		}
	}
	return p
}
