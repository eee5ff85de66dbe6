package scenarios

import (
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

// staysUntouched deletes a stack whose group is not being deleted, although it holds an orphan.
func (s *scene) staysUntouched() {
	s.t.Helper()
	orphan := s.orphan()
	s.deletes()
	s.depth(s.group, "none")
	s.took(0, 2*second)
	s.wroteNothing()
	s.remain(orphan)
}

// sweptInFull deletes a stack whose group holds a spare, which only full depth removes.
func (s *scene) sweptInFull() {
	s.t.Helper()
	spare := s.spare(awssim.ENI{})
	s.deletes()
	s.depth(s.group, "full")
	s.wrote(deleteENI, spare)
}

func TestRetainedTargets(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"by its DeletionPolicy": func(s *scene) {
			s.ownGroup(build.Stack{"Group": build.Group(s.vpc).Retained()})
			s.staysUntouched()
		},
		"with its nested stack": func(s *scene) {
			s.deploy(build.Stack{
				"Child": build.Nested(build.Stack{"Group": build.Group(s.vpc)}).Retained(),
				"Sweep": build.Sweeper("Child/Group"),
			}.Spec("app"))
			s.group = s.id("Child/Group")
			s.staysUntouched()
		},
		"with a stack two levels up": func(s *scene) {
			s.deploy(build.Stack{
				"Child": build.Nested(build.Stack{"Inner": build.Nested(build.Stack{"Group": build.Group(s.vpc)})}).Retained(),
				"Sweep": build.Sweeper("Child/Inner/Group"),
			}.Spec("app"))
			s.group = s.id("Child/Inner/Group")
			s.staysUntouched()
		},
		"a group inside a VPC to be deleted": func(s *scene) {
			s.ownNetwork(build.Stack{"Group": build.Group("Vpc").Retained()})
			s.fails(s.group, "retains")
			s.depth(s.group, "none")
			s.wroteNothing()
			s.reads("retained-group")
		},
		"a subnet inside a VPC to be deleted": func(s *scene) {
			s.ownNetwork(build.Stack{"Subnet": build.Subnet("Vpc").Retained()})
			s.spare(awssim.ENI{Groups: []string{s.DefaultGroup(s.vpc)}})
			s.fails(s.subnet, "retains")
			s.wroteNothing()
		},
		"by DeleteStack, on a retry": func(s *scene) {
			s.ownGroup(nil)
			server := s.add(spec{Kind: awssim.Instance})
			s.fails(server.ID)
			time.Sleep(10 * minute)
			s.must(s.app.StartDelete(awssim.DeleteOptions{Retain: []string{"Sweep"}}))
			equal(s, "the stack", s.app.Wait(), "DELETE_FAILED")
			equal(s, "Delete requests", len(s.Requests("Delete")), 1)
			s.wroteNothing()
		},
	})
}

// The stack is the root stack and all that is nested in it.
func TestDepthAcrossNestedStacks(t *testing.T) {
	group := func(s *scene) build.Stack { return build.Stack{"Group": build.Group(s.vpc)} }
	scenarios(t, map[string]func(*scene){
		"the target is nested": func(s *scene) {
			s.deploy(build.Stack{"Child": build.Nested(group(s)), "Sweep": build.Sweeper("Child/Group")}.Spec("app"))
			s.group = s.id("Child/Group")
			s.sweptInFull()
		},
		"the sweeper is nested": func(s *scene) {
			s.deploy(group(s).With(build.Stack{"Child": build.Nested(build.Stack{"Sweep": sweepGroup})}).Spec("app"))
			s.group = s.id("Group")
			s.sweptInFull()
		},
		"they are siblings": func(s *scene) {
			s.deploy(build.Stack{"Net": build.Nested(group(s)), "Tools": build.Nested(build.Stack{"Sweep": build.Sweeper("Net/Group")})}.Spec("app"))
			s.group = s.id("Net/Group")
			s.sweptInFull()
		},
		"only the sweeper's nested stack is removed": func(s *scene) {
			s.deploy(group(s).With(build.Stack{"Child": build.Nested(build.Stack{"Sweep": sweepGroup})}).Spec("app"))
			s.group = s.id("Group")
			s.temptations()
			s.update(group(s))
			s.depth(s.group, "none")
			s.wroteNothing()
		},
		"a nested stack is removed with its group": func(s *scene) {
			s.deploy(build.Stack{"Bucket": build.Of("AWS::S3::Bucket"), "Child": build.Nested(s.groupOnly())}.Spec("app"))
			s.group = s.id("Child/Group")
			orphan := s.orphan()
			s.update(build.Stack{"Bucket": build.Of("AWS::S3::Bucket")})
			s.wrote(deleteENI, orphan)
			s.gone(s.group)
		},
	})
}

