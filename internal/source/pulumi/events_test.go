package pulumi

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/source/tool"
	is "github.com/enisweep/enisweep/internal/source/tool/tooltest"
)

// The events here are as Pulumi 3.277 writes them. test/pulumi has the real one.

const vpcID, subnetID, groupID, successorID = "vpc-0000000a", "subnet-0000000a", "sg-0000000a", "sg-0000000b"

type (
	values = map[string]any
	ids    = map[string]string
)

func managed(token, id string, dependsOn ...resource) resource {
	r := resource{URN: "urn:pulumi:dev::shop::" + token + "::" + id, Type: token, ID: id, Custom: true}
	for _, other := range dependsOn {
		r.Dependencies = append(r.Dependencies, other.URN)
	}
	return r
}

func (r resource) with(change func(*resource)) resource {
	change(&r)
	return r
}

var (
	vpc    = managed("aws:ec2/vpc:Vpc", vpcID)
	subnet = managed("aws:ec2/subnet:Subnet", subnetID, vpc)
	group  = managed("aws:ec2/securityGroup:SecurityGroup", groupID, vpc)
	role   = managed("aws:iam/role:Role", "role")
	policy = managed("aws:iam/rolePolicy:RolePolicy", "policy", role)
)

func encode(v any) string {
	encoded, _ := json.Marshal(v)
	return string(encoded) + "\n"
}

func state(resources ...resource) string {
	return encode(values{"version": 3, "deployment": values{"resources": resources}})
}

func steps(kind string, planning bool, op string, resources []resource) (log string) {
	for _, r := range resources {
		log += encode(values{kind: values{"planning": planning, "metadata": values{"op": op, "urn": r.URN, "type": r.Type, "old": r, "new": r}}})
	}
	return log
}

func previews(op string, resources ...resource) string {
	return steps("resourcePreEvent", true, op, resources)
}
func begins(op string, resources ...resource) string {
	return steps("resourcePreEvent", false, op, resources)
}
func ends(op string, resources ...resource) string {
	return steps("resOutputsEvent", false, op, resources)
}

func play(t testing.TB, command, state, log string) *tool.Operation {
	followed, err := Follow(strings.Fields("pulumi "+command), nil, &is.Programs{Document: state})
	if err != nil {
		t.Fatal(err)
	}
	is.Play(t.Context(), followed, log)
	return followed.Operation
}

func TestWhatPulumiDeletes(t *testing.T) {
	network := state(vpc, subnet, group)
	retained, skipped := subnet.with(func(r *resource) { r.RetainOnDelete = true }), subnet.with(func(r *resource) { r.DeletedWith = vpc.URN })
	protected, read := subnet.with(func(r *resource) { r.Protect = true }), subnet.with(func(r *resource) { r.External = true })
	successor := group.with(func(r *resource) { r.ID = successorID })
	for name, c := range map[string]struct {
		command, state, log string
		want                ids
	}{
		"a preview alone": {"destroy", network, previews("delete", group, subnet, vpc), ids{groupID: is.Undetermined, vpcID: is.Undetermined}},
		"a destroy": {"destroy", network, previews("delete", group, subnet, vpc) + begins("delete", group, subnet) + ends("delete", group),
			ids{groupID: is.Deleted, subnetID: is.Deleting, vpcID: is.Next}},
		"no preview":                  {"destroy -yf", network, begins("delete", group), ids{groupID: is.Deleting, vpcID: is.Next}},
		"no preview, and targets":     {"destroy -f --target x", network, begins("delete", group), ids{groupID: is.Deleting, vpcID: is.Undetermined}},
		"no preview of an update":     {"up -f", network, begins("delete", group), ids{groupID: is.Deleting, vpcID: is.Undetermined}},
		"retainOnDelete in the state": {"destroy -f", state(vpc, retained, group), begins("delete", group), ids{subnetID: is.Kept}},
		"retainOnDelete in the event": {"destroy -f", network, begins("delete", retained), ids{subnetID: is.Kept}},
		"deletedWith":                 {"destroy -f", state(vpc, skipped), begins("delete", skipped), ids{subnetID: is.Undetermined}},
		"protect":                     {"destroy -f", state(vpc, protected, group), begins("delete", group), ids{subnetID: is.Undetermined}},
		"what was only read":          {"destroy -f", state(vpc, read, group), begins("discard", read) + begins("delete", group), ids{subnetID: is.Unknown}},
		"the program keeps what the preview deleted": {"up", network, previews("delete", group, subnet) + begins("same", vpc, subnet) + begins("delete", group),
			ids{groupID: is.Deleting, subnetID: is.Kept, vpcID: is.Kept}},
		"the program is still running": {"up", network, previews("delete-replaced", group) + previews("delete", subnet) + begins("delete-replaced", group),
			ids{groupID: is.Deleting, subnetID: is.Undetermined}},
		"a replacement": {"up", network, previews("delete-replaced", group) + begins("create-replacement", successor) + ends("create-replacement", successor) +
			begins("delete-replaced", group), ids{groupID: is.Deleting, successorID: is.Kept}},
		"a round waits for all of the one before": {"destroy -f", state(vpc, role, group, policy), begins("delete", group), ids{vpcID: is.Later}},
		"Ctrl-C": {"destroy -f", network, begins("delete", group) + `{"stdoutEvent":{"message":"^C received; cancelling."}}`, ids{groupID: is.NoTarget}},
	} {
		t.Run(name, func(t *testing.T) { is.Expect(t, play(t, c.command, c.state, c.log), c.want) })
	}
}

