package terraform

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/test/rig"
)

// The simulator creates nothing over the wire. So the example's group is imported, and its
// instance is the simulator's own. The provider's 15 minutes of retries are cut short.
const overrides = `
resource "aws_instance" "node" {
  count = 0
}
resource "aws_security_group" "nodes" {
  timeouts {
    delete = "10s"
  }
}
`

const withoutSweep = `
resource "aws_lambda_invocation" "sweep" {
  count = 0
}
`

type example struct {
	*testing.T
	*rig.Rig
	Workspace
	group, subnet string
}

// apply applies examples/terraform in a world whose function has the shipped policy.
func apply(t *testing.T, override string) example {
	if !Installed() {
		t.Skip(`needs Terraform: run "make test-terraform"`)
	}
	t.Parallel()
	e := example{T: t, Rig: rig.New(awssim.Quick())}
	server := httptest.NewServer(e.Rig)
	t.Cleanup(func() {
		if misconduct := e.Misconduct(); len(misconduct) > 0 {
			t.Error(misconduct)
		}
		e.Close()
		server.Close()
	})
	vpc := e.AddVPC()
	e.subnet, e.group = e.AddSubnet(vpc), e.AddGroup(awssim.Group{VPC: vpc, Name: "nodes", Description: "Kubernetes nodes"})

	source, err := os.ReadFile("../../examples/terraform/main.tf")
	e.check(err)
	e.Workspace = Workspace{Dir: t.TempDir(), Endpoint: server.URL}
	e.check(e.Init(map[string]string{
		"main.tf": string(source), "test_override.tf": overrides, "more_override.tf": override,
		"import.tf":        fmt.Sprintf("import {\n  to = aws_security_group.nodes\n  id = %q\n}\n", e.group),
		"terraform.tfvars": fmt.Sprintf("enisweep_function = %q\nvpc_id = %q\nsubnet_id = %q\nnode_image_id = \"ami-0123abcd\"\n", awssim.FunctionARN, vpc, e.subnet),
	}))
	e.must("apply", "-auto-approve")
	return e
}

func (e example) check(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e example) must(args ...string) string {
	e.Helper()
	out, err := e.Workspace.Run(args...)
	e.check(err)
	return out
}

func (e example) destroyFails(phrases ...string) {
	e.Helper()
	out, err := e.Workspace.Run("destroy", "-auto-approve")
	if err == nil || !e.Exists(e.group) {
		e.Fatalf("the destroy succeeded:\n%s", out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			e.Errorf("it does not say %q:\n%s", phrase, out)
		}
	}
}

func (e example) destroySucceeds() {
	e.Helper()
	if out := e.must("destroy", "-auto-approve"); e.Exists(e.group) {
		e.Errorf("the group is still there:\n%s", out)
	}
}

func (e example) node(life *awssim.Life) awssim.Spec {
	return awssim.Spec{Kind: awssim.Instance, CNI: 1, Subnets: []string{e.subnet}, Groups: []string{e.group}, Life: life}
}

func TestALeakedInterfaceStopsTerraform(t *testing.T) {
	e := apply(t, withoutSweep)
	e.Leak(e.node(nil))
	e.destroyFails("DependencyViolation", "has a dependent object")
}

func TestTheExampleClearsIt(t *testing.T) {
	e := apply(t, "")
	e.Leak(e.node(nil))
	e.must("fmt", "-check", "main.tf")
	for _, want := range []string{`"aws_instance.node" -> "aws_lambda_invocation.sweep"`, `"aws_lambda_invocation.sweep" -> "aws_security_group.nodes"`} {
		if graph := e.must("graph"); !strings.Contains(graph, want) {
			t.Errorf("no edge %s in\n%s", want, graph)
		}
	}
	if plan := e.must("plan", "-replace=aws_security_group.nodes"); !strings.Contains(plan, "aws_lambda_invocation.sweep must be replaced") {
		t.Errorf("replacing the group would not sweep the old one:\n%s", plan)
	}
	if writes := e.Writes(); len(writes) > 0 {
		t.Errorf("written before the destroy: %v", writes)
	}
	e.destroySucceeds()
}

func TestAnUnfinishedSweepStaysForTheNextDestroy(t *testing.T) {
	e := apply(t, "")
	e.Tune(func(s *awssim.Settings) { s.FunctionTimeout = 9 * time.Second })
	slow := e.Add(e.node(&awssim.Life{Deleting: time.Hour}))
	slow.Delete()
	e.destroyFails("the sweep is unfinished", slow.ID)
	if state := e.must("state", "list"); !strings.Contains(state, "aws_lambda_invocation.sweep") {
		t.Errorf("the next destroy would go without the sweep:\n%s", state)
	}
}
