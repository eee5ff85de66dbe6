//go:build unix

package pulumi

import (
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/test/process"
)

var enisweep string

func TestMain(m *testing.M) { process.Main(m, os.Getenv("PULUMI") != "", &enisweep) }

// resource is as in tools/pulumi/language.go.
type resource struct {
	Type, Name, DeletedWith, DeleteTimeout string
	Inputs                                 map[string]any
	DependsOn                              []string
	RetainOnDelete, NotInPreview           bool
}

func part(name, id string, dependsOn ...string) resource {
	kind, _, _ := strings.Cut(id, "-")
	types := map[string]string{"vpc": "aws:ec2/vpc:Vpc", "subnet": "aws:ec2/subnet:Subnet", "sg": "aws:ec2/securityGroup:SecurityGroup"}
	return resource{Type: types[kind], Name: name, DependsOn: dependsOn, Inputs: map[string]any{
		"existing": id, "ownerId": awssim.Account, "region": awssim.Region, "password": awssim.StateSecret,
	}}
}

type scene struct {
	*testing.T
	*awssim.World
	dir, temporary, endpoint string
	vpc, subnet, group       string
}

func newScene(t *testing.T) *scene {
	if os.Getenv("PULUMI") == "" {
		t.Skip(`needs Pulumi: run "make test-pulumi"`)
	}
	t.Parallel()
	w := awssim.New(awssim.Quick())
	server := httptest.NewServer(w)
	s := &scene{T: t, World: w, dir: t.TempDir(), temporary: t.TempDir(), endpoint: server.URL, vpc: w.AddVPC()}
	s.subnet, s.group = w.AddSubnet(s.vpc), w.AddGroup(awssim.Group{VPC: s.vpc})
	t.Cleanup(func() {
		if harm, problems := w.Harm(), w.Problems(); len(harm)+len(problems) > 0 {
			t.Errorf("harm: %v\nproblems: %v", harm, problems)
		}
		w.Close()
		server.Close()
	})
	s.check(os.WriteFile(filepath.Join(s.dir, "Pulumi.yaml"), []byte("name: shop\nruntime: list\n"), 0o600))
	s.must("stack init dev")
	return s
}

func (s *scene) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) command(wrapper []string, args string) *exec.Cmd {
	all := slices.Concat(wrapper, []string{os.Getenv("PULUMI")}, strings.Fields(args))
	cmd := exec.Command(all[0], all[1:]...)
	cmd.Dir, cmd.Env = s.dir, []string{
		"PATH=" + filepath.Dir(os.Getenv("PULUMI")) + ":" + os.Getenv("PATH"), "HOME=" + s.dir, "USER=test", "TERM=xterm", "TMPDIR=" + s.temporary,
		"PULUMI_BACKEND_URL=file://" + s.dir, "PULUMI_CONFIG_PASSPHRASE=", "PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		"AWS_ENDPOINT_URL=" + s.endpoint, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	}
	return cmd
}

func (s *scene) must(args string) {
	if out, err := s.command(nil, args).CombinedOutput(); err != nil {
		s.Fatalf("%v\n%s", err, out)
	}
}

func (s *scene) write(program ...resource) {
	encoded, err := json.Marshal(program)
	s.check(errors.Join(err, os.WriteFile(filepath.Join(s.dir, "program.json"), encoded, 0o600)))
}

func (s *scene) up(program ...resource) {
	s.write(program...)
	s.must("up --yes --skip-preview")
}

func (s *scene) network() []resource {
	return []resource{part("vpc", s.vpc), part("subnet", s.subnet, "vpc"), part("group", s.group, "vpc")}
}

func (s *scene) leak(subnet string, groups ...string) string {
	return s.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 1, Subnets: []string{subnet}, Groups: groups}).ENIs()[1]
}

func (s *scene) underRun(args string) *exec.Cmd {
	return s.command([]string{enisweep, "run", "--"}, args)
}

func (s *scene) expect(args string, succeeds bool, phrase string) {
	s.Helper()
	running, err := process.Start(s.underRun(args))
	s.check(err)
	exit, said := running.Exit(), running.Err.String()
	if (exit == 0) != succeeds || !strings.Contains(said, phrase) || strings.Contains(said, "enisweep: warning") || strings.Contains(said, awssim.StateSecret) {
		s.Errorf("exit code %d\n%s\n%s", exit, &running.Out, said)
	}
	if left, _ := filepath.Glob(filepath.Join(s.temporary, "enisweep*")); len(left) > 0 {
		s.Errorf("left on disk: %v", left)
	}
}

