package cli

import (
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/report"
)

// inNetworkOf returns a stack whose security group is in another's VPC, and has failed to delete because of an orphan.
func (s scene) inNetworkOf(network *awssim.Stack, name string, more build.Stack) *awssim.Stack {
	app := s.MustDeploy(build.Stack{"Group": build.Group(network.Physical("Vpc"))}.With(more).Spec(name))
	s.Leak(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{network.Physical("Subnet")}, Groups: []string{app.Physical("Group")}})
	app.Delete()
	return app
}

func TestStacksAreDeletedInTheOrderOfTheirNetworks(t *testing.T) {
	inScene(t, func(s scene) {
		network := s.MustDeploy(build.Network().Spec("pr-10-a-network"))
		idle := s.AddGroup(awssim.Group{VPC: network.Physical("Vpc")})
		app := s.inNetworkOf(network, "pr-10-b-app", nil)
		network.Delete()
		s.run("sweep pr-10-* --yes --retry-delete", exitClear, "After    stack pr-10-b-app is deleted", "Delete   pr-10-b-app, pr-10-a-network\n", "DeleteSecurityGroup "+idle)
		s.statuses("DELETE_COMPLETE", app, network)
	})
}

func TestAStackIsNotSweptIfOneThatComesFirstFailsAgain(t *testing.T) {
	inScene(t, func(s scene) {
		network := s.MustDeploy(build.Network().Spec("network"))
		idle := s.AddGroup(awssim.Group{VPC: network.Physical("Vpc")})
		app := s.inNetworkOf(network, "app", build.Stack{"Bucket": build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{FailDeletes: 2})})
		network.Delete()
		s.run("sweep network app --yes --retry-delete", exitBlocked, "not swept, because stack app must be deleted first")
		if s.statuses("DELETE_FAILED", app, network); !s.Exists(idle) {
			t.Errorf("the writes were %v", s.Writes())
		}
	})
}

func TestAStackDoesNotWaitForOneThatTheJobLeaves(t *testing.T) {
	inScene(t, func(s scene) {
		network := s.MustDeploy(build.Network().Spec("network"))
		app := s.inNetworkOf(network, "app", nil)
		s.Leak(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{network.Physical("Subnet")}, Groups: []string{network.Physical("Group")}})
		network.Delete()
		out := s.run("sweep network app --yes", exitBlocked, "stack app has itself failed to delete")
		if s.omits(out, "After    stack", "must be deleted first"); len(s.Writes()) != 2 {
			t.Errorf("the writes were %v, and not the two orphans' deletions", s.Writes())
		}
		s.statuses("DELETE_FAILED", app, network)
	})
}

// exporting returns a stuck stack, and another that has since imported its export and is stuck too.
func (s scene) exporting() (exporter, importer *awssim.Stack) {
	exporter = s.stuckAs("pr-7-a", build.Stack{"Vpc": build.VPC().Exported("vpc")}, func(app *awssim.Stack) { s.AddGroup(awssim.Group{VPC: app.Physical("Vpc")}) })
	return exporter, s.stuckAs("pr-7-b", build.Stack{"Import": build.Importer("vpc")}, s.byOrphan)
}

func TestStacksAreDeletedInTheOrderOfTheirExports(t *testing.T) {
	inScene(t, func(s scene) {
		exporter, importer := s.exporting()
		s.run("explain pr-7-a", exitBlocked, "its exports are imported by stack pr-7-b")
		s.run("sweep pr-7-a --yes --retry-delete", exitBlocked, "its exports are imported by stack pr-7-b")
		s.wroteNothing()
		s.run("sweep pr-7-* --yes --retry-delete", exitClear, "Delete   pr-7-b, pr-7-a\n")
		s.statuses("DELETE_COMPLETE", exporter, importer)
	})
}

