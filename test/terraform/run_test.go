//go:build unix

package terraform

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/policy"
	"github.com/enisweep/enisweep/internal/source/tool"
	"github.com/enisweep/enisweep/test/process"
)

var enisweep string

func TestMain(m *testing.M) { process.Main(m, Installed(), &enisweep) }

// scene is an account with a network, under the policy that "enisweep policy --run" prints.
type scene struct {
	*testing.T
	*awssim.World
	Workspace
	Network
	flags []string // of enisweep run
}

func withEachTool(t *testing.T, test func(*scene)) {
	if !Installed() {
		t.Skip(`needs Terraform and OpenTofu: run "make test-terraform"`)
	}
	t.Parallel()
	for _, program := range []string{os.Getenv("TERRAFORM"), os.Getenv("OPENTOFU")} {
		t.Run(filepath.Base(program), func(t *testing.T) {
			t.Parallel()
			w := awssim.New(awssim.Quick())
			server := httptest.NewServer(w)
			defer server.Close()
			defer w.Close()
			s := &scene{T: t, World: w, Workspace: Workspace{Dir: t.TempDir(), Endpoint: server.URL, Program: program}, Network: AddNetwork(w)}
			s.check(w.Enforce(policy.Document(policy.Scope{CLI: true, Run: true, AlsoDelete: []string{"KubernetesLoadBalancers"}}).JSON()))
			test(s)
			if harm, problems, denied := w.Harm(), w.Problems(), w.Denied(); len(harm)+len(problems)+len(denied) > 0 {
				t.Errorf("harm: %v\nproblems: %v\ndenied: %v", harm, problems, denied)
			}
		})
	}
}

func (s *scene) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) init(configuration string, resources ...Resource) {
	s.Helper()
	s.check(s.Init(map[string]string{"main.tf": configuration, "terraform.tfstate": State(resources...)}))
}

func (s *scene) must(args ...string) string {
	s.Helper()
	out, err := s.Workspace.Run(args...)
	s.check(err)
	return out
}

func (s *scene) command(args string) *exec.Cmd {
	return s.Command(slices.Concat([]string{enisweep, "run"}, s.flags, []string{"--"}), strings.Fields(args)...)
}

// expect runs a command under enisweep, and returns the lines that enisweep added.
func (s *scene) expect(cmd *exec.Cmd, exit int, phrases ...string) string {
	s.Helper()
	temporary := s.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary, "PLUGIN_UNIX_SOCKET_DIR="+os.TempDir())
	running, err := process.Start(cmd)
	s.check(err)
	got, said := running.Exit(), strings.Join(regexp.MustCompile(`(?m)^enisweep: .*$`).FindAllString(running.Err.String(), -1), "\n")
	wrong := got != exit || strings.Contains(said, awssim.StateSecret) || strings.Contains(running.Out.String(), "enisweep: ") ||
		strings.Contains(said, "warning: ") != slices.Contains(phrases, "warning: ")
	if wrong || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(said, phrase) }) {
		s.Errorf("exit code %d; want %d, and %q\n%s\n%s", got, exit, phrases, &running.Out, &running.Err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		s.Errorf("left on disk: %v", left)
	}
	return said
}

// leak returns the ENI that a Kubernetes node has left.
func (s *scene) leak(subnet string, groups ...string) string {
	return s.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 1, Subnets: []string{subnet}, Groups: groups}).ENIs()[1]
}

func (s *scene) expectGone(ids ...string) {
	for _, id := range ids {
		if s.Helper(); s.Exists(id) {
			s.Errorf("%s is still there", id)
		}
	}
}

func (s *scene) expectThere(ids ...string) {
	for _, id := range ids {
		if s.Helper(); !s.Exists(id) {
			s.Errorf("%s is gone", id)
		}
	}
}