// In an update's cleanup the old DeletionPolicy cannot be read, so the group may well stay.
func TestOrphansDepth(t *testing.T) {
	remove := func(s *scene) {
		s.update(build.Stack{"Bucket": build.Of("AWS::S3::Bucket")})
		s.answered("SUCCESS")
	}
	scenarios(t, map[string]func(*scene){
		"takes orphans, and reports and leaves the rest": func(s *scene) {
			s.ownGroup(nil)
			orphan, spare, glue := s.provenOrphan(), s.spare(awssim.ENI{}), s.leak(spec{Kind: awssim.Glue})[0]
			live := s.add(spec{Kind: awssim.RDS}).ENIs()[0]
			remove(s)
			s.depth(s.group, "orphans")
			s.took(0, 10*second)
			s.wrote(deleteENI, orphan)
			for _, id := range []string{spare, glue, live} {
				equal(s, "the verdict", s.blocker(s.report(), id).Verdict, "leave")
			}
		},
		"waits for an owner that is being deleted": func(s *scene) {
			s.ownGroup(nil)
			files := s.ending(spec{Kind: awssim.FSx}, life{Deleting: 19 * minute, Then: awssim.StayAvailable})
			remove(s)
			s.wrote(deleteENI, files.ENIs()...)
			s.gone(s.group)
		},
		"waits for one that is not the stack's for 20 minutes at most": func(s *scene) {
			s.ownGroup(nil)
			s.ending(spec{Kind: awssim.FSx}, life{Deleting: 45 * minute, Then: awssim.StayAvailable})
			remove(s)
			s.took(20*minute, 20*minute+30*second)
		},
		"does not wait for an unknown owner": func(s *scene) {
			s.ownGroup(nil)
			s.add(spec{Kind: awssim.Generic})
			remove(s)
			s.took(0, 10*second)
		},
		"succeeds even at its timeout": func(s *scene) {
			s.ownGroup(build.Stack{"Sweep": sweepGroup.With("TimeoutSeconds", 120)})
			s.ending(spec{Kind: awssim.Lambda}, life{Attached: hour})
			remove(s)
			s.took(2*minute, 2*minute+2*second)
		},
		"does a retained group no harm": func(s *scene) {
			s.expectsTidying = true
			s.ownGroup(build.Stack{"Group": build.Group(s.vpc).Retained()})
			spare := s.spare(awssim.ENI{})
			rule := s.AddRule(awssim.Rule{Group: s.otherGroup("database"), Peer: s.group})
			s.orphan()
			remove(s)
			s.remain(s.group, spare, rule)
		},
		"clears what an update's rollback drops": func(s *scene) {
			before := build.Stack{"Queue": build.Of("AWS::SQS::Queue")}
			s.deploy(before.Spec("app"))
			s.must(s.app.StartUpdate(before.With(s.groupOnly()).With(build.Stack{"Bucket": broken}).Spec("app")))
			time.Sleep(minute)
			s.group = s.id("Group")
			orphan := s.orphan()
			equal(s, "the stack", s.app.Wait(), "UPDATE_ROLLBACK_COMPLETE")
			s.wrote(deleteENI, orphan)
			s.gone(s.group)
		},
	})
}

