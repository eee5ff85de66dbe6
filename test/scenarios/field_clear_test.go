package scenarios

// Reported teardowns that the sweeper can finish.

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

var slowToRelease = life{Attached: 10 * minute, Then: awssim.StayAvailable}

// An update takes a function out of the VPC, and removes the group and its sweeper. The function lives on.
func TestUpdateLeavesVPC(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownGroup(build.Stack{"Function": build.Workload(awssim.Lambda, s.subnet, "Group").Lives(slowToRelease)})
		function := s.app.Owner("Function")

		s.update(build.Stack{"Function": build.Workload(awssim.Lambda).Lives(slowToRelease)})
		if s.settings.OldTemplateInCleanup {
			// The group is then still listed and still declared, just like one that stays.
			s.answered("SUCCESS")
			s.wroteNothing()
			return
		}
		s.turnsOut(s.presence(s.group), "deleted", "left behind")
		s.wrote(deleteENI, function.ENIs()...)
		equal(s, "the function", function.State(), awssim.Alive)
	})
}

// A new description replaces the group. Both the old and the new group have an orphan by the time of the cleanup.
func TestGroupReplaced(t *testing.T) {
	rescue(t, func(s *scene) {
		function := build.Stack{"Function": build.Workload(awssim.Lambda, s.subnet, "Group").Lives(slowToRelease)}
		s.ownGroup(function)
		old := s.app.Owner("Function").ENIs()

		replaced := build.Stack{"Group": build.Group(s.vpc).With("GroupDescription", "Better words")}
		s.must(s.app.StartUpdate(s.groupOnly().With(function).With(replaced).Spec("app")))
		time.Sleep(minute)
		untouched := s.leak(spec{Kind: awssim.FSx, Groups: []string{s.id("Group")}})

		equal(s, "the stack", s.app.Wait(), "UPDATE_COMPLETE")
		s.turnsOut(s.presence(s.group), "deleted", "left behind")
		s.wrote(deleteENI, old...)
		s.remain(untouched...)
	})
}

// broken fails to be created, late enough for all else to have been.
var broken = build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{CreateTakes: 2 * minute, FailCreate: true})

// The stack's creation fails after a function has been put in the VPC.
func TestCreateRollback(t *testing.T) {
	rescue(t, func(s *scene) {
		s.app, _ = s.Deploy(s.groupOnly().With(build.Stack{
			"Function": build.Workload(awssim.Lambda, s.subnet, "Group").Lives(slowToRelease),
			"Bucket":   broken,
		}).Spec("app"))

		s.turnsOut(s.app.Status(), "ROLLBACK_COMPLETE", "ROLLBACK_FAILED")
		s.wrote(deleteENI, s.app.Owner("Function").ENIs()...)
	})
}

// In express mode CloudFormation calls a resource deleted as soon as it has asked, so owners look alive at first.
func TestExpressMode(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownNetwork(build.Stack{
			"Function": build.Workload(awssim.Lambda, "Subnet", "Group").Lives(life{Unnoticed: minute, Attached: 5 * minute}),
			"Files":    lustre.Lives(life{Unnoticed: 4 * minute, Deleting: 6 * minute, Attached: minute}),
			"Database": build.Workload(awssim.RDS, "Subnet", "Group").Lives(life{Deleting: 22 * minute}),
		})
		s.outlastsRetries = "RDS"

		s.must(s.app.StartDelete(awssim.DeleteOptions{Express: true}))
		s.turnsOut(s.app.Wait(), "DELETE_COMPLETE", "DELETE_FAILED")
		s.never(detachENI)
		s.took(22*minute, 22*minute+10*second)
	})
}

// EKS tried once to delete its cluster group, found a leaked ENI in it, and gave up.
func TestClusterGroupStranded(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownNetwork(nil)
		cluster := s.add(spec{Kind: awssim.EKS, Name: "prod"})
		leaked := s.leak(spec{Kind: awssim.Instance, Cluster: "prod", CNI: 1, Groups: cluster.Groups})
		cluster.Delete()
		time.Sleep(hour)

		if s.settings.SelfReferenceBlocks {
			// The sweeper never revokes a group's own rule, so here it can only explain.
			s.fails(cluster.Groups[0], "DependencyViolation")
			return
		}
		s.deletes()
		s.wrote(deleteENI, leaked...)
		s.wrote(deleteGroup, cluster.Groups...)
		s.took(0, 30*second+s.settings.GroupLag) // for that long EC2 itself refuses
	})
}

