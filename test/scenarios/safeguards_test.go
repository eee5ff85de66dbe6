package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/report"
)

func TestWorkloadsAfterTheSweeperAreNotKeptWaiting(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"by a failure in an update's cleanup": func(s *scene) {
			stays := build.Stack{"Topic": build.Of("AWS::SNS::Topic")}
			s.deploy(stays.With(build.Stack{
				"Group": build.Group(s.vpc), "Node": build.Workload(awssim.Instance, s.subnet, "Group"), "Sweep": sweepGroup.After("Node"),
				"Bucket": build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{FailDeletes: 9}),
			}).Spec("app"))
			s.update(stays)
			s.took(0, 30*second)
		},
		"by a rule in the group of the stack's own cluster": func(s *scene) {
			s.ownGroup(build.Stack{"Cluster": build.Workload(awssim.EKS, s.subnet), "Sweep": sweepGroup.After("Cluster")})
			s.AddRule(awssim.Rule{Group: s.app.Owner("Cluster").Groups[0], Peer: s.group})
			s.deletes()
			s.wroteNothing()
		},
	})
}

func TestEveryOwnerOfASharedENIIsNamed(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(build.Stack{"Kept": build.Workload(awssim.Lambda, s.subnet, "Group").Retained()})
		s.add(spec{Kind: awssim.Lambda, Name: "stranger"})
		s.fails(s.id("Kept"), "stranger")
	})
}

func TestNothingIsDeletedOnDoubtfulEvidence(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"an ENI that its operator still manages": func(s *scene) {
			s.ownGroup(nil)
			s.spare(awssim.ENI{Operator: "eks.amazonaws.com", Tags: tags{"eks:eks-cluster-name": "deleted"}})
			s.fails()
			s.wroteNothing()
		},
		"an owner that was gone when it was last asked about": func(s *scene) {
			s.ownGroup(nil)
			s.spare(awssim.ENI{Description: "ES logs", RequesterManaged: true})
			s.during(deleteENI, awssim.ServerError, minute)
			s.After(30*second, func() { s.add(spec{Kind: awssim.OpenSearch, Name: "logs"}) })
			s.fails("OpenSearch domain logs")
		},
		"a database whose groups are being changed": func(s *scene) {
			s.ownGroup(nil)
			s.add(spec{Kind: awssim.RDS, Groups: []string{s.group, s.otherGroup("new")}})
			s.spare(awssim.ENI{Description: "RDSNetworkInterface", RequesterManaged: true})
			s.fails()
			s.wroteNothing()
		},
		"a spare that is attached after it was listed": func(s *scene) {
			s.ownGroup(nil)
			stranger := s.add(spec{Kind: awssim.Instance, Groups: ownGroups})
			spare := s.spare(awssim.ENI{Groups: []string{s.group, s.otherGroup("stays")}})
			var listed time.Time
			s.Hook(func(c awssim.Call) awssim.Fault {
				// Only the check between a decision and its write lists ENIs twice within half a second.
				if c.Action == listENIs && time.Since(listed) < second/2 {
					s.Attach(spare, stranger)
				} else if c.Action == listENIs {
					listed = time.Now()
				}
				return awssim.NoFault
			})
			s.fails(stranger.ID)
			s.wroteNothing()
		},
		"a DeletionPolicy that hangs on a hidden parameter": func(s *scene) {
			s.deploy(awssim.StackSpec{Name: "app", Parameters: map[string]string{"Vpc": s.vpc, "Stage": "prod"}, Template: `
Parameters: {Vpc: {Type: String}, Stage: {Type: String, NoEcho: true}}
Conditions: {Prod: !Equals [!Ref Stage, prod]}
Resources:
  Group: {Type: AWS::EC2::SecurityGroup, DeletionPolicy: !If [Prod, Retain, Delete], Properties: {VpcId: !Ref Vpc}}
  Sweep: {Type: Custom::EniSweeper, Properties: {ServiceToken: "` + awssim.FunctionARN + `", SecurityGroupIds: [!Ref Group]}}
`})
			s.group = s.id("Group")
			s.spare(awssim.ENI{})
			s.deletes()
			s.depth(s.group, "none")
			s.wroteNothing()
		},
	})
}

func TestMoreENIsThanOnePassHolds(t *testing.T) {
	if testing.Short() {
		t.Skip("lists 10,000 ENIs")
	}
	scenario(t, func(s *scene) {
		s.named()
		s.add(spec{Kind: awssim.Instance, Count: observe.MaxENIs + 1})
		r := s.call(object{"SecurityGroupIds": s.group}, report.Planned)
		equal(s, "blockers", len(r.Blockers)+r.Omitted, observe.MaxENIs)
		s.mentions("the errors", strings.Join(r.Errors, " "), "more than 10000 ENIs")
	})
}

func TestADryRunWritesNothingWhileItWaitsForALookUp(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(build.Stack{"Sweep": sweepGroup.With("DryRun", true)})
		s.orphan()
		s.leak(spec{Kind: awssim.FSx})
		s.during("fsx:", awssim.ServerError, 20*second)
		s.defers()
		s.wroteNothing()
	})
}

func TestAfterAFailureTheSweeperStaysForTheRetry(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownGroup(build.Stack{"Queue": build.Of("AWS::Batch::JobQueue").Behaves(awssim.Behaviour{FailDeletes: 1})})
		s.ending(spec{Kind: awssim.Lambda}, life{Attached: 30 * minute, Then: awssim.StayAvailable})
		s.fails("Queue failed to delete")
		s.took(0, 3*minute)
		s.deletes()
	})
}
