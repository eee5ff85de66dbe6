package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/policy"
	"github.com/enisweep/enisweep/test/rig"
)

// follow runs the commands of an output in order, and fails if one is refused.
func (s scene) follow(out string) {
	s.Helper()
	for _, line := range rig.Commands(out) {
		if args, own := strings.CutPrefix(line, "enisweep "); own {
			s.run(args+" --yes --timeout 9h", exitClear)
		} else if known, err := rig.RunAWS(s.World, line, func() string { return s.AddGroup(awssim.Group{VPC: s.AddVPC()}) }); !known || err != nil {
			s.Fatalf("%s: known %v, %v\n%s", line, known, err, out)
		}
		// delete-stack only begins the deletion. A person who is told to wait for its end does so.
		if strings.Contains(line, " delete-stack ") && strings.Contains(out, "Once that nested stack is deleted") {
			time.Sleep(time.Hour)
		}
	}
}

// stuckOnGroup returns a failed stack that has only a security group, which what block makes has kept from being deleted.
func (s scene) stuckOnGroup(block func(in awssim.Spec)) *awssim.Stack {
	vpc := s.AddVPC()
	app := s.MustDeploy(build.Stack{"Group": build.Group(vpc)}.Spec("app"))
	block(awssim.Spec{Subnets: []string{s.AddSubnet(vpc), s.AddSubnet(vpc)}, Groups: []string{app.Physical("Group")}, Life: &awssim.Life{Attached: time.Minute}})
	app.Delete()
	return app
}

func TestEveryFunctionAndVersionHasItsCommand(t *testing.T) {
	inScene(t, func(s scene) {
		var functions, versions []*awssim.Owner
		app := s.stuckOnGroup(func(in awssim.Spec) {
			for i := range 3 {
				in.Kind, in.Name = awssim.Lambda, fmt.Sprint("orders-", i)
				functions = append(functions, s.Add(in))
				for range 12 {
					versions = append(versions, functions[i].Publish())
				}
			}
			functions[0].Move(nil, nil)
			functions[0].Alias("live", versions[11], nil)
			functions[0].Alias("canary", functions[0].Publish(), versions[3])
			functions[1].Alias("live", versions[12], versions[13])
		})
		s.run("explain app --json", exitBlocked, "orders-2 ($LATEST, versions 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)")
		out := s.run("explain app", exitBlocked, "update-alias --function-name orders-0 --name canary --routing-config 'AdditionalVersionWeights={}' --region")
		s.omits(out, "likewise")
		s.follow(out)
		s.expect(app, "DELETE_COMPLETE", 1)
		for _, f := range functions {
			if f.State() != awssim.Alive {
				t.Errorf("%v was deleted, although it could be moved", f)
			}
		}
	})
}

func TestEachUserOfAnENIGetsTheFixForWhoseItIs(t *testing.T) {
	inScene(t, func(s scene) {
		s.stuckOnGroup(func(in awssim.Spec) {
			in.Kind, in.Name = awssim.Lambda, "by-hand"
			s.Add(in)
			s.MustDeploy(build.Stack{"Function": build.Workload(awssim.Lambda, slices.Concat(in.Subnets, in.Groups)...).With("FunctionName", "theirs")}.Spec("other"))
		})
		s.omits(s.run("explain app", exitBlocked, "--function-name by-hand", "for theirs, update stack other"), "--function-name theirs")
	})
}

func TestAFixHasTheStepsThatMustComeFirst(t *testing.T) {
	for name, c := range map[string]struct {
		owner awssim.Spec
		step  string
	}{
		"a broker's reboot":           {awssim.Spec{Kind: awssim.MQ}, "aws mq reboot-broker"},
		"a Resolver endpoint's rules": {awssim.Spec{Kind: awssim.Resolver, UsedBy: []string{"rslvr-rr-0a", "rslvr-rr-0b"}}, "disassociate-resolver-rule --resolver-rule-id rslvr-rr-0b"},
		"a notebook's stop":           {awssim.Spec{Kind: awssim.Notebook}, "aws sagemaker wait notebook-instance-stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s scene) {
				app := s.stuckOnGroup(func(in awssim.Spec) {
					c.owner.Subnets, c.owner.Groups = in.Subnets, in.Groups
					s.Add(c.owner)
				})
				s.follow(s.run("explain app", exitBlocked, c.step))
				s.expect(app, "DELETE_COMPLETE", 1)
			})
		})
	}
}