// destroysTheNetwork checks a way to destroy a network in which an ENI has leaked.
func destroysTheNetwork(t *testing.T, command func(*scene) *exec.Cmd) {
	withEachTool(t, func(s *scene) {
		s.init("", s.Resources()...)
		leaked := s.leak(s.Subnet, s.Group)
		s.expect(command(s), 0, "Removed 1 blocker: "+leaked)
		s.expectGone(s.VPC, s.Gateway)
	})
}

const destroy = "destroy -refresh=false -auto-approve"

func TestDestroyWithColour(t *testing.T) {
	destroysTheNetwork(t, func(s *scene) *exec.Cmd { return s.command(destroy) })
}

func TestApplyWithoutColourAndWithOptionsInTheEnvironment(t *testing.T) {
	destroysTheNetwork(t, func(s *scene) *exec.Cmd {
		cmd := s.command("apply -parallelism 2")
		cmd.Env = append(cmd.Env, "TF_CLI_ARGS=-no-color -refresh=false", "TF_CLI_ARGS_apply=-auto-approve")
		return cmd
	})
}

func TestJSON(t *testing.T) {
	destroysTheNetwork(t, func(s *scene) *exec.Cmd { return s.command(destroy + " -json") })
}

func TestASavedPlanInAnotherFolder(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"-no-color", "-json"} {
		t.Run(format, func(t *testing.T) {
			destroysTheNetwork(t, func(s *scene) *exec.Cmd {
				s.must("plan", "-destroy", "-refresh=false", "-out=tfplan")
				cmd := s.command("-chdir=" + s.Dir + " apply " + format + " tfplan")
				cmd.Dir = s.TempDir()
				return cmd
			})
		})
	}
}

// "show -json" refuses such a state, and a destroy does not.
func TestAStateOfAnOlderProvider(t *testing.T) {
	withEachTool(t, func(s *scene) {
		resources := s.Resources()
		resources[0].Attributes["enable_classiclink"] = false
		s.init("", resources...)
		s.expect(s.command(destroy), 0, "Removed 1 blocker: "+s.leak(s.Subnet, s.Group))
	})
}

func TestADestroyTimeProvisionerThatFails(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"", " -json"} {
		t.Run(format, func(t *testing.T) {
			withEachTool(t, func(s *scene) {
				s.init(`resource "aws_security_group" "main" {
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 35; false"
  }
}`, Resource{Address: "aws_security_group.main", Attributes: InAccount(s.Group, s.VPC)})
				spare := s.AddENI(awssim.ENI{Subnet: s.Subnet, Groups: []string{s.Group}})
				s.expect(s.command(destroy+format), 1, "Not deleted: aws_security_group.main")
				s.expectThere(spare)
			})
		})
	}
}

func TestAStateInAnotherFile(t *testing.T) {
	destroysTheNetwork(t, func(s *scene) *exec.Cmd {
		s.check(os.Rename(filepath.Join(s.Dir, "terraform.tfstate"), filepath.Join(s.Dir, "other.tfstate")))
		return s.command(destroy + " -state=other.tfstate")
	})
}

func TestAWorkspace(t *testing.T) {
	withEachTool(t, func(s *scene) {
		production := AddNetwork(s.World)
		s.check(s.Init(map[string]string{
			"terraform.tfstate": State(production.Resources()...), "terraform.tfstate.d/pr-1/terraform.tfstate": State(s.Resources()...),
		}))
		s.leak(s.Subnet, s.Group)
		untouched, cmd := s.leak(production.Subnet, production.Group), s.command(destroy)
		cmd.Env = append(cmd.Env, "TF_WORKSPACE=pr-1")
		s.expect(cmd, 0, "Removed 1 blocker")
		s.expectGone(s.VPC)
		s.expectThere(untouched)
	})
}

