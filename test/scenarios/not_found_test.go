package scenarios

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/report"
)

// "Not found" is not "gone", and a name does not say whose an ENI is.

// held keeps the sweeper waiting for a while.
func (s *scene) held(long time.Duration) { s.ending(spec{Kind: awssim.NAT}, life{Deleting: long}) }

func TestAnOwnerThatIsJustStartingKeepsItsENI(t *testing.T) {
	start := func(s *scene, l lookUp, after, lag time.Duration) {
		s.ownNetwork(build.Stack{"Sweep": sweepAll.With("GraceSeconds", 0)})
		owner := l.owner()
		owner.APILag, owner.AttachesAfter = lag, lag+5*second
		s.held(after + 3*minute)
		s.After(after, func() { s.add(owner) })
		s.failsUntouched()
	}
	runCases(t, map[string]func(*testing.T){
		"as the sweep begins": eachRow(askable, func(s *scene, l lookUp) { start(s, l, second/2, 12*second) }),
		"during the sweep":    eachRow(askable, func(s *scene, l lookUp) { start(s, l, minute, 110*second) }),
		"among many functions, whose listing is reused": oneStory(func(s *scene) {
			for range 700 {
				s.Add(spec{Kind: awssim.Lambda})
			}
			s.ownGroup(build.Stack{"Sweep": sweepGroup.With("GraceSeconds", 0)})
			s.add(spec{Kind: awssim.Lambda, Name: "young", APILag: 10 * second, AttachesAfter: minute})
			s.fails("young")
			s.wroteNothing()
		}),
		"and that is new to a listing of functions which is reused": oneStory(func(s *scene) {
			for range 700 {
				s.Add(spec{Kind: awssim.Lambda})
			}
			s.ownGroup(build.Stack{"Sweep": sweepGroup.With("GraceSeconds", 0)})
			s.ending(spec{Kind: awssim.Lambda, Groups: []string{s.group, s.otherGroup("other")}}, life{Attached: 10 * minute})
			s.After(20*second, func() { s.add(spec{Kind: awssim.Lambda, Name: "young"}) })
			s.fails("young")
			s.took(0, 40*second)
		}),
	})
}

func TestWhenAnOrphanIsDeleted(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"2 minutes after it has appeared": func(s *scene) {
			s.ownNetwork(nil)
			s.held(2 * minute)
			late := make(chan string, 1)
			s.After(minute, func() { late <- s.orphan() })
			s.deletes()
			s.wroteAfter(deleteENI, <-late, 3*minute-second, 3*minute+10*second)
		},
		"after 15 s if only the second listing has it": func(s *scene) {
			s.ownGroup(nil)
			s.Inject(listENIs, awssim.EmptyListing, 1)
			orphan := s.orphan()
			s.deletes()
			s.wroteAfter(deleteENI, orphan, 15*second, 22*second)
		},
		"after 15 s among many functions, too": func(s *scene) {
			for range 700 {
				s.Add(spec{Kind: awssim.Lambda})
			}
			s.ownGroup(nil)
			orphan := s.orphan()
			s.deletes()
			s.wroteAfter(deleteENI, orphan, 15*second, 25*second)
		},
		"after 15 s across hand-overs": func(s *scene) {
			s.functionTimeout(15 * second)
			s.ownGroup(nil)
			orphan := s.orphan()
			s.deletes()
			s.wroteAfter(deleteENI, orphan, 15*second, 25*second)
		},
		"at once if the stack has deleted the function that it names": func(s *scene) {
			stack := s.groupOnly().With(build.Stack{"Function": build.Workload(awssim.Lambda, s.subnet, "Group").Lives(leaks).After("Sweep")}).Spec("app")
			stack.NoLambdaWait = true
			s.deploy(stack)
			s.deletes()
			s.took(0, 5*second)
		},
	})
}

func TestALiveOwnerKeepsItsUnattachedENI(t *testing.T) {
	rows := map[string]spec{"an ECS task in a further cluster": {Kind: awssim.ECSTask, Cluster: "batch"}}
	for name, l := range askable {
		for _, phase := range l.kind.Phases() {
			rows[name+", "+string(phase)] = spec{Kind: l.kind, Phase: phase}
		}
	}
	forEach(t, rows, func(s *scene, owner spec) {
		s.Name(s.subnet)
		if owner.Spares = 1; owner.Kind == awssim.Instance {
			owner.Spares, owner.CNI, owner.AttachesAfter = 0, 1, hour
		}
		eni := lastENI(s.add(owner))
		equal(s, "the owner's state", s.blocker(s.call(object{"SubnetIds": s.subnet}, report.Planned), eni).Owner.State, "alive")
	})
}