func TestAllAndJSONLeaveNothingOut(t *testing.T) {
	inScene(t, func(s scene) {
		var names, commands []string
		app := s.MustDeploy(build.Network().Spec("app"))
		for i := range 400 {
			names = append(names, s.Add(in(app, awssim.Spec{Kind: awssim.Lambda, Name: fmt.Sprintf("function-%03d", i)})).Name)
			commands = append(commands, "--function-name "+names[i])
		}
		for range 12 {
			commands = append(commands, "--network-interface-id "+s.AddENI(awssim.ENI{Subnet: app.Physical("Subnet"), Description: "datasync client"}))
		}
		app.Delete()
		s.omits(s.run("explain app", exitBlocked, "and 390 more", "enisweep explain --all gives the rest of this fix"), commands[399])
		for _, flag := range []string{"--all", "--json"} {
			s.omits(s.run("explain app "+flag, exitBlocked, append(commands, strings.Join(names, ", "))...), " more", "the rest")
		}
	})
}

func TestConfirmingAPlanCoversWhatItWaitsFor(t *testing.T) {
	for name, resources := range map[string]func(scene) *awssim.Stack{
		"an ENI that its service then leaves": func(s scene) *awssim.Stack {
			var job *awssim.Owner
			app := s.stuckAs("app", nil, func(app *awssim.Stack) {
				job = s.Add(in(app, awssim.Spec{Kind: awssim.Glue, Life: &awssim.Life{Attached: 3 * time.Minute, Then: awssim.StayAvailable}}))
			})
			job.Delete()
			return app
		},
		"a security group that the stack's workload uses": func(s scene) *awssim.Stack {
			app := s.MustDeploy(build.Network().With(build.Stack{
				"Server": build.Workload(awssim.Instance, "Subnet"), "Flaky": build.Of("AWS::S3::Bucket").After("Server").Behaves(awssim.Behaviour{FailDeletes: 1}),
			}).Spec("app"))
			s.OwnersOf(app.ENIs()[0])[0].Move([]string{app.Physical("Subnet")}, []string{s.AddGroup(awssim.Group{VPC: app.Physical("Vpc")})})
			app.Delete()
			return app
		},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s scene) {
				app := resources(s)
				s.run(rescueApp, exitClear, "What the plan waits for is removed too", "Stack app is deleted")
				s.expect(app, "DELETE_COMPLETE", 1)
			})
		})
	}
}

func TestLiveOwnersThatNoENINames(t *testing.T) {
	for name, c := range map[string]struct {
		owner awssim.Spec // a Service that is a logical id stands for that resource
		fix   string
	}{
		"App Runner":              {awssim.Spec{Kind: awssim.AppRunner, UsedBy: []string{"web", "api"}}, "App Runner services web, api, then delete the connector"},
		"a scraper":               {awssim.Spec{Kind: awssim.Scraper}, "aws amp delete-scraper --scraper-id s-"},
		"MSK Connect":             {awssim.Spec{Kind: awssim.MSKConnect}, "aws kafkaconnect delete-connector --connector-arn arn:"},
		"an AgentCore runtime":    {awssim.Spec{Kind: awssim.AgentCore}, "delete-agent-runtime --agent-runtime-id"},
		"an AgentCore browser":    {awssim.Spec{Kind: awssim.AgentCore, Service: "browser"}, "delete-browser --browser-id"},
		"a code interpreter":      {awssim.Spec{Kind: awssim.AgentCore, Service: "code-interpreter"}, "its ENIs then stay for up to 8 hours"},
		"a VPC origin":            {awssim.Spec{Kind: awssim.VPCOrigin, Service: "Balancer"}, "aws cloudfront delete-vpc-origin --id vo_"},
		"an accelerator":          {awssim.Spec{Kind: awssim.Accelerator, Service: "Balancer"}, "aws globalaccelerator remove-endpoints"},
		"its deleted endpoint":    {awssim.Spec{Kind: awssim.Accelerator}, "no longer exists, so take it out of its endpoint group"},
		"a custom routing subnet": {awssim.Spec{Kind: awssim.Accelerator, Service: "Subnet"}, "remove-custom-routing-endpoints"},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s scene) {
				app := s.MustDeploy(build.Network().With(build.Stack{
					"Balancer": build.Workload(awssim.ALB, "Subnet", "Group"), "Flaky": build.Of("AWS::S3::Bucket").After("Balancer").Behaves(awssim.Behaviour{FailDeletes: 1}),
				}).Spec("app"))
				spec := in(app, c.owner)
				if spec.Service == "Balancer" || spec.Service == "Subnet" {
					spec.Service = app.Physical(spec.Service)
				}
				spec.Life = &awssim.Life{Attached: time.Minute}
				owner, subnet := s.Add(spec), s.AddSubnet(s.AddVPC())
				server := s.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{subnet}})
				elsewhere := s.Add(awssim.Spec{Kind: spec.Kind, Subnets: []string{subnet}, Service: server.ID})
				app.Delete()

				began := time.Now()
				out := s.run("explain app", exitBlocked, "BLOCKED "+owner.ENIs()[0], "(alive)", owner.ID, c.fix)
				if s.omits(out, "WAIT", elsewhere.ID, awssim.FunctionSecret); time.Since(began) > 5*time.Second {
					t.Errorf("it took %v", time.Since(began))
				}
				owner.DropUsers()
				s.follow(out)
				s.expect(app, "DELETE_COMPLETE", 1)
			})
		})
	}
}

