package packaging

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/enisweep/enisweep/internal/awssim"
)

const network = `
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref Vpc, GroupDescription: test}}
`

func leakInto(w *awssim.World, subnet, group string) (eni string) {
	return w.Leak(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{subnet}, Groups: []string{group}}).ENIs()[0]
}

func TestTemplateNested(t *testing.T) {
	nested := map[string]string{"Sweeper": read(t, releasedTemplate(t))}
	for _, parameters := range []string{
		"VpcId: !Ref Vpc",
		"SecurityGroupIds: !Ref Group, KeepLogs: true",
		`SubnetIds: !Ref Subnet, AllowedVpcIds: !Sub "vpc-0a1b2c3d,${Vpc}", AlsoDelete: "ForeignRules, SageMakerMountTargets"`,
	} {
		t.Run(parameters, func(t *testing.T) {
			deletesOnlyWithSweeper(t, func(t *testing.T, w *awssim.World) *awssim.Stack {
				stack := deploy(t, w, awssim.StackSpec{Name: "app", Nested: nested, Template: network + fmt.Sprintf(`
  Sweeper:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: enisweep.yaml, Parameters: {CodeBucket: code, %s}}`, parameters)})
				leakInto(w, stack.Physical("Subnet"), stack.Physical("Group"))
				return stack
			})
		})
	}
}

func TestTemplatePassesGraceSeconds(t *testing.T) {
	nested := map[string]string{"Sweeper": read(t, releasedTemplate(t))}
	for parameter, grace := range map[string]time.Duration{"": 15 * time.Minute, "GraceSeconds: 0": 0, "GraceSeconds: 120": 2 * time.Minute} {
		inWorld(t, true, func(t *testing.T, w *awssim.World) {
			stack := deploy(t, w, awssim.StackSpec{Name: "app", Nested: nested, Template: network + fmt.Sprintf(`
  Sweeper:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: enisweep.yaml, Parameters: {CodeBucket: code, SecurityGroupIds: !Ref Group, %s}}`, parameter)})
			w.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{stack.Physical("Subnet")}, Groups: []string{stack.Physical("Group")}})
			stack.Delete()
			request := w.Requests("Delete")[0]
			if took := request.Outcome.At.Sub(request.At); request.Outcome.Status != "FAILED" || took < grace || took > grace+time.Minute {
				t.Errorf("with %q the answer was %s after %v", parameter, request.Outcome.Status, took)
			}
		})
	}
}

func TestTemplateAlone(t *testing.T) {
	template := read(t, releasedTemplate(t))
	inWorld(t, true, func(t *testing.T, w *awssim.World) {
		other := deploy(t, w, awssim.StackSpec{Name: "network", Template: network})
		eni := leakInto(w, other.Physical("Subnet"), other.Physical("Group"))
		parameters := map[string]string{"CodeBucket": "code", "SecurityGroupIds": other.Physical("Group")}

		refused, _ := w.Deploy(awssim.StackSpec{Name: "refused", Template: template, Parameters: parameters})
		if failures := fmt.Sprint(refused.Failures()); !strings.Contains(failures, "AssumeDeleted") {
			t.Errorf("a sweeper that could never act was not refused with advice: %s", failures)
		}

		parameters["AssumeDeleted"] = "true"
		alone := deploy(t, w, awssim.StackSpec{Name: "alone", Template: template, Parameters: parameters})
		if status := alone.Delete(); status != "DELETE_COMPLETE" || w.Exists(eni) {
			t.Errorf("the stack is %s, and the orphan exists = %v", status, w.Exists(eni))
		}
	})
}

// A stack that borrows the shared provider gets only what its deployer allowed.
func TestSharedProviderIsLimitedByIAM(t *testing.T) {
	provider := read(t, releasedTemplate(t))
	const app = network + `
  Sweeper:
    Type: Custom::EniSweeper
    Properties: {ServiceToken: !ImportValue enisweep, VpcId: !Ref Vpc, SubnetIds: [!Ref Subnet], AlsoDelete: KubernetesLoadBalancers}`

	for name, tc := range map[string]struct {
		parameters map[string]string
		denied     string
	}{
		"all allowed":  {parameters: map[string]string{"AlsoDelete": "SageMakerMountTargets,KubernetesLoadBalancers"}},
		"another VPC":  {map[string]string{"AlsoDelete": "KubernetesLoadBalancers", "AllowedVpcIds": "vpc-0a1b2c3d"}, "ec2:DeleteNetworkInterface"},
		"another kind": {map[string]string{"AlsoDelete": "SageMakerMountTargets"}, "elasticloadbalancing:DeleteLoadBalancer"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, true, func(t *testing.T, w *awssim.World) {
				deployShared(t, w, provider, tc.parameters)
				stack := deploy(t, w, awssim.StackSpec{Name: "app", Template: app})
				w.OptIn("KubernetesLoadBalancers")
				leakInto(w, stack.Physical("Subnet"), stack.Physical("Group"))
				w.Add(awssim.Spec{Kind: awssim.NLB, Cluster: "gone", Subnets: []string{stack.Physical("Subnet")}})

				status, failures := stack.Delete(), fmt.Sprint(stack.Failures())
				if (status == "DELETE_COMPLETE") != (tc.denied == "") || !strings.Contains(failures, tc.denied) {
					t.Errorf("the stack is %s: %s\ndenied: %v", status, failures, w.Denied())
				}
			})
		})
	}
}