// The network is another stack's, which is deleted after this one.
func TestAssumeDeleted(t *testing.T) {
	deploy := func(s *scene) {
		s.expectsTidying, s.group = true, s.otherGroup("imported")
		s.deploy(build.Stack{
			"Function": build.Workload(awssim.Lambda, s.subnet, s.group).Lives(slowToRelease),
			"Sweep":    build.Sweeper(s.vpc, s.subnet, s.group).With("AssumeDeleted", true),
		}.Spec("app"))
	}
	scenarios(t, map[string]func(*scene){
		"waits for the stack's workloads and takes only orphans": func(s *scene) {
			deploy(s)
			s.spare(awssim.ENI{})
			s.add(spec{Kind: awssim.Instance})
			s.otherGroup("idle")
			s.deletes()
			s.depth(s.group, "orphans")
			s.wrote(deleteENI, s.app.Owner("Function").ENIs()...)
			s.never(deleteGroup)
		},
		"takes a group only if its cluster is gone": func(s *scene) {
			deploy(s)
			dead := s.ending(spec{Kind: awssim.ClassicLB, Cluster: "old", Groups: ownGroups}, life{}).Groups[0]
			s.ending(spec{Kind: awssim.ClassicLB, Cluster: "prod", Groups: ownGroups}, life{})
			s.Add(spec{Kind: awssim.EKS, Name: "prod", VPC: s.vpc}) // with no ENI, so that the VPC is out of use
			s.deletes()
			s.wrote(deleteGroup, dead)
		},
		"takes no group while the VPC is in use": func(s *scene) {
			deploy(s)
			dead := s.ending(spec{Kind: awssim.ClassicLB, Cluster: "old", Groups: ownGroups}, life{}).Groups[0]
			s.add(spec{Kind: awssim.Instance, Groups: ownGroups})
			s.deletes()
			s.remain(dead)
		},
		"revokes a rule only if it names such a group": func(s *scene) {
			deploy(s)
			dead := s.ending(spec{Kind: awssim.ClassicLB, Cluster: "old", Groups: ownGroups}, life{}).Groups[0]
			nodes := s.AddGroup(awssim.Group{VPC: s.vpc, Name: "eks-cluster-sg-old-1", Tags: tags{"kubernetes.io/cluster/old": "owned"}, Maker: s.Leak(spec{Kind: awssim.EKS, Name: "old"})})
			rule := s.AddRule(awssim.Rule{Group: nodes, Peer: dead})
			other := s.AddRule(awssim.Rule{Group: s.otherGroup("database"), Peer: s.group})
			s.deletes()
			s.gone(rule, dead, nodes)
			s.remain(other)
		},
		"assumes nothing when an update removes the sweeper": func(s *scene) {
			deploy(s)
			s.leak(spec{Kind: awssim.FSx})
			s.update(build.Stack{"Function": build.Workload(awssim.Lambda, s.subnet, s.group)})
			s.depth(s.group, "none")
			s.wroteNothing()
		},
	})
}

func TestTargetAlreadyGone(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(nil)
		s.Remove(s.group)
		s.deletes()
		s.took(0, 5*second)
		s.wroteNothing()
	})
}

// A forced deletion keeps the sweeper that failed, and so its group. Lambda may still deliver the old request again.
func TestForcedDeletion(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(nil)
		server := s.add(spec{Kind: awssim.Instance, KeepPrimary: true})
		s.fails(server.ID)
		invocations := s.Invocations()
		server.Delete()
		time.Sleep(5 * minute)

		s.must(s.app.StartDelete(awssim.DeleteOptions{Force: true}))
		equal(s, "the stack", s.app.Wait(), "DELETE_COMPLETE")
		_, err := s.Invoke(invocations[len(invocations)-1].Payload)
		s.must(err)
		s.depth(s.group, "none")
		s.remain(s.group, server.ENIs()[0])
		s.wroteNothing()
	})
}