func TestAnENIWhoseOwnerCannotBeToldIsNotExplainedAsAWait(t *testing.T) {
	inScene(t, func(s scene) {
		app := s.stuckAs("app", nil, func(app *awssim.Stack) {
			s.Add(in(app, awssim.Spec{Kind: awssim.Generic, Shape: &awssim.ENI{Description: "RedshiftNetworkInterface", Attach: awssim.ENIAttach}, Life: &awssim.Life{Attached: 5 * time.Minute}}))
		})
		s.run("explain app", exitBlocked, "BLOCKED", "aws redshift describe-clusters")
		// Whoever then deletes the owner gets a sweep that waits for the release.
		s.OwnersOf(s.Blockers(app.Physical("Group"))[0])[0].Delete()
		s.run(rescueApp, exitClear, "WAIT", "Stack app is deleted")
	})
}

func TestCloudTrailGivesAHintAndNoEvidence(t *testing.T) {
	const creator = "arn:aws:sts::123456789012:assumed-role/deploy/alice"
	inScene(t, func(s scene) {
		app := s.stuckAs("app", nil, func(app *awssim.Stack) {
			s.AddENI(awssim.ENI{Subnet: app.Physical("Subnet"), CreatedBy: creator + "\x1b[2J", CreatedThrough: "datazone.amazonaws.com", ElasticIP: true})
			s.AddENI(awssim.ENI{Subnet: app.Physical("Subnet")})
			s.byOrphan(app)
		})
		out := s.run("explain app", exitBlocked, "CloudTrail shows that datazone.amazonaws.com, as "+creator, "created it on 2000-01-01 at 00:00 UTC", "does not show who created it")
		if s.omits(out, "\x1b"); s.Calls()["cloudtrail:LookupEvents"] != 2 {
			t.Errorf("want a call for each ENI that nothing identifies: %v", s.Calls())
		}
		s.Remove(s.Blockers(app.Physical("Subnet"))[0])
		s.Inject("cloudtrail:*", awssim.Deny, -1)
		s.run(rescueApp, exitClear, "cloudtrail:LookupEvents is denied", "Stack app is deleted")
	})
	if slices.Contains(policy.Document(rig.Scope()).Actions(), "cloudtrail:LookupEvents") {
		t.Error("the function may ask CloudTrail")
	}
}

func TestCloudTrailIsAskedAboutOnlySoManyENIs(t *testing.T) {
	inScene(t, func(s scene) {
		subnet := s.AddSubnet(s.AddVPC())
		for range 500 {
			s.AddENI(awssim.ENI{Subnet: subnet})
		}
		if s.run("explain --json "+subnet, exitSweepable); s.Calls()["cloudtrail:LookupEvents"] != 20 {
			t.Errorf("the calls were %v", s.Calls())
		}
	})
}

func TestConfirmingAPlanDoesNotCoverWhatItShowsAsBlocked(t *testing.T) {
	inScene(t, func(s scene) {
		var spare string
		s.stuckAs("app", nil, func(app *awssim.Stack) {
			s.byOrphan(app)
			spare = s.AddENI(awssim.ENI{Subnet: app.Physical("Subnet"), Tags: awssim.Tags{awssim.KeepTag: "true"}})
		})
		s.Hook(func(c awssim.Call) awssim.Fault {
			if len(c.IDs) > 0 { // the sweep has begun
				_, _ = s.World.Run("ec2 delete-tags", map[string][]string{"resources": {spare}})
			}
			return awssim.NoFault
		})
		if s.run("sweep app --yes", exitBlocked, "BLOCKED "+spare, "not in the plan"); !s.Exists(spare) {
			t.Error("an ENI that the plan showed as blocked is gone")
		}
	})
}