func TestWhatMayBeSomebodysENI(t *testing.T) {
	// replaced attaches the ENI to an instance in another VPC, which is replaced during the deletion.
	replaced := func(s *scene, eni string) {
		instance := func() *awssim.Owner {
			return s.Add(spec{Kind: awssim.Instance, Subnets: []string{s.AddSubnet(s.AddVPC())}, Life: &life{}})
		}
		old := instance()
		s.Attach(eni, old)
		s.After(minute, old.Delete)
		s.After(4*minute, func() { s.Attach(eni, instance()) })
	}
	sweptOrWatched(t, map[string]func(*scene){
		"stays between two attachments": func(s *scene) {
			s.ownGroup(nil)
			eni := s.spare(awssim.ENI{})
			replaced(s, eni)
			s.failsUntouched(eni)
		},
		"keeps its groups between two attachments": func(s *scene) {
			s.ownGroup(nil)
			replaced(s, s.spare(awssim.ENI{Groups: []string{s.group, s.otherGroup("stays")}}))
			s.failsUntouched()
		},
		"stays between them across a hand-over, in a subnet that is being deleted": func(s *scene) {
			s.functionTimeout(90 * second)
			s.ownNetwork(nil)
			replaced(s, s.spare(awssim.ENI{}))
			s.failsUntouched()
		},
		"stays if it is described and its subnet stays": func(s *scene) {
			s.ownGroup(nil)
			eni := s.spare(awssim.ENI{Description: "licence server"})
			s.failsUntouched(eni)
			s.published("delete-network-interface --network-interface-id " + eni)
		},
		"stays if it is tagged and its subnet stays": func(s *scene) {
			s.ownGroup(nil)
			s.failsUntouched(s.spare(awssim.ENI{Tags: tags{"Name": "licence server"}}))
		},
		"goes if the stack's own instance had it": func(s *scene) {
			s.ownNetwork(build.Stack{"Server": build.Workload(awssim.Instance, "Subnet", "Group").As(spec{KeepPrimary: true})})
			s.deletes()
		},
	})
}

func TestAnENIThatChangesJustBeforeItsGroupsDoIsLeftAlone(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(nil)
		spare := s.spare(awssim.ENI{Groups: []string{s.group, s.otherGroup("stays")}})
		// Only the read just before the write asks for an ENI by its id.
		s.Hook(func(c awssim.Call) awssim.Fault {
			if c.Action == listENIs && c.Filter == "network-interface-id" {
				s.Tag(spare, awssim.KeepTag, "")
			}
			return awssim.NoFault
		})
		s.failsUntouched(spare)
	})
}

func TestAnENIThatIsAttachedAsItsGroupsAreChangedGetsThemBack(t *testing.T) {
	forEach(t, map[string]time.Duration{"at once": 0, "although listings lag": 2 * second}, func(s *scene, lag time.Duration) {
		s.Tune(func(set *awssim.Settings) { set.StaleReads = lag })
		s.ownGroup(nil)
		spare, stranger := s.spare(awssim.ENI{Groups: []string{s.group, s.otherGroup("stays")}}), s.add(spec{Kind: awssim.Instance, Groups: ownGroups})
		s.Hook(func(c awssim.Call) awssim.Fault {
			if c.Action == regroupENI {
				s.Attach(spare, stranger)
			}
			return awssim.NoFault
		})
		s.fails(stranger.ID)
		eni, _ := s.ENI(spare)
		equal(s, "its security groups", len(eni.Groups), 2)
		s.mentions("the warnings", s.logged("WARN"), spare, "put back")
	})
}

var reusableNames = map[string]awssim.Kind{
	"OpenSearch": awssim.OpenSearch, "Firehose": awssim.Firehose, "EKS": awssim.EKS, "Classic": awssim.ClassicLB, "RDS proxy": awssim.RDSProxy,
}