func TestAStackThatAGlobMatchesAndDoesNotSweepIsListed(t *testing.T) {
	inScene(t, func(s scene) {
		network := s.MustDeploy(build.Network().With(build.Stack{"Vpc": build.VPC().Exported("vpc")}).Spec("pr-7-network"))
		app := s.inNetworkOf(network, "pr-7-app", build.Stack{"Import": build.Importer("vpc")})
		network.Delete()
		live := s.MustDeploy(build.Network().Spec("pr-7-live"))

		if d := s.document("explain pr-7-*", exitBlocked); len(d.NotSwept) != 2 || d.NotSwept[1].Stack.Name != "pr-7-network" || !strings.Contains(d.NotSwept[1].Reason, "in use by pr-7-app") {
			t.Errorf("got %+v", d.NotSwept)
		}
		out := s.run("sweep pr-7-* --yes --retry-delete", exitBlocked, "pr-7-live: it is CREATE_COMPLETE", "pr-7-network: CloudFormation cancelled its deletion: Export vpc")
		s.statuses("CREATE_COMPLETE", network, live)
		s.follow(out[strings.Index(out, "Not swept"):])
		s.statuses("DELETE_COMPLETE", app, network)
		s.run("sweep pr-7-* --yes --retry-delete", exitClear, "Not swept  pr-7-live")
	})
}

func TestAKeptStackWhoseDeletionWasCancelledGetsNoCommand(t *testing.T) {
	for name, c := range map[string]struct {
		tags   awssim.Tags
		more   build.Stack
		denied bool
		exit   int
		want   string
	}{
		"the root stack": {tags: awssim.Tags{awssim.KeepTag: ""}, exit: exitClear, want: "Not swept  pr-7-network: it is tagged enisweep:keep"},
		"a nested stack": {
			more: build.Stack{"Child": build.Nested(build.Stack{"Role": build.Role()}).Tagged(awssim.KeepTag, "")},
			exit: exitClear, want: "Not swept  pr-7-network: its nested stack pr-7-network-Child",
		},
		"tags that cannot be read": {denied: true, exit: exitError, want: "cloudformation:DescribeStacks is denied"},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s scene) {
				spec := build.Network().With(build.Stack{"Vpc": build.VPC().Exported("vpc")}).With(c.more).Spec("pr-7-network")
				spec.Tags = c.tags
				network := s.MustDeploy(spec)
				s.MustDeploy(build.Stack{"Import": build.Importer("vpc")}.Spec("app"))
				network.Delete()
				if c.denied {
					s.Inject("cloudformation:DescribeStacks", awssim.Deny, -1)
				}

				if out := s.run("sweep pr-7-* --yes --retry-delete", c.exit, c.want); strings.Contains(out, "delete-stack") {
					t.Error(out)
				}
			})
		})
	}
}

func TestAGlobReadsNoHealthyStack(t *testing.T) {
	inScene(t, func(s scene) {
		s.MustDeploy(build.Network().Spec("pr-7-live"))
		s.run("sweep pr-7-* --yes", exitClear, "Not swept  pr-7-live")
		if calls := s.Calls(); calls["cloudformation:DescribeStacks"]+calls["cloudformation:ListStackResources"] > 0 {
			t.Errorf("the calls were %v", calls)
		}
	})
}

func TestEachResultComesAfterItsHeader(t *testing.T) {
	inScene(t, func(s scene) {
		servers := map[string]string{}
		for _, name := range []string{"pr-1", "pr-2"} {
			s.stuckAs(name, nil, func(app *awssim.Stack) {
				s.byOrphan(app)
				servers[name] = s.Add(in(app, awssim.Spec{Kind: awssim.Instance})).ID
			})
		}
		sections := strings.Split(s.run("sweep pr-* --yes", exitBlocked), "Stack    ")[1:]
		for _, section := range sections {
			if name := section[:len("pr-1")]; len(sections) != 4 || !strings.Contains(section, servers[name]) || strings.Count(section, "BLOCKED") != 1 {
				t.Errorf("under the header of %s: %s", name, section)
			}
		}
	})
}

func TestScanGivesTheReasonOfAFailureThatIsNotTheNetworks(t *testing.T) {
	inScene(t, func(s scene) {
		s.stuckAs("site", build.Stack{"Bucket": build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{FailDeletes: 1})}, func(*awssim.Stack) {})
		site := s.document("scan", exitBlocked).Stacks[0]
		if site.Status != report.Blocked || !strings.Contains(site.Message, "in its present state") || len(site.Failures) != 1 || site.Failures[0].Resource != "Bucket" {
			t.Errorf("got %+v", site)
		}
	})
}