func TestATargetWithARefreshAndAMove(t *testing.T) {
	withEachTool(t, func(s *scene) {
		other := s.AddGroup(awssim.Group{VPC: s.VPC})
		s.init(`resource "aws_security_group" "new" {}
resource "aws_security_group" "other" {}
moved {
  from = aws_security_group.old
  to   = aws_security_group.new
}`, Resource{Address: "aws_security_group.old", Attributes: InAccount(s.Group, s.VPC)},
			Resource{Address: "aws_security_group.other", Attributes: InAccount(other, s.VPC)})
		s.leak(s.Subnet, s.Group)
		untouched := s.leak(s.Subnet, other)
		s.expect(s.command("destroy -auto-approve -target aws_security_group.new -target aws_security_group.old"), 0, "Removed 1 blocker")
		s.expectThere(other, untouched)
	})
}

// Each of these prints a line like that of a real deletion, while something with that id stays.
func TestWhatOnlyLooksLikeADeletion(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"", " -json"} {
		t.Run(format, func(t *testing.T) {
			withEachTool(t, func(s *scene) {
				stays, forgotten, kept := AddNetwork(s.World), AddNetwork(s.World), AddNetwork(s.World)
				const oddKey = `a: Destroying... [id=x]. "b"`
				spoof := fmt.Sprintf(`aws_subnet.kept: Destroying... [id=%s]`, kept.Subnet)
				lifecycle := map[bool]string{false: "lifecycle { destroy = false }"}[strings.HasSuffix(s.Program, "tofu")]
				s.init(fmt.Sprintf(`resource "aws_subnet" "kept" {
  vpc_id = %q
  lifecycle { ignore_changes = all }
}
removed {
  from = aws_subnet.forgotten
  %s
}
resource "terraform_data" "noise" {
  input = "  # aws_subnet.kept will be destroyed\n%s\n"
  provisioner "local-exec" { command = "echo '%[3]s'; sleep 20" }
}`, kept.VPC, lifecycle, spoof),
					Resource{Address: "aws_default_vpc.a", Attributes: InAccount(stays.VPC, "")},
					Resource{Address: "aws_default_subnet.a", Attributes: InAccount(stays.Subnet, stays.VPC)},
					Resource{Address: "aws_default_security_group.a", Attributes: InAccount(s.DefaultGroup(stays.VPC), stays.VPC)},
					Resource{Address: "aws_ec2_tag.a", Attributes: map[string]any{"id": kept.Subnet + ",Name", "resource_id": kept.Subnet, "key": "Name", "value": "a"}},
					Resource{Address: "aws_subnet.forgotten", Attributes: InAccount(forgotten.Subnet, forgotten.VPC)},
					Resource{Address: "aws_subnet.kept", Attributes: InAccount(kept.Subnet, kept.VPC)},
					Resource{Address: "aws_security_group.real", Key: oddKey, Attributes: InAccount(s.Group, s.VPC)})
				untouched := []string{s.leak(stays.Subnet, s.DefaultGroup(stays.VPC)), s.leak(forgotten.Subnet), s.leak(kept.Subnet)}
				leaked := s.leak(s.Subnet, s.Group)
				s.expect(s.command("apply -refresh=false -auto-approve"+format), 0, "Removed 1 blocker: "+leaked)
				s.expectThere(untouched...)
			})
		})
	}
}

func TestARuleThatTheStateKeeps(t *testing.T) {
	withEachTool(t, func(s *scene) {
		holder := s.AddGroup(awssim.Group{VPC: s.VPC})
		rule := s.AddRule(awssim.Rule{Group: holder, Peer: s.Group})
		group := InAccount(s.Group, s.VPC)
		s.init("", Resource{Address: "aws_security_group.main", Attributes: group},
			Resource{Address: "aws_security_group_rule.kept", Attributes: map[string]any{
				"id": "sgrule-1", "type": "ingress", "security_group_id": holder, "source_security_group_id": s.Group,
			}})
		s.flags = []string{"--also-delete", "ForeignRules"}
		running, err := process.Start(s.command(destroy + " -target=aws_security_group.main"))
		s.check(err)
		if !running.Err.Await("keeps (aws_security_group_rule.kept)") {
			s.Errorf("the rule is not named:\n%s", &running.Err)
		}
		s.expectThere(rule)
		// The person follows the fix, and the same run finishes.
		if s.Remove(rule); running.Exit() != 0 {
			s.Errorf("%s\n%s", &running.Out, &running.Err)
		}
	})
}