func TestDestroy(t *testing.T) {
	for _, args := range []string{"destroy --yes", "destroy -yf", "--non-interactive down -s dev --yes --json", "destroy --yes --run-program"} {
		t.Run(args, func(t *testing.T) {
			s := newScene(t)
			s.up(s.network()...)
			s.Name(s.vpc, s.subnet, s.group)
			s.leak(s.subnet, s.group)
			// Only the certain deletion of the VPC, which comes later, justifies revoking this.
			s.AddRule(awssim.Rule{Group: s.AddGroup(awssim.Group{VPC: s.vpc}), Peer: s.group})
			s.expect(args, true, "Removed 3 blockers")
		})
	}
}

func TestWhatPulumiLeavesInPlace(t *testing.T) {
	for _, args := range []string{"destroy --yes", "destroy --yes --skip-preview"} {
		t.Run(args, func(t *testing.T) {
			s := newScene(t)
			other := s.AddSubnet(s.vpc)
			vpc, retained, skipped := part("vpc", s.vpc), part("subnet", s.subnet, "vpc"), part("other", other, "vpc")
			vpc.RetainOnDelete, retained.RetainOnDelete, skipped.DeletedWith = true, true, "vpc"
			s.up(vpc, retained, skipped, part("group", s.group, "vpc"))
			untouched, leaked := []string{s.leak(s.subnet), s.leak(other)}, s.leak(s.subnet, s.group)
			if s.expect(args, true, "Removed 1 blocker: "+leaked); !s.Exists(untouched[0]) || !s.Exists(untouched[1]) {
				t.Error("an ENI is gone from a subnet that stays")
			}
		})
	}
}

func TestATarget(t *testing.T) {
	s := newScene(t)
	s.up(s.network()...)
	s.leak(s.subnet)
	s.expect("destroy -yf --target **::group", true, "Removed 1 blocker: "+s.leak(s.subnet, s.group))
}

func TestUp(t *testing.T) {
	s := newScene(t)
	dropped, successor := s.AddGroup(awssim.Group{VPC: s.vpc}), s.AddGroup(awssim.Group{VPC: s.vpc})
	s.up(append(s.network(), part("dropped", dropped, "vpc"))...)
	program := []resource{part("vpc", s.vpc), part("subnet", s.subnet, "vpc"), part("group", successor, "vpc")}
	program[1].NotInPreview = true
	s.write(program...)
	s.leak(s.subnet, s.group)
	s.leak(s.subnet, dropped)
	untouched := []string{s.leak(s.subnet), s.leak(s.subnet, successor)}
	if s.expect("up --yes", true, "Removed 2 blockers"); !s.Exists(untouched[0]) || !s.Exists(untouched[1]) {
		t.Error("an ENI is gone from what stays")
	}
}

func TestALiveOwnerIsNamed(t *testing.T) {
	s := newScene(t)
	group := part("group", s.group)
	group.DeleteTimeout = "20s"
	s.up(group)
	instance := s.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{s.subnet}, Groups: []string{s.group}})
	s.expect("destroy --yes", false, instance.ID+", which is not in Pulumi's state")
}

func TestThePromptOnATerminal(t *testing.T) {
	const up, enter = "\x1b[A", "\r"
	for answer, keys := range map[string]string{"yes": up + enter, "no": enter} {
		t.Run(answer, func(t *testing.T) {
			s := newScene(t)
			s.up(s.network()...)
			leaked := s.leak(s.subnet, s.group)
			running, err := process.StartOnTerminal(s.underRun("destroy"))
			s.check(err)
			running.Out.Await("Do you want to perform this destroy?")
			if time.Sleep(3 * time.Second); s.TotalCalls() > 0 {
				t.Errorf("before the answer: %v", s.Calls())
			}
			s.check(running.Type(keys))
			if exit := running.Exit(); (exit == 0) != (answer == "yes") || s.Exists(leaked) != (answer == "no") {
				t.Errorf("exit code %d\n%s", exit, &running.Out)
			}
		})
	}
}

// Pulumi reads the key itself, and lets the deletions that are under way go on.
func TestCtrlCEndsTheSweep(t *testing.T) {
	s := newScene(t)
	group := part("group", s.group)
	group.DeleteTimeout = "35s"
	s.up(group)
	s.Name(s.group)
	spare := s.AddENI(awssim.ENI{Subnet: s.subnet, Groups: []string{s.group}})
	running, err := process.StartOnTerminal(s.underRun("destroy --yes --skip-preview"))
	s.check(err)
	running.Out.Await("deleting (3s)")
	s.check(running.Type(process.CtrlC))
	if exit := running.Exit(); exit == 0 || !s.Exists(spare) || strings.Contains(running.Out.String(), "^C received; terminating") {
		t.Errorf("exit code %d\n%s", exit, &running.Out)
	}
}