func TestASuccessorOfTheSameNameIsNotTheOwner(t *testing.T) {
	succeeded := func(s *scene, kind awssim.Kind, subnet string) {
		s.ownGroup(nil)
		leftover := s.leak(spec{Kind: kind, Name: "search"})
		successor := s.Add(spec{Kind: kind, Name: "search", Subnets: []string{subnet}, Groups: []string{s.otherGroup("new")}})
		s.deletes()
		s.wrote(deleteENI, leftover...)
		s.remain(successor.ENIs()...)
	}
	runCases(t, map[string]func(*testing.T){
		"in other subnets and groups": eachRow(reusableNames, func(s *scene, kind awssim.Kind) { succeeded(s, kind, s.AddSubnet(s.vpc)) }),
		"in other groups":             eachRow(reusableNames, func(s *scene, kind awssim.Kind) { succeeded(s, kind, s.subnet) }),
		"but one that is being moved may be": eachRow(map[string]awssim.Kind{"OpenSearch": awssim.OpenSearch, "EKS": awssim.EKS}, func(s *scene, kind awssim.Kind) {
			s.ownNetwork(nil)
			s.add(spec{Kind: kind, Name: "search", Spares: 1}).BeginMove([]string{s.AddSubnet(s.vpc)}, []string{s.otherGroup("new")}, 2*hour)
			s.fails("probably used by")
			s.omits("delete-domain", "delete-cluster")
			s.wroteNothing()
		}),
		"and a predecessor's attached ENI is never detached": oneStory(func(s *scene) {
			s.ownGroup(build.Stack{"Sweep": sweepGroup.With("TimeoutSeconds", 600)})
			s.ending(spec{Kind: awssim.Firehose, Name: "logs"}, life{Then: awssim.StayAttached})
			s.Add(spec{Kind: awssim.Firehose, Name: "logs", Subnets: []string{s.AddSubnet(s.vpc)}})
			s.failsUntouched()
		}),
	})
}

func TestANameThatTheStackHasDeletedMayBeAnothers(t *testing.T) {
	named := func(kind awssim.Kind, refs ...string) build.Resource {
		return build.Workload(kind, refs...).As(spec{Name: "orders"}).Lives(life{})
	}
	// deletedOrders leaves a stack that has deleted its resource of that name, and has failed on another blocker.
	deletedOrders := func(s *scene, kind awssim.Kind, ago time.Duration) {
		s.ownNetwork(build.Stack{"Orders": named(kind, "Subnet", "Group"), "Sweep": sweepAll.With("GraceSeconds", 0)})
		blocker := s.add(spec{Kind: awssim.Instance, Life: &life{}})
		s.fails(blocker.ID)
		blocker.Delete()
		time.Sleep(ago)
	}
	type row struct {
		kind awssim.Kind
		ago  time.Duration
	}
	runCases(t, map[string]func(*testing.T){
		"another stack's": eachRow(map[string]row{
			"a database, by its tags": {awssim.RDS, 24 * hour}, "the same, minutes later": {awssim.RDS, minute},
			"a stream, by CloudFormation's word": {awssim.Firehose, 24 * hour}, "a function, minutes later": {awssim.Lambda, minute},
		}, func(s *scene, r row) {
			deletedOrders(s, r.kind, r.ago)
			s.neighbour(build.Stack{"Restored": named(r.kind, s.subnet, s.group)})
			s.startRetry()
			equal(s, "the retry", s.app.Wait(), "DELETE_FAILED")
			s.mentions("the reason", s.answer().Reason, "belongs to stack neighbour")
			s.omits("left behind", "delete-db-instance", "delete-delivery-stream", "delete-function")
		}),
		"or one that is just starting": oneStory(func(s *scene) {
			deletedOrders(s, awssim.Firehose, 10*minute)
			s.add(spec{Kind: awssim.Firehose, Name: "orders", APILag: 10 * second, AttachesAfter: 14 * second})
			s.retry(awssim.DeleteOptions{Retain: []string{"Vpc", "Subnet", "Group"}}, "DELETE_COMPLETE")
			s.wroteNothing()
		}),
		"or no stack's": oneStory(func(s *scene) {
			deletedOrders(s, awssim.RDS, 24*hour)
			s.add(spec{Kind: awssim.RDS, Name: "orders"})
			s.startRetry()
			s.app.Wait()
			s.mentions("the reason", s.answer().Reason, "orders, which is not in this stack")
		}),
	})
}

