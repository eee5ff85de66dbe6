package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/edit"
	"github.com/enisweep/enisweep/internal/graph"
	"github.com/enisweep/enisweep/internal/placement"
	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/template"
	"github.com/enisweep/enisweep/internal/text"
)

// maxResources is CloudFormation's limit for one template.
const maxResources = 500

var logicalID = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// analysis is a template's resources, the sweepers that it has, and those that it should have.
type analysis struct {
	placement.Graph
	file     *edit.File
	declared map[string]map[string]any
	inVPC    map[string]bool

	sweepers []*sweeper
	byNode   map[*placement.Resource]*sweeper
	planned  []*placement.Sweeper
	// plannedFor has an entry for each security group, subnet and VPC that the stack deletes.
	plannedFor map[*placement.Resource]*placement.Sweeper
	reached    map[*placement.Resource]map[*placement.Resource]bool
}

// errNoTemplate is for a file that is JSON or YAML, and something else than a template.
var errNoTemplate = errors.New("it is no CloudFormation template: it has no Resources that have a Type")

// analyze does not know the parameters, so a condition holds or fails only if it does whatever they are.
func analyze(file *edit.File, isProvider func(declaration map[string]any) bool) (*analysis, error) {
	a := &analysis{
		file: file, declared: map[string]map[string]any{}, inVPC: map[string]bool{}, byNode: map[*placement.Resource]*sweeper{},
		plannedFor: map[*placement.Resource]*placement.Sweeper{}, reached: map[*placement.Resource]map[*placement.Resource]bool{},
	}
	resources := object(file.Document["Resources"])
	if err := a.checkExpandable(resources); err != nil {
		return nil, err
	}
	parsed, err := file.Document.Template(nil)
	if err != nil {
		return nil, errNoTemplate
	}
	lines := map[string]int{}
	for id := range parsed {
		a.declared[id], lines[id] = object(resources[id]), file.Line("Resources", id)
	}
	for _, id := range slices.SortedFunc(maps.Keys(parsed), func(x, y string) int { return cmp.Or(lines[x]-lines[y], cmp.Compare(x, y)) }) {
		a.add(id, parsed[id])
	}
	if !slices.ContainsFunc(a.Resources, func(r *placement.Resource) bool { return r.Type != "" }) && len(parsed) > 0 {
		return nil, errNoTemplate
	}
	for _, r := range a.Resources {
		if !logicalID.MatchString(r.Path) {
			return nil, fmt.Errorf("the logical id %s in line %d is not valid; CloudFormation takes only letters and digits", text.Quote(r.Path), lines[r.Path])
		}
	}
	a.findSweepers(isProvider)
	a.planned, _ = a.Place(placement.Request{Everything: true})
	for _, p := range a.planned {
		for _, target := range p.Targets {
			a.plannedFor[target] = p
		}
	}
	return a, nil
}

// checkExpandable refuses what could hide a resource, a dependency or a sweeper's target. An
// Fn::Transform within one property of any other resource, such as an API's definition, cannot.
func (a *analysis) checkExpandable(resources map[string]any) error {
	if len(resources) > maxResources {
		return fmt.Errorf("it has %d resources; CloudFormation's limit is %d", len(resources), maxResources)
	}
	refuse := func(what string, path ...string) error {
		return fmt.Errorf("line %d has %s, which only CloudFormation can expand; check the processed template, from \"aws cloudformation get-template --template-stage Processed\"",
			a.file.Line(path...), what)
	}
	if a.file.Document["Fn::Transform"] != nil {
		return refuse("Fn::Transform", "Fn::Transform")
	}
	for _, id := range slices.Sorted(maps.Keys(resources)) {
		declaration := object(resources[id])
		resourceType, _ := declaration["Type"].(string)
		matters := resourcetype.Blockable.Has(resourceType) || resourceType == resourcetype.Sweeper
		switch {
		case strings.HasPrefix(id, "Fn::ForEach"):
			return refuse("Fn::ForEach", "Resources", id)
		case id == "Fn::Transform", declaration["Fn::Transform"] != nil, object(declaration["Properties"])["Fn::Transform"] != nil, matters && hasKey(declaration, "Fn::Transform"):
			return refuse("Fn::Transform", "Resources", id)
		case matters && hasKey(declaration, "Fn::ForEach"):
			return refuse("Fn::ForEach", "Resources", id)
		case object(declaration["Type"]) != nil:
			return fmt.Errorf("the Type in line %d is no text, as for a module of Rain; check the packaged template", a.file.Line("Resources", id, "Type"))
		}
	}
	return nil
}

func hasKey(value any, prefix string) bool {
	for key, inner := range object(value) {
		if strings.HasPrefix(key, prefix) || hasKey(inner, prefix) {
			return true
		}
	}
	items, _ := value.([]any)
	return slices.ContainsFunc(items, func(item any) bool { return hasKey(item, prefix) })
}

func (a *analysis) add(id string, parsed template.Resource) {
	declaration := a.declared[id]
	properties := object(declaration["Properties"])
	r := &placement.Resource{Path: id, Retained: parsed.Policy == template.Retain || parsed.Policy == template.RetainExceptOnCreate}
	r.Type, _ = declaration["Type"].(string)
	r.Condition, _ = declaration["Condition"].(string)
	r.References, r.DependsOn, a.inVPC[id] = template.References(properties), parsed.Needs, parsed.InVPC

	switch vpcs := template.References(properties["VpcId"]); {
	case r.Type == resourcetype.VPC:
		r.VPC = id
	case len(vpcs) == 1:
		r.VPC = vpcs[0]
	case r.Type == "AWS::Serverless::Function":
		// SAM gives every function the VpcConfig of Globals.
		shared := object(object(a.file.Document["Globals"])["Function"])["VpcConfig"]
		r.References, a.inVPC[id] = append(r.References, template.References(shared)...), parsed.InVPC || shared != nil
	}
	a.Resources = append(a.Resources, r)
}

// reach returns all that is deleted only after r.
func (a *analysis) reach(r *placement.Resource) map[*placement.Resource]bool {
	if a.reached[r] == nil {
		a.reached[r] = graph.Reach(r, func(from *placement.Resource) []*placement.Resource {
			if s := a.byNode[from]; s != nil {
				return slices.Concat(s.targets, s.sources, s.dependsOn)
			}
			return a.Dependencies(from)
		})
	}
	return a.reached[r]
}

// leadsTo reports whether what depends on from is deleted before to.
func (a *analysis) leadsTo(from, to *placement.Resource) bool { return from == to || a.reach(from)[to] }

func object(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}
