package scenarios

import (
	"fmt"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/notify"
)

// A second attempt at a deletion may have been given any resource to retain, and no call shows that.

// failedOnce leaves a stack that an instance has kept from being deleted, and returns that instance.
func (s *scene) failedOnce() *awssim.Owner {
	s.ownNetwork(build.Stack{"Sweep": sweepAll.With("GraceSeconds", 0)})
	server := s.add(spec{Kind: awssim.Instance, Groups: ownGroups, Life: &life{}})
	s.fails(server.ID, "aws cloudformation delete-stack --stack-name app --client-request-token enisweep-nothing-retained-")
	time.Sleep(minute)
	return server
}

func (s *scene) retry(options awssim.DeleteOptions, want string) {
	s.t.Helper()
	s.must(s.app.StartDelete(options))
	equal(s, "the retry", s.app.Wait(), want)
}

// othersProperty makes what would be removed if the whole network were certain to be deleted.
func (s *scene) othersProperty() (spare string) {
	s.AddGuardDuty(s.subnet)
	s.ending(spec{Kind: awssim.ClassicLB, Cluster: "old", Groups: ownGroups}, life{})
	return s.spare(awssim.ENI{Groups: []string{s.otherGroup("licence-server")}})
}

var retainsNetwork = awssim.DeleteOptions{Retain: []string{"Vpc", "Subnet"}}

func TestASecondAttempt(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"leaves what it retains as it is": func(s *scene) {
			s.failedOnce().Delete()
			s.othersProperty()
			s.retry(retainsNetwork, "DELETE_COMPLETE")
			s.wroteNothing()
		},
		"leaves a former cluster's group, even in a VPC that is out of use": func(s *scene) {
			s.failedOnce().Delete()
			s.ending(spec{Kind: awssim.ClassicLB, Cluster: "old", Groups: ownGroups}, life{})
			s.retry(retainsNetwork, "DELETE_COMPLETE")
			s.wroteNothing()
		},
		"is not failed by what blocks something that it retains": func(s *scene) {
			s.failedOnce()
			s.retry(retainsNetwork, "DELETE_COMPLETE")
			s.took(0, 20*second)
		},
		"does the same when it is forced": func(s *scene) {
			s.failedOnce().Delete()
			s.othersProperty()
			s.retry(awssim.DeleteOptions{Force: true}, "DELETE_COMPLETE")
			s.wroteNothing()
		},
		"waits for releases, and removes orphaned ENIs": func(s *scene) {
			s.failedOnce().Delete()
			orphan := s.orphan()
			slow := s.ending(spec{Kind: awssim.RDS}, life{Attached: 30 * minute, Then: awssim.StayAvailable}).ENIs()[0]
			s.deletes()
			s.wrote(deleteENI, orphan, slow)
		},
		"logs and publishes what it leaves": func(s *scene) {
			s.failedOnce().Delete()
			spare, idle := s.spare(awssim.ENI{}), s.otherGroup("idle")
			s.defers()
			s.wroteNothing()
			s.mentions("the warnings", s.logged("WARN"), spare, idle, "enisweep sweep app --region us-east-1 --retry-delete")
			events := s.Events(notify.DeletionBlocked)
			s.blocker(events[len(events)-1].Report, idle)
		},
		"counts as a first attempt with the token that the reason gives": func(s *scene) {
			s.failedOnce().Delete()
			s.othersProperty()
			s.startRetry()
			equal(s, "the retry", s.app.Wait(), "DELETE_COMPLETE")
		},
		"does not with another token": func(s *scene) {
			s.failedOnce().Delete()
			s.othersProperty()
			s.retry(awssim.DeleteOptions{Retain: retainsNetwork.Retain, Token: "Console-DeleteStack-1"}, "DELETE_COMPLETE")
			s.wroteNothing()
		},
		"does not inherit the token of the attempt before": func(s *scene) {
			server := s.failedOnce()
			s.startRetry()
			equal(s, "the second attempt", s.app.Wait(), "DELETE_FAILED")
			server.Delete()
			s.othersProperty()
			s.retry(retainsNetwork, "DELETE_COMPLETE")
			s.wroteNothing()
		},
		"is seen by a sweeper in a nested stack that is not retained as a whole": func(s *scene) {
			s.deploy(build.Network().With(build.Stack{"Child": build.Nested(build.Stack{"Sweep": sweepAll.With("GraceSeconds", 0)})}).Spec("app"))
			s.adoptNetwork()
			server := s.add(spec{Kind: awssim.Instance, Life: &life{}})
			s.fails(server.ID)
			server.Delete()
			s.othersProperty()
			s.retry(retainsNetwork, "DELETE_COMPLETE")
			s.wroteNothing()
		},
		"is one for a nested stack's own resources too": func(s *scene) {
			s.deploy(build.Stack{"Child": build.Nested(build.Network().With(build.Stack{"Sweep": sweepAll.With("GraceSeconds", 0)}))}.Spec("app"))
			s.vpc, s.subnet, s.group = s.app.Physical("Child/Vpc"), s.app.Physical("Child/Subnet"), s.app.Physical("Child/Group")
			s.fails(s.add(spec{Kind: awssim.Instance}).ID)
			s.retry(awssim.DeleteOptions{}, "DELETE_FAILED")
			s.mentions("the stack's failures", fmt.Sprint(s.app.Failures()), "has a dependent object")
		},
		"is assumed if the stack's events cannot be read": func(s *scene) {
			s.failedOnce().Delete()
			s.othersProperty()
			s.Inject("cloudformation:DescribeStackEvents", awssim.Deny, -1)
			s.retry(retainsNetwork, "DELETE_COMPLETE")
			s.wroteNothing()
			s.mentions("the errors", s.logged("ERROR"), "cloudformation:DescribeStackEvents is denied")
		},
	})
}