func TestADoubtfulOwnerIsExplainedAsSuch(t *testing.T) {
	leakBesideLookalike := func(s *scene, kind awssim.Kind) {
		s.ownNetwork(nil)
		leaked := s.leak(spec{Kind: kind})[0]
		s.add(spec{Kind: kind})
		s.fails(leaked)
		if fix := s.blocker(s.report(), leaked).Fix.String(); strings.Contains(fix, " delete-") || strings.Contains(fix, " modify-") {
			s.t.Errorf("the fix is %s", fix)
		}
	}
	runCases(t, map[string]func(*testing.T){
		"a leaked ENI that is placed like a live owner's": eachRow(map[string]awssim.Kind{"DMS": awssim.DMS, "RDS": awssim.RDS}, leakBesideLookalike),
		"an ENI that two databases match": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			s.add(spec{Kind: awssim.RDS})
			s.fails(s.add(spec{Kind: awssim.RDS}).ID)
			s.omits("delete-db-instance")
		}),
		"a renamed proxy": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			s.add(spec{Kind: awssim.RDSProxy, Name: "old-name"}).Rename("new-name")
			s.fails("RDS proxy new-name")
			s.omits("gone", "AWS Support", "delete-db-proxy")
		}),
		"another account's": eachRow(map[string]awssim.Kind{"ECS": awssim.ECSTask, "Firehose": awssim.Firehose, "MSK": awssim.MSK}, func(s *scene, kind awssim.Kind) {
			s.ownNetwork(nil)
			s.add(spec{Kind: kind, OfOtherAccount: true, Spares: 1})
			s.fails("is in account " + awssim.OtherAccount + " and so cannot be looked up")
			s.took(0, 21*minute)
			s.wroteNothing()
		}),
		"another Region's": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			s.add(shaped(awssim.ENI{Description: "arn:aws:ecs:eu-west-1:" + awssim.Account + ":attachment/0a1b2c3d"}))
			s.fails("is in Region eu-west-1")
			s.wroteNothing()
		}),
		"a mapping whose ENI is described like a function's": oneStory(func(s *scene) {
			s.ownGroup(nil)
			mapping := s.add(spec{Kind: awssim.EventSourceMapping, Shape: &awssim.ENI{Type: "lambda", Description: "AWS Lambda VPC ENI-consumer", Attach: awssim.ELAAttach}})
			s.fails("delete-event-source-mapping --uuid " + mapping.ID)
		}),
		"a pipe": oneStory(func(s *scene) {
			s.ownGroup(nil)
			s.add(shaped(awssim.ENI{Type: "lambda", Description: "AWS Lambda VPC ENI-pipe", Attach: awssim.ELAAttach}))
			s.fails("owner unknown", "aws pipes list-pipes")
		}),
		"a self-managed cluster with no instance": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			s.add(spec{Kind: awssim.ClassicLB, Cluster: "dev.k8s.local"})
			s.fails("has no instance", "may be stopped")
			s.omits("which is gone")
		}),
		"a cluster whose namesake is in another VPC": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			elsewhere := []string{s.AddSubnet(s.AddVPC())}
			s.Add(spec{Kind: awssim.EKS, Name: "prod", Subnets: elsewhere})
			s.Add(spec{Kind: awssim.Instance, Cluster: "prod", Subnets: elsewhere})
			s.add(spec{Kind: awssim.ALB, Cluster: "prod"})
			s.fails("cluster prod, which is gone", "--also-delete KubernetesLoadBalancers")
		}),
	})
}

// EKS does not know a self-managed cluster, or knows another of that name.
func TestAClusterExistsWhileANodeIsLeft(t *testing.T) {
	forEach(t, map[string]bool{"alone": false, "with a namesake in EKS": true}, func(s *scene, namesake bool) {
		s.ownNetwork(nil)
		if namesake {
			s.Add(spec{Kind: awssim.EKS, Name: "prod", Subnets: []string{s.AddSubnet(s.AddVPC())}})
		}
		node := s.Add(spec{Kind: awssim.Instance, Cluster: "prod", Subnets: []string{s.subnet}, Life: &life{}})
		s.spare(awssim.ENI{Tags: awssim.Tags{"cluster.k8s.amazonaws.com/name": "prod"}})
		s.fails("still has node " + node.ID)
		s.wroteNothing()
	})
}

// The CNI plugin on a node goes on using its spare ENIs after EKS has deleted the cluster.
func TestADeletedClustersENIsStayWhileANodeIsLeft(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownNetwork(nil)
		node := s.Add(spec{Kind: awssim.Instance, Cluster: "prod", Subnets: []string{s.subnet}, Tags: tags{"karpenter.sh/nodepool": "default"}, Life: &life{}})
		s.spare(awssim.ENI{Tags: awssim.Tags{"cluster.k8s.amazonaws.com/name": "prod"}})
		s.fails("still has node " + node.ID)
		s.wroteNothing()
	})
}