// A launch template said not to delete the primary ENI. It has no description and no tag.
func TestNoDescription(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownGroup(build.Stack{"Server": build.Workload(awssim.Instance, s.subnet, "Group").As(spec{KeepPrimary: true})})
		eni := s.app.Owner("Server").ENIs()[0]

		s.deletes()
		s.wrote(deleteENI, eni)
		s.between("from the instance's end to the deletion", s.when(deleteENI, eni).Sub(s.reached("Server", "DELETE_COMPLETE")), 15*second, 40*second)
	})
}

// Glue deletes its ENIs with the job's role, which has gone.
func TestGlueOrphan(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownGroup(nil)
		leaked := s.leak(spec{Kind: awssim.Glue, Count: 3})

		s.deletes()
		s.wrote(deleteENI, leaked...)
		s.wroteAfter(deleteENI, leaked[0], 10*second, 30*second)
	})
}

// EMR made two of the stack's groups name each other, so neither can go first.
func TestEMRCircularRules(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownGroup(build.Stack{"Workers": build.Group(s.vpc), "Sweep": build.Sweeper("Group", "Workers")})
		primary, workers, office := s.group, s.id("Workers"), s.otherGroup("office")
		in := []string{s.AddRule(awssim.Rule{Group: primary, Peer: workers}), s.AddRule(awssim.Rule{Group: workers, Peer: primary})}
		out := s.AddRule(awssim.Rule{Group: workers, Peer: primary, Port: 8443, Egress: true})
		s.AddRule(awssim.Rule{Group: primary, CIDR: "10.0.0.0/8", Port: 22})
		s.AddRule(awssim.Rule{Group: primary, Peer: office, Port: 443})

		s.deletes()
		s.wrote(revokeIngress, in...)
		s.wrote(revokeEgress, out)
	})
}

// GuardDuty put an endpoint and a group in the VPC. It would make them again while an instance runs.
func TestGuardDuty(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownNetwork(build.Stack{"Server": build.Workload(awssim.Instance, "Subnet", "Group").Behaves(awssim.Behaviour{DeleteTakes: 5 * minute})})
		endpoint := s.AddGuardDuty(s.subnet)

		s.deletes()
		s.wrote(deleteVPCE, endpoint.ID)
		s.wrote(deleteGroup, endpoint.Groups...)
		s.between("from the instance's end to the endpoint's", s.when(deleteVPCE, endpoint.ID).Sub(s.reached("Server", "DELETE_COMPLETE")), 0, 40*second)
	})
}

// Two load balancers are gone. One's ENI is available. The other's keeps its public address for 18 minutes, and that blocks the gateway.
func TestLoadBalancerLingers(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownNetwork(build.Gateway("Vpc").With(build.Stack{"Sweep": sweepAll.After("Attachment")}))
		free := s.leak(spec{Kind: awssim.ALB})[0]
		public := s.ending(spec{Kind: awssim.ALB, Public: true}, life{Attached: 18 * minute, Then: awssim.StayAvailable}).ENIs()[0]
		s.outlastsRetries = public

		s.deletes()
		s.wrote(deleteENI, free, public)
		s.wroteAfter(deleteENI, free, 15*second, 20*second)
		s.between("from the last ENI to the gateway's detachment", s.reached("Attachment", "DELETE_COMPLETE").Sub(s.when(deleteENI, public)), 0, 15*second)
	})
}

func (s *scene) kubernetesLoadBalancers() (classic, alb *awssim.Owner) {
	classic = s.add(spec{Kind: awssim.ClassicLB, Cluster: "prod", Groups: ownGroups})
	return classic, s.add(spec{Kind: awssim.ALB, Cluster: "prod", Groups: ownGroups})
}

// The cluster was deleted before its controllers had removed their load balancers.
func TestKubernetesLoadBalancer(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownNetwork(nil)
		classic, alb := s.kubernetesLoadBalancers()

		s.fails(classic.Name, alb.Name, "prod", "--also-delete KubernetesLoadBalancers")
		s.wroteNothing()
		s.reads("kubernetes-balancer")
	})
}