func TestAReplacement(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"false", "true", "true -json"} {
		createFirst, format, _ := strings.Cut(options, " ")
		t.Run(options, func(t *testing.T) {
			withEachTool(t, func(s *scene) {
				deposed := s.AddGroup(awssim.Group{VPC: s.VPC})
				s.init(fmt.Sprintf(`resource "aws_security_group" "main" {
  vpc_id      = %q
  description = "changed"
  lifecycle { create_before_destroy = %s }
}`, s.VPC, createFirst), Resource{Address: "aws_security_group.main", Attributes: InAccount(s.Group, s.VPC)},
					Resource{Address: "aws_security_group.main", Attributes: InAccount(deposed, s.VPC), Deposed: "6fe29bf0"})
				s.leak(s.Subnet, s.Group)
				s.leak(s.Subnet, deposed)
				s.expect(s.command("apply -auto-approve "+format), 0, "Removed 2 blockers")
				s.expectGone(s.Group, deposed)
			})
		})
	}
}

func TestOtherRegionsAndAccounts(t *testing.T) {
	withEachTool(t, func(s *scene) {
		theirs := AddNetwork(s.World)
		attributes := InAccount(theirs.Group, theirs.VPC)
		attributes["owner_id"], attributes["timeouts"] = awssim.OtherAccount, map[string]any{"delete": "20s"}
		s.init("", append(s.Resources(), Resource{Address: "aws_security_group.theirs", Attributes: attributes})...)
		s.leak(s.Subnet, s.Group)
		untouched := s.leak(theirs.Subnet, theirs.Group)
		s.flags = []string{"--region", "eu-west-1"}
		s.expect(s.command(destroy), 1, "warning: ", "aws_security_group.theirs is in account "+awssim.OtherAccount, "Not deleted: aws_security_group.theirs")
		s.expectGone(s.VPC)
		s.expectThere(untouched)
	})
}

func TestWhatADeletedClusterLeaves(t *testing.T) {
	withEachTool(t, func(s *scene) {
		s.init("", s.Resources()...)
		s.Name(s.VPC, s.Subnet, s.Group)
		s.OptIn("KubernetesLoadBalancers")
		s.leak(s.Subnet, s.Group)
		balancer := s.Add(awssim.Spec{Kind: awssim.ALB, Cluster: "shop", Subnets: []string{s.Subnet}, Public: true})
		s.AddRule(awssim.Rule{Group: s.Group, Peer: balancer.Groups[0]})
		s.flags = []string{"--also-delete", "KubernetesLoadBalancers"}
		s.expect(s.command(destroy), 0, "DeleteLoadBalancer", "DeleteSecurityGroup")
		s.expectGone(s.VPC)
	})
}

func TestWithoutCredentialsTheDestroyGoesOn(t *testing.T) {
	withEachTool(t, func(s *scene) {
		s.init("", s.Resources()...)
		leaked, cmd := s.leak(s.Subnet, s.Group), s.command(destroy)
		cmd.Env = append(cmd.Env, "AWS_ACCESS_KEY_ID=")
		running, err := process.Start(cmd)
		s.check(err)
		running.Err.Await("no AWS credentials were found")
		if s.Remove(leaked); running.Exit() != 0 || strings.Count(running.Err.String(), "enisweep: ") != 1 {
			s.Errorf("%s\n%s", &running.Out, &running.Err)
		}
	})
}

