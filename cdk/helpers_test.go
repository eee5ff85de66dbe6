package cdk_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"
)

var str = jsii.String

func TestMain(m *testing.M) {
	code := m.Run()
	jsii.Close()
	os.Exit(code)
}

// newStack returns a stack for which nothing is built. test/packaging covers the build.
func newStack(t *testing.T) awscdk.Stack {
	return newStackWith(t, map[string]any{})
}

func newStackWith(t *testing.T, context map[string]any) awscdk.Stack {
	context["aws:cdk:bundling-stacks"] = []string{}
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: str(t.TempDir()), Context: &context, StackTraces: jsii.Bool(false)})
	return awscdk.NewStack(app, str("App"), nil)
}

// newVPC has a public and a private subnet, a NAT gateway and an internet gateway.
func newVPC(scope constructs.Construct, id string) awsec2.Vpc {
	return awsec2.NewVpc(scope, &id, &awsec2.VpcProps{MaxAzs: jsii.Number(1)})
}

func newGroup(scope constructs.Construct, id string, vpc awsec2.IVpc) awsec2.SecurityGroup {
	return awsec2.NewSecurityGroup(scope, &id, &awsec2.SecurityGroupProps{Vpc: vpc})
}

// newFunction has an implicit group unless it is given one.
func newFunction(scope constructs.Construct, id string, vpc awsec2.IVpc, groups ...awsec2.ISecurityGroup) awslambda.Function {
	props := &awslambda.FunctionProps{
		Vpc: vpc, Runtime: awslambda.Runtime_NODEJS_22_X(), Handler: str("index.handler"), Code: awslambda.Code_FromInline(str("//")),
	}
	if len(groups) > 0 {
		props.SecurityGroups = &groups
	}
	return awslambda.NewFunction(scope, &id, props)
}

func importVPC(scope constructs.Construct) awsec2.IVpc {
	return awsec2.Vpc_FromVpcAttributes(scope, str("Imported"), &awsec2.VpcAttributes{
		VpcId: str("vpc-0a1b2c3d"), AvailabilityZones: jsii.Strings("us-east-1a"), PrivateSubnetIds: jsii.Strings("subnet-0b2c3d4e"),
		PrivateSubnetRouteTableIds: jsii.Strings("rtb-0c3d4e5f"),
	})
}

type resource struct {
	Type       string
	Condition  string
	Properties map[string]any
	DependsOn  []string
}

// template maps logical ids to resources.
type template map[string]resource

// synth synthesizes the stack's app and returns the stack's template.
func synth(t *testing.T, stack awscdk.Stack) template {
	t.Helper()
	stage := awscdk.Stage_Of(stack)
	stage.Synth(nil)
	raw, err := os.ReadFile(filepath.Join(*stage.Outdir(), *stack.TemplateFile()))
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Resources template }
	if err := json.Unmarshal(raw, &file); err != nil {
		t.Fatal(err)
	}
	for id := range file.Resources {
		if slices.Contains(file.Resources.ancestors(id), id) {
			t.Errorf("%s depends on itself", id)
		}
	}
	return file.Resources
}

func (tpl template) ofType(kind string) (ids []string) {
	for _, id := range slices.Sorted(maps.Keys(tpl)) {
		if tpl[id].Type == kind {
			ids = append(ids, id)
		}
	}
	return ids
}

func (tpl template) sweepers() []string { return tpl.ofType("Custom::EniSweeper") }

var reference = regexp.MustCompile(`"(?:Ref":|Fn::GetAtt":\[)"(\w+)"`)

func asJSON(v any) string {
	raw, _ := json.Marshal(v)
	return string(raw)
}

func (tpl template) referencesIn(v any) (ids []string) {
	for _, match := range reference.FindAllStringSubmatch(asJSON(v), -1) {
		if _, ok := tpl[match[1]]; ok {
			ids = append(ids, match[1])
		}
	}
	return ids
}

// ancestors returns all that the resource depends on, and so is deleted before.
func (tpl template) ancestors(id string) (found []string) {
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		for _, next := range slices.Concat(tpl[queue[0]].DependsOn, tpl.referencesIn(tpl[queue[0]].Properties)) {
			if !slices.Contains(found, next) {
				found, queue = append(found, next), append(queue, next)
			}
		}
	}
	return found
}

// typesAbove returns the types of a resource's ancestors.
func (tpl template) typesAbove(id string) (types []string) {
	for _, ancestor := range tpl.ancestors(id) {
		types = append(types, tpl[ancestor].Type)
	}
	return slices.Compact(slices.Sorted(slices.Values(types)))
}

var hashes = regexp.MustCompile(`[0-9A-F]{8}$`)

// targets lists each sweeper's targets by logical id, without CDK's hashes.
func (tpl template) targets() (all []string) {
	for _, id := range tpl.sweepers() {
		p := tpl[id].Properties
		names := tpl.referencesIn([]any{p["VpcId"], p["SubnetIds"], p["SecurityGroupIds"]})
		for i, name := range names {
			names[i] = hashes.ReplaceAllString(name, "")
		}
		all = append(all, strings.Join(names, " "))
	}
	slices.Sort(all)
	return all
}

// policies returns the text of all IAM policies.
func (tpl template) policies() (text string) {
	for _, id := range tpl.ofType("AWS::IAM::Policy") {
		text += asJSON(tpl[id].Properties)
	}
	return text
}

// messages returns the annotations of a kind, such as "warning", on anything in the stack.
func messages(stack awscdk.Stack, kind string) (found []string) {
	for _, node := range *stack.Node().FindAll(constructs.ConstructOrder_PREORDER) {
		for _, entry := range *node.Node().Metadata() {
			if *entry.Type == "aws:cdk:"+kind {
				found = append(found, fmt.Sprint(*node.Node().Path(), ": ", entry.Data))
			}
		}
	}
	return found
}

func warnings(stack awscdk.Stack) []string {
	return slices.DeleteFunc(messages(stack, "warning"), func(m string) bool { return !strings.Contains(m, "enisweep:") })
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("unwanted %q in:\n%s", part, text)
		}
	}
}