func TestAPossibleSuccessorGetsNoCommandThatDeletes(t *testing.T) {
	lingering := func(s *scene, owner spec) { s.ending(owner, life{Attached: hour}); time.Sleep(second) }
	elsewhere := func(s *scene, kind awssim.Kind, groups ...string) {
		s.Add(spec{Kind: kind, Name: "logs", Subnets: []string{s.AddSubnet(s.vpc)}, Groups: groups})
	}
	forEach(t, map[string]func(*scene){
		"if the look-up fails": func(s *scene) {
			lingering(s, spec{Kind: awssim.Firehose, Name: "logs"})
			s.Inject("firehose:*", awssim.ServerError, -1)
		},
		"if the owner is another account's": func(s *scene) { s.add(spec{Kind: awssim.Firehose, Name: "logs", OfOtherAccount: true}) },
		"if it has only one of the ENI's groups": func(s *scene) {
			shared := s.otherGroup("shared")
			lingering(s, spec{Kind: awssim.Firehose, Name: "logs", Groups: []string{s.group, shared}})
			s.add(spec{Kind: awssim.Firehose, Name: "logs", Subnets: []string{s.subnet}, Groups: []string{shared}})
		},
		"if it is a cache cluster with other groups": func(s *scene) {
			lingering(s, spec{Kind: awssim.ElastiCache, Name: "logs"})
			elsewhere(s, awssim.ElastiCache, s.otherGroup("new"))
		},
		"if it is a cache cluster, and the ENI is not attached": func(s *scene) {
			s.leak(spec{Kind: awssim.ElastiCache, Name: "logs"})
			time.Sleep(second)
			elsewhere(s, awssim.ElastiCache, s.group)
		},
		"if it is a replication instance that is placed alike": func(s *scene) {
			lingering(s, spec{Kind: awssim.DMS})
			s.add(spec{Kind: awssim.DMS})
		},
	}, func(s *scene, story func(*scene)) {
		s.ownNetwork(build.Stack{"Function": build.Workload(awssim.Lambda, "Subnet", "Group")})
		story(s)
		plan := s.call(object{"SecurityGroupIds": s.group}, report.Planned)
		for _, b := range plan.Blockers {
			if b.Owner.Service != "lambda" && strings.Contains(b.Fix.String(), " delete-") {
				s.t.Errorf("the fix for %s is %s", b.ID, b.Fix)
			}
		}
		if len(plan.Blockers) < 2 {
			s.t.Errorf("the blockers are %v", plan.Blockers)
		}
	})
}

func TestAMappingOfAnotherAccountsClusterIsNoFault(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(nil)
		theirs := "arn:aws:kafka:" + awssim.Region + ":" + awssim.OtherAccount + ":cluster/orders/0a1b2c3d-2"
		s.Add(spec{Kind: awssim.EventSourceMapping, Service: theirs, Subnets: []string{s.AddSubnet(s.AddVPC())}})
		s.Inject("kafka:*", awssim.Deny, -1) // as MSK would, for a cluster that is not the caller's
		s.ending(spec{Kind: awssim.Lambda}, life{Attached: minute})
		s.deletes()
		equal(s, "a denial is in the log", strings.Contains(s.Log(), "is denied"), false)
	})
}

func TestAListingOfDMSThatIsNotFoundIsEmpty(t *testing.T) {
	scenario(t, func(s *scene) {
		s.Tune(func(set *awssim.Settings) { set.DMSNotFound = true })
		s.ownGroup(nil)
		leaked := s.leak(spec{Kind: awssim.DMS})
		s.deletes()
		s.wrote(deleteENI, leaked...)
	})
}

func TestAResourceWhoseTypeOnlyBeginsLikeAnOwnersProvesNothing(t *testing.T) {
	forEach(t, map[string]string{
		"AWS::Redshift::ClusterSubnetGroup": "RedshiftNetworkInterface", "AWS::WorkSpaces::WorkspacesPool": "Created By Amazon Workspaces for AWS Account ID 123456789012",
	}, func(s *scene, description string) {
		s.ownNetwork(build.Stack{"Lookalike": build.Of(path.Base(s.t.Name())).After("Subnet")})
		s.failsUntouched(s.leak(shaped(awssim.ENI{Description: description}))...)
	})
}