func TestThePromptOnATerminal(t *testing.T) {
	t.Parallel()
	for answer, exit := range map[string]int{"yes": 0, "no": 1} {
		t.Run(answer, func(t *testing.T) {
			withEachTool(t, func(s *scene) {
				s.init("", s.Resources()...)
				leaked := s.leak(s.Subnet, s.Group)
				running, err := process.StartOnTerminal(s.command("destroy -refresh=false"))
				s.check(err)
				running.Out.Await("Enter a value:")
				time.Sleep(10 * time.Second) // enough to read the state and delete an orphan
				if s.TotalCalls() > 0 {
					s.Errorf("before the answer: %v", s.Calls())
				}
				s.check(running.Type(answer + "\n"))
				if got := running.Exit(); got != exit || s.Exists(leaked) != (answer == "no") {
					s.Errorf("exit code %d\n%s", got, &running.Out)
				}
			})
		})
	}
}

func TestSignals(t *testing.T) {
	t.Parallel()
	toGroup := func(signal syscall.Signal) func(*process.Running) error {
		return func(r *process.Running) error { return syscall.Kill(-r.Process.Pid, signal) }
	}
	for name, send := range map[string]func(*process.Running) error{
		"Ctrl-C":              func(r *process.Running) error { return r.Type(process.CtrlC) },
		"SIGINT to the group": toGroup(syscall.SIGINT),
		"SIGTERM to enisweep": func(r *process.Running) error { return r.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			withEachTool(t, func(s *scene) {
				s.init("", s.Resources()...)
				s.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{s.Subnet}, Groups: []string{s.Group}})
				start := process.Start
				if name == "Ctrl-C" {
					start = process.StartOnTerminal
				}
				running, err := start(s.command(destroy + " -no-color"))
				s.check(err)
				map[bool]*process.Output{true: &running.Out, false: &running.Err}[name == "Ctrl-C"].Await("is blocked by")
				s.check(send(running))
				exit, all := running.Exit(), running.Out.String()+running.Err.String()
				if exit != 1 || strings.Count(all, "Interrupt received") != 1 || strings.Contains(all, "Two interrupts") || !strings.Contains(all, "Not deleted: ") {
					s.Errorf("exit code %d\n%s", exit, all)
				}
				if state := s.must("state", "list"); !strings.Contains(state, "aws_subnet.main") || strings.Contains(state, "aws_internet_gateway") {
					s.Errorf("the state was not saved:\n%s", state)
				}
			})
		})
	}
}

func TestExplainingARealPlan(t *testing.T) {
	withEachTool(t, func(s *scene) {
		s.init("", s.Resources()...)
		database := s.Add(awssim.Spec{Kind: awssim.RDS, Subnets: []string{s.Subnet}, Groups: []string{s.Group}})
		s.must("plan", "-destroy", "-refresh=false", "-out=tfplan")
		s.check(os.WriteFile(filepath.Join(s.Dir, "plan.json"), []byte(s.must("show", "-json", "tfplan")), 0o600))
		for file, want := range map[string]string{"plan.json": database.ID, "tfplan": "binary format", "terraform.tfstate": "it is a state"} {
			cmd := s.Command(nil)
			cmd.Path, cmd.Args = enisweep, []string{enisweep, "explain", "--plan", file}
			if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), awssim.StateSecret) {
				s.Errorf("%s: %v\n%s", file, err, out)
			}
		}
	})
}

func TestTheProviderHasEveryTypeThatIsKnown(t *testing.T) {
	withEachTool(t, func(s *scene) {
		s.init("")
		var schemas tfjson.ProviderSchemas
		s.check(json.Unmarshal([]byte(s.must("providers", "schema", "-json")), &schemas))
		resources := schemas.Schemas["registry.terraform.io/hashicorp/aws"].ResourceSchemas
		for name, attribute := range tool.KnownTypes() {
			if resources[name] == nil || resources[name].Block.Attributes[attribute] == nil && name != "aws_vpc_security_group_vpc_association" {
				s.Errorf("there is no %s with the attribute %s", name, attribute)
			}
		}
	})
}
