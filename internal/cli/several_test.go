package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/handler"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// stuckAs returns a stack of that name that something has kept from being deleted.
func (s scene) stuckAs(name string, more build.Stack, block func(*awssim.Stack)) *awssim.Stack {
	app := s.MustDeploy(build.Network().With(more).Spec(name))
	block(app)
	app.Delete()
	return app
}

func (s scene) byOrphan(app *awssim.Stack) { s.Leak(in(app, node)) }

func (s scene) byServer(app *awssim.Stack) { s.Add(in(app, awssim.Spec{Kind: awssim.Instance})) }

func (s scene) statuses(want string, stacks ...*awssim.Stack) {
	s.Helper()
	for _, app := range stacks {
		if got := app.Status(); got != want {
			s.Errorf("%s is %s, want %s", app.Name, got, want)
		}
	}
}

// document runs a command with --json, and decodes what it prints on standard output.
func (s scene) document(command string, exit int) (d severalJSON) {
	s.Helper()
	var out bytes.Buffer
	got := Run(s.ctx, Options{Args: append(strings.Fields(command), "--json"), Stdin: strings.NewReader(""), Stdout: &out, Stderr: io.Discard, HTTPClient: &http.Client{Transport: s.transport}})
	if err := json.Unmarshal(out.Bytes(), &d); err != nil || got != exit {
		s.Fatalf("%s: exit code %d, want %d; %v\n%s", command, got, exit, err, &out)
	}
	return d
}

func TestAGlobMatchesOnlyStacksThatMayBeSwept(t *testing.T) {
	inScene(t, func(s scene) {
		first := s.stuckAs("pr-1", nil, s.byOrphan)
		nested := s.stuckAs("pr-2", build.Stack{"Child": build.Nested(build.Stack{"Inner": build.Group("Vpc")})}, func(app *awssim.Stack) {
			s.Leak(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{app.Physical("Subnet")}, Groups: []string{app.Physical("Child/Inner")}})
		})
		blocked, other := s.stuckAs("pr-3", nil, s.byServer), s.stuckAs("prod", nil, s.byOrphan)
		live := s.MustDeploy(build.Network().Spec("pr-4"))
		s.byOrphan(live)
		spec := build.Network().Spec("pr-5")
		spec.Tags = awssim.Tags{awssim.KeepTag: ""}
		kept := s.MustDeploy(spec)
		s.byOrphan(kept)
		kept.Delete()

		var names []string
		for _, one := range s.document("explain pr-* pr-1", exitBlocked).Stacks {
			names = append(names, one.Stack.Name)
		}
		if !slices.Equal(names, []string{"pr-1", "pr-2", "pr-3"}) || len(s.Writes()) > 0 {
			t.Errorf("explain is about %v, and wrote %v", names, s.Writes())
		}

		out := s.run("sweep pr-* --yes --retry-delete", exitBlocked, "Delete   pr-1, pr-2\n", "pr-1: done ec2:DeleteNetworkInterface", "Stack pr-2 is deleted")
		t.Log(out)
		s.statuses("DELETE_COMPLETE", first, nested)
		s.statuses("DELETE_FAILED", blocked, other, kept)
		s.statuses("CREATE_COMPLETE", live)
		if len(s.Writes()) != 4 {
			t.Errorf("want an ENI and a deletion for each of two stacks: %v", s.Writes())
		}
		s.run("sweep pr-[12] --yes --retry-delete", exitClear, "No stack in account", "matches pr-[12]")
	})
}

func TestOneStackThatCannotBeSweptDoesNotStopTheOthers(t *testing.T) {
	inScene(t, func(s scene) {
		app := s.stuckAs("app", nil, s.byOrphan)
		s.MustDeploy(build.Network().Spec("live"))
		s.run("sweep app live typo --dry-run", exitError, "live: stack live is CREATE_COMPLETE", "typo: there is no stack typo")
		s.statuses("DELETE_FAILED", app)

		d := s.document("sweep typo,app --yes --retry-delete", exitError)
		if len(d.Stacks) != 2 || d.Stacks[0].Stack.Name != "typo" || d.Stacks[0].Status != report.Skipped || d.Stacks[1].Stack.Status != stack.DeleteComplete {
			t.Errorf("%+v", d)
		}
	})
}

func TestSeveralStacksWaitSideBySide(t *testing.T) {
	inScene(t, func(s scene) {
		var functions []*awssim.Owner
		for i := range 10 {
			s.stuckAs(fmt.Sprint("pr-", i), nil, func(app *awssim.Stack) {
				functions = append(functions, s.Add(in(app, awssim.Spec{Kind: awssim.Lambda, Life: &awssim.Life{Attached: 20 * time.Minute, Then: awssim.StayAvailable}})))
			})
		}
		for _, f := range functions {
			f.Delete()
		}
		s.run("sweep pr-* --yes --retry-delete --timeout 22m", exitClear)
	})
}

func TestExplainSaysWhatHasNoSweeper(t *testing.T) {
	inScene(t, func(s scene) {
		s.Install(awssim.FunctionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
			return handler.New(handler.Options{AWS: s.AdminConfig(), Transport: s.World}).Invoke(ctx, payload)
		}))
		partly := s.MustDeploy(build.Network().With(build.Stack{
			"Kept":  build.Group("Vpc").Retained(),
			"Child": build.Nested(build.Stack{"Inner": build.Group("Vpc"), "Sweep": build.Sweeper("Group")}),
			"Sweep": build.Sweeper("Child/Inner"),
		}).Spec("partly"))
		s.run("explain partly", exitBlocked, fmt.Sprintf("No sweeper in the stack names Subnet (%s), Vpc (%s).", partly.Physical("Subnet"), partly.Physical("Vpc")))

		s.MustDeploy(build.Network().With(build.Stack{"Sweep": build.Sweeper("Vpc", "Subnet", "Group")}).Spec("wholly"))
		s.run("explain wholly", exitClear, "Each security group, subnet and VPC has a sweeper")
		if d := s.document("explain partly wholly", exitBlocked); len(d.Stacks[0].WithoutSweeper) != 2 || d.Stacks[1].WithoutSweeper != nil {
			t.Errorf("%+v", d)
		}
	})
}

func TestAGlobIsNobodysWordOnAnOperationThatIsUnderWay(t *testing.T) {
	inScene(t, func(s scene) {
		retried := s.stuckAs("pr-1", nil, s.byOrphan)
		idle := s.AddGroup(awssim.Group{VPC: retried.Physical("Vpc"), Name: "idle"})
		if err := retried.StartDelete(awssim.DeleteOptions{Retain: []string{"Vpc"}}); err != nil {
			t.Fatal(err)
		}
		slow := build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{DeleteTakes: 5 * time.Minute})
		broken := build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{FailCreate: true}).After("Slow")
		rollingBack, err := s.StartDeploy(build.Stack{"Slow": slow, "Broken": broken}.Spec("pr-2"))
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)

		s.run("sweep pr-* --yes --retry-delete", exitClear, "pr-2 is ROLLBACK_IN_PROGRESS")
		s.statuses("DELETE_COMPLETE", retried)
		if status := rollingBack.Wait(); status != "ROLLBACK_COMPLETE" || !s.Exists(idle) {
			t.Errorf("pr-2 is %s, and the writes were %v", status, s.Writes())
		}
	})
}
