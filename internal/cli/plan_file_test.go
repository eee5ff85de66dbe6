package cli

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/report"
)

func (s scene) saved(content []byte) string {
	file := filepath.Join(s.TempDir(), "plan.json")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		s.Fatal(err)
	}
	return file
}

func TestAPlansBlockersAreExplained(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network().With(build.Gateway("Vpc")).With(build.Stack{
			"Db": build.Workload(awssim.RDS, "Subnet", "Group"), "Cluster": build.Workload(awssim.EKS, "Subnet", "Group"),
			"Nodes": build.Of("AWS::EKS::Nodegroup").With("ClusterName", build.Ref("Cluster")).With("Subnets", []any{build.Ref("Subnet")}),
		}))
		command := "explain --plan " + s.saved(d.Plan())
		s.run(command, exitClear, "nothing would be in the way", "aws_vpc.Vpc: clear", "that the plan's own deletions should remove")
		orphan := d.leak()
		s.run(command, exitSweepable, orphan, "enisweep run -- terraform apply")
		instance := s.Add(in(d.app, awssim.Spec{Kind: awssim.Instance}))
		s.run(command, exitBlocked, instance.ID, "is not in Terraform's state", "aws_security_group.Group")

		var document struct {
			Region, Status string
			Targets        []report.Target
			Blockers       []report.Blocker
		}
		out := s.run(command+" --json", exitBlocked)
		if err := json.Unmarshal([]byte(out), &document); err != nil || document.Region != awssim.Region || len(document.Targets) != 4 {
			t.Errorf("%v\n%s", err, out)
		}
		if d.expectNoWrite(); strings.Contains(out, awssim.StateSecret) {
			t.Error("a value was printed")
		}
	})
}

func TestAPlanAsPeopleSaveIt(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.Leak(in(d.app, node))
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(d.Plan())
		var indented bytes.Buffer
		_ = json.Indent(&indented, d.Plan(), "", "\t")
		want := s.run("explain --plan "+s.saved(d.Plan()), exitSweepable)
		for _, saved := range [][]byte{utf16, append([]byte("\ufeff"), d.Plan()...), bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n"))} {
			if got := s.run("explain --plan "+s.saved(saved), exitSweepable); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		}
		var out bytes.Buffer
		options := Options{Args: []string{"explain", "--plan", "-"}, Stdin: bytes.NewReader(d.Plan()), Stdout: &out, Stderr: &out}
		if options.HTTPClient = (&http.Client{Transport: s.World}); Run(s.ctx, options) != exitSweepable || out.String() != want {
			t.Errorf("from standard input:\n%s", &out)
		}
	})
}

func TestWhatIsNoPlanGetsAMessageThatSaysWhatToRun(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		plan := string(d.Plan())
		for content, cause := range map[string]string{
			"PK\x03\x04\x14\x00": "binary format",
			string(d.State()):    "it is a state",
			`{"version": 4, "lineage": "x", "resources": []}`:            "it is a state",
			`{"format_version": "1.0"}`:                                  "it is a state",
			`{"@level": "info", "type": "version"}` + "\n{}":             `the output of "plan -json"`,
			`{"meta": {}, "encrypted_data": "AAAA"}`:                     "it is encrypted",
			`{"Resources": {}}`:                                          "not a Terraform plan",
			"Terraform will perform the following actions:":              "it is not JSON",
			"[command]/usr/bin/terraform-bin show -json tfplan\n" + plan: "not as expected",
			"":                 "it is empty",
			plan[:len(plan)/2]: "cut short",
			strings.Replace(plan, `"managed"`, awssim.StateSecret, 1): "not as expected",
		} {
			if out := s.run("explain --plan "+s.saved([]byte(content)), exitError, cause, "show -json tfplan"); strings.Contains(out, "s3cr3t") {
				t.Errorf("a value was printed: %s", out)
			}
		}
		s.run("explain --plan "+s.saved([]byte(strings.Replace(plan, `"1.2"`, `"2.0"`, 1))), exitError, `unknown format "2.0"`)
		s.run("explain --plan missing.json", exitError, "missing.json")
		s.run("explain --plan plan.json app", exitUsage, "cannot be given together")
		s.run("explain --plan "+s.saved([]byte(`{"format_version": "1.2", "planned_values": {}}`)), exitClear, "deletes no security group")
		if s.TotalCalls() > 0 {
			t.Errorf("it called AWS: %v", s.Calls())
		}
	})
}

func TestAPlanOfSeveralRegionsAndAccounts(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		orphan := d.leak()
		moved := func(from, to string) string {
			arn := awssim.Region + ":" + awssim.Account + ":vpc/"
			plan := strings.ReplaceAll(string(d.Plan()), arn, strings.Replace(arn, from, to, 1))
			return "explain --plan " + s.saved([]byte(strings.ReplaceAll(plan, `"owner_id":"`+awssim.Account+`",`, "")))
		}
		s.run(moved(awssim.Region, "eu-west-1"), exitSweepable, "eu-west-1,us-east-1", orphan)
		s.run(moved(awssim.Account, awssim.OtherAccount), exitError, orphan, "aws_vpc.Vpc: not read, because it is in account "+awssim.OtherAccount)
		s.run("explain --plan "+s.saved(bytes.ReplaceAll(d.Plan(), []byte(awssim.Account), []byte(awssim.OtherAccount))), exitError, "--profile")
	})
}