func TestAnyFailureStopsPulumi(t *testing.T) {
	log := begins("delete", group, role) + steps("resOpFailedEvent", false, "delete", []resource{role})
	if td, err := is.Teardown(t.Context(), play(t, "destroy -f", state(role, group.with(func(r *resource) { r.Dependencies = nil })), log)); err != nil || td.Failure == nil {
		t.Errorf("the role's failure does not count: %v", err)
	}
}

func TestPulumiIsBusyWhileItDeletesWhatComesBeforeATarget(t *testing.T) {
	bucket := managed("aws:s3/bucket:Bucket", "logs", vpc)
	if td, err := is.Teardown(t.Context(), play(t, "destroy -f", state(vpc, group, bucket), begins("delete", bucket, group))); err != nil || !td.Busy {
		t.Errorf("it counts as idle: %v", err)
	}
}

func TestAComponentWhoseDeletionShowsNoEndIsNoWork(t *testing.T) {
	component := managed("eks:index:Cluster", "cluster", group).with(func(r *resource) { r.Custom = false })
	if td, err := is.Teardown(t.Context(), play(t, "destroy -f", state(vpc, group, component), begins("delete", component, group))); err != nil || td.Busy {
		t.Errorf("Pulumi counts as busy: %v", err)
	}
}

func TestWhatCannotBeFollowed(t *testing.T) {
	log := begins("delete", group)
	for cause, operation := range map[string]*tool.Operation{
		"it shows another stack":          play(t, "destroy", strings.ReplaceAll(state(group), "dev::", "prod::"), log),
		"the unknown version 5":           play(t, "destroy", strings.Replace(state(group), `"version":3`, `"version":5`, 1), log),
		"events are in an unknown format": play(t, "destroy", state(group), log+"<event/>"),
	} {
		if _, err := is.Teardown(t.Context(), operation); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestTheCommandLine(t *testing.T) {
	for command, want := range map[string]string{
		"destroy -s org/dev -yf":            "--stack=org/dev",
		"--cwd infra -Q down --color never": "--cwd=infra",
		"up --yes -m destroy":               "",
		"preview":                           "not followed",
		"stack rm destroy":                  "not followed",
		"destroy --help":                    "not followed",
		"destroy --remote":                  "a warning",
		"up --event-log events.json":        "a warning",
	} {
		programs, got := &is.Programs{Document: state()}, "not followed"
		switch followed, err := Follow(strings.Fields("pulumi "+command), nil, programs); {
		case err != nil:
			got = "a warning"
		case followed != nil:
			is.Play(t.Context(), followed, begins("delete", group))
			got = strings.Join(programs.Args[len([]string{"pulumi", "stack", "export", "--non-interactive"}):], " ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