func TestKubernetesLoadBalancerAlsoDeleted(t *testing.T) {
	rescue(t, func(s *scene) {
		s.OptIn("KubernetesLoadBalancers")
		s.ownNetwork(build.Stack{"Sweep": sweepAll.With("AlsoDelete", []any{"KubernetesLoadBalancers"})})
		classic, alb := s.kubernetesLoadBalancers()

		s.deletes()
		s.wrote("elasticloadbalancing:DeleteLoadBalancer", classic.ID, alb.ID)
		s.wrote(deleteGroup, classic.Groups[0], alb.Groups[0])
	})
}

// deletedDomain returns a SageMaker domain that has left its home file system behind, and that file system's id.
func (s *scene) deletedDomain() (domain *awssim.Owner, home string) {
	domain = s.ending(spec{Kind: awssim.SageMakerDomain}, life{})
	time.Sleep(minute)
	eni, _ := s.ENI(domain.Parts[0].ENIs()[0])
	return domain, fileSystemID.FindString(eni.Description)
}

var fileSystemID = regexp.MustCompile(`\bfs-[0-9a-f]+`)

// A deleted domain leaves a file system, its mount targets, and two groups that name each other.
func TestSageMakerMountTargets(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownNetwork(nil)
		domain, _ := s.deletedDomain()

		s.fails(domain.ID, domain.Parts[0].ID, "--also-delete SageMakerMountTargets")
		s.remain(domain.Parts[0].ID)
		s.remain(domain.Groups...)
		s.reads("sagemaker-home")
	})
}

func TestSageMakerMountTargetsAlsoDeleted(t *testing.T) {
	rescue(t, func(s *scene) {
		s.OptIn("SageMakerMountTargets")
		s.ownNetwork(build.Stack{"Sweep": sweepAll.With("AlsoDelete", "SageMakerMountTargets")})
		domain, home := s.deletedDomain()

		s.deletes()
		s.wrote("elasticfilesystem:DeleteMountTarget", domain.Parts[0].ID)
		s.wrote(deleteGroup, domain.Groups...)
		s.remain(home)
	})
}

// AgentCore keeps a deleted runtime's ENIs attached for 8 hours, and one request lasts only one.
func TestAgentCore(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownGroup(build.Stack{"Agent": build.Workload(awssim.AgentCore, s.subnet, "Group")})
		began := time.Now()

		s.fails("AgentCore", "8 hours", "try again after "+began.Add(8*hour).UTC().Format("2006-01-02 15:"))
		s.took(20*minute, 21*minute)
		s.wroteNothing()
		s.reads("agentcore")
	})
}

// chain returns n sweepers of Group that CloudFormation deletes one after another. Only the last may fail at its timeout.
func chain(n int) build.Stack {
	links, next := build.Stack{}, "Sweep"
	for i := 1; i < n; i++ {
		name := "Wait" + strconv.Itoa(i)
		links[name], next = sweepGroup.With("OnTimeout", "Continue").After(next), name
	}
	return links
}

func TestAgentCoreChain(t *testing.T) {
	rescue(t, func(s *scene) {
		links, held := 10, 8*hour
		if s.variant {
			links, held = 2, 62*minute // one change of sweeper shows as much, in far fewer calls
		}
		s.ownGroup(chain(links).With(build.Stack{"Agent": build.Workload(awssim.AgentCore, s.subnet, "Group").Lives(life{Attached: held})}))
		s.outlastsRetries = "AgentCore"
		began := time.Now()

		s.deletes()
		s.wroteNothing()
		s.between("the deletion took", time.Since(began), held, held+minute)
	})
}

// At first EC2 lists nothing. Later each page follows an empty one, and a managed node's ENI is listed only on request.
func TestStaleEmptyListing(t *testing.T) {
	rescue(t, func(s *scene) {
		s.ownGroup(nil)
		leaked := s.leak(spec{Kind: awssim.Instance, CNI: 5})
		s.ending(spec{Kind: awssim.Instance, Hidden: true}, life{Deleting: 3 * minute})
		s.Tune(func(set *awssim.Settings) { set.EmptyPages, set.PageSize = true, 2 })
		s.during(listENIs, awssim.EmptyListing, 2500*time.Millisecond)

		s.deletes()
		s.wrote(deleteENI, leaked...)
		s.took(3*minute-2*second, 3*minute+10*second)
	})
}