// expectDirectWrites calls a provider's function directly, on an orphan in a security group of no stack.
// With Apply it must remove the orphan or else refuse, and without Apply it must plan either way.
func expectDirectWrites(t *testing.T, w *awssim.World, provider *awssim.Stack, vpc string, want bool) {
	t.Helper()
	group := w.AddGroup(awssim.Group{VPC: vpc})
	orphan := leakInto(w, w.AddSubnet(vpc), group)
	call := func(apply bool) string {
		out, err := lambda.NewFromConfig(w.Config()).Invoke(t.Context(), &lambda.InvokeInput{
			FunctionName: aws.String(provider.Output("ServiceToken")),
			Payload:      fmt.Appendf(nil, `{"SecurityGroupIds": %q, "Apply": %t}`, group, apply),
		})
		check(t, err)
		return string(out.Payload)
	}
	if plan := call(false); !strings.Contains(plan, orphan) || len(w.Writes()) > 0 {
		t.Errorf("the plan is %s\nwrites: %v", plan, w.Writes())
	}
	answer := call(true)
	refused := strings.Contains(answer, "ENISWEEP_DIRECT_APPLY=false") && len(w.Writes()) == 0
	if want && w.Exists(orphan) || !want && !refused {
		t.Errorf("want writes = %v; the answer is %s\nwrites: %v", want, answer, w.Writes())
	}
}

func TestDirectWritesAreOffWhenShared(t *testing.T) {
	template := read(t, releasedTemplate(t))
	for parameters, writes := range map[string]bool{
		"":                                     true,
		"DirectApply=false":                    false,
		"ExportName=enisweep":                  false,
		"ExportName=enisweep DirectApply=true": true,
		"Watch=true":                           false,
		"Watch=true DirectApply=true":          true,
		"Watch=true ExportName=enisweep":       false,
	} {
		t.Run(parameters, func(t *testing.T) {
			inWorld(t, true, func(t *testing.T, w *awssim.World) {
				given := map[string]string{"CodeBucket": "code"}
				for parameter := range strings.FieldsSeq(parameters) {
					name, value, _ := strings.Cut(parameter, "=")
					given[name] = value
				}
				provider := deploy(t, w, awssim.StackSpec{Name: "enisweep", Template: template, Parameters: given})
				expectDirectWrites(t, w, provider, w.AddVPC(), writes)
			})
		})
	}
}

// A watch counts as shared, but has no name to export under.
func TestAWatchExportsNothing(t *testing.T) {
	inWorld(t, true, func(t *testing.T, w *awssim.World) {
		deployWatch(t, w, read(t, releasedTemplate(t)), nil)
		if _, err := w.Deploy(awssim.StackSpec{Name: "app", Template: read(t, repo, "examples/cloudformation/template.yaml")}); !strings.Contains(fmt.Sprint(err), "No export named enisweep") {
			t.Errorf("importing the stack's name gave %v", err)
		}
	})
}

// AWS's own translator turns template.yaml and the SAM example into what CloudFormation deploys.
func TestSAMExample(t *testing.T) {
	python := os.Getenv("SAM_PYTHON")
	if python == "" {
		t.Skip(`SAM_PYTHON is not set; "make test-sam" runs this`)
	}
	translate := func(path string) string { return run(t, ".", nil, python, "sam_translate.py", repo+"/"+path) }
	app, nested := translate("examples/sam/template.yaml"), translate("template.yaml")

	deletesOnlyWithSweeper(t, func(t *testing.T, w *awssim.World) *awssim.Stack {
		vpc := w.AddVPC()
		return deploy(t, w, awssim.StackSpec{
			Name: "app", Template: app, Nested: map[string]string{"template.yaml": nested}, Behaviours: slowAndLeaky("Api"),
			Parameters: map[string]string{"VpcId": vpc, "SubnetIds": w.AddSubnet(vpc) + "," + w.AddSubnet(vpc)},
		})
	})

	t.Run("direct calls only plan", func(t *testing.T) {
		inWorld(t, true, func(t *testing.T, w *awssim.World) {
			vpc := w.AddVPC()
			stack := deploy(t, w, awssim.StackSpec{
				Name: "app", Template: app, Nested: map[string]string{"template.yaml": nested},
				Parameters: map[string]string{"VpcId": vpc, "SubnetIds": w.AddSubnet(vpc)},
			})
			expectDirectWrites(t, w, stack.Nested("Sweeper"), vpc, false)
		})
	})
}
