package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/smithy-go/middleware"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/handler"
)

// slowOrphan deploys a group with a sweeper, and puts an ENI in it that Lambda releases after a while.
func (s *scene) slowOrphan(sweeper build.Resource, attached time.Duration) string {
	s.ownGroup(build.Stack{"Sweep": sweeper})
	return s.ending(spec{Kind: awssim.Lambda}, life{Attached: attached, Then: awssim.StayAvailable}).ENIs()[0]
}

func (s *scene) functionTimeout(d time.Duration) {
	s.Tune(func(set *awssim.Settings) { set.FunctionTimeout = d })
}

func TestTimeout(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"fails in an idle stack": func(s *scene) {
			s.fails(s.slowOrphan(sweepGroup.With("TimeoutSeconds", 600), hour), "gave up after 10m")
			s.took(10*minute-second, 10*minute+2*second)
		},
		"succeeds with OnTimeout: Continue": func(s *scene) {
			s.slowOrphan(sweepGroup.With("TimeoutSeconds", 600).With("OnTimeout", "Continue"), hour)
			s.defers()
			s.took(10*minute-second, 10*minute+2*second)
			equal(s, "the status", s.report().Status, "timeout")
		},
		"succeeds in a busy stack, which then goes": func(s *scene) {
			s.ownGroup(build.Stack{"Database": build.Workload(awssim.RDS, s.subnet, "Group").Lives(life{Deleting: 70 * minute})})
			s.deletes()
			s.took(59*minute-second, 59*minute+2*second)
		},
		"succeeds in a stack that has not been idle for long, whose retries get through": func(s *scene) {
			s.ownGroup(build.Stack{"Database": build.Workload(awssim.RDS, s.subnet, "Group").Lives(life{Deleting: 50 * minute, Attached: 14 * minute})})
			s.deletes()
			s.took(59*minute-second, 59*minute+2*second)
		},
		"is kept below ServiceTimeout": func(s *scene) {
			s.fails(s.slowOrphan(sweepGroup.With("ServiceTimeout", 300), hour))
			s.took(3*minute, 5*minute-10*second)
		},
		"can be five seconds": func(s *scene) {
			s.slowOrphan(sweepGroup.With("TimeoutSeconds", 5), hour)
			s.defers()
			s.took(4*second, 7*second)
		},
		"says why a write never got through": func(s *scene) {
			s.Inject(deleteENI, awssim.ServerError, -1)
			s.fails(s.slowOrphan(sweepGroup.With("TimeoutSeconds", 120), 0), deleteENI, "InternalError", "Fix: ")
			s.reads("write-failing")
		},
		"is followed by a retry that finishes": func(s *scene) {
			eni := s.slowOrphan(sweepGroup, 80*minute)
			s.fails(eni)
			time.Sleep(minute)
			s.deletes()
			s.wrote(deleteENI, eni)
		},
	})
}

func TestHandOver(t *testing.T) {
	scenarios(t, map[string]func(*scene){
		"takes few hops with a 900 s function": func(s *scene) {
			s.functionTimeout(900 * second)
			s.slowOrphan(sweepGroup, 55*minute)
			s.deletes()
			equal(s, "hand-overs", s.Calls()[handOver], 3)
			equal(s, "answers", len(s.request().Responses), 1)
		},
		"works with a 15 s function": func(s *scene) {
			s.functionTimeout(15 * second)
			eni := s.slowOrphan(sweepGroup, 2*minute)
			s.deletes()
			s.wrote(deleteENI, eni)
		},
		"lets a 15 s function reach a verdict that needs an idle stack": func(s *scene) {
			s.functionTimeout(15 * second)
			s.ownGroup(nil)
			s.sweptInFull()
		},
		"answers before Lambda would stop the chain": func(s *scene) {
			s.functionTimeout(15 * second)
			s.slowOrphan(sweepGroup, hour)
			s.defers()
			s.took(2*minute, 4*minute)
			s.mentions("the errors", s.logged("ERROR"), "raise the function's timeout")
		},
		"keeps the first deadline": func(s *scene) {
			s.functionTimeout(2 * minute)
			s.fails(s.slowOrphan(sweepGroup.With("TimeoutSeconds", 600), hour))
			s.took(10*minute-second, 10*minute+2*second)
		},
		"is tried again after a passing fault": func(s *scene) {
			s.slowOrphan(sweepGroup, 20*minute)
			s.Inject(handOver, awssim.ServerError, 1)
			s.deletes()
			s.took(20*minute-2*second, 20*minute+10*second)
		},
		"may happen twice when its reply is lost": func(s *scene) {
			s.slowOrphan(sweepGroup, 20*minute)
			s.Inject(handOver, awssim.LoseReply, 1)
			s.deletes()
		},
	})
}

// The answer then comes at once, and is what it would be at a timeout.
func TestFailedHandOver(t *testing.T) {
	forEach(t, map[string]awssim.Fault{"denied": awssim.Deny, "throttled": awssim.Throttle, "hung": awssim.Hang}, func(s *scene, fault awssim.Fault) {
		s.Inject(handOver, fault, -1)
		s.fails(s.slowOrphan(sweepGroup.With("TimeoutSeconds", 1200), hour))
		s.took(14*minute, 15*minute)
		s.mentions("the errors", s.logged("ERROR"), "could not hand over")
	})
}

// Whatever befalls a few calls, the orphan goes and CloudFormation hears of it.
func TestPassingFaults(t *testing.T) {
	type row struct {
		action string
		fault  awssim.Fault
		calls  int
		within time.Duration
	}
	forEach(t, map[string]row{
		"a listing hangs":              {listENIs, awssim.Hang, 1, minute},
		"a look-up hangs":              {"lambda:ListFunctions", awssim.Hang, 1, minute},
		"a write hangs":                {deleteENI, awssim.Hang, 1, minute},
		"a write's reply is lost":      {deleteENI, awssim.LoseReply, 1, 15 * second},
		"a write is denied once":       {deleteENI, awssim.Deny, 1, 15 * second},
		"everything is throttled":      {"*", awssim.Throttle, 20, 5 * minute},
		"the function is killed":       {deleteENI, awssim.Kill, 1, 75 * second},
		"it is killed after its write": {deleteENI, awssim.KillAfter, 1, 75 * second},
		"S3 fails":                     {putAnswer, awssim.ServerError, 5, 20 * second},
		"S3 hangs":                     {putAnswer, awssim.Hang, 2, 20 * second},
	}, func(s *scene, r row) {
		s.ownGroup(nil)
		orphan := s.provenOrphan()
		if r.action == "lambda:ListFunctions" {
			orphan = s.orphan()
		}
		s.Inject(r.action, r.fault, r.calls)
		s.deletes()
		s.gone(orphan)
		s.took(0, r.within)
	})
}

// A hung call must not outlast a short invocation.
func TestHungCallInShortFunction(t *testing.T) {
	scenario(t, func(s *scene) {
		s.functionTimeout(15 * second)
		s.ownGroup(nil)
		s.Inject("ec2:*", awssim.Hang, -1)
		s.deletes()
		for _, i := range s.Invocations() {
			s.must(i.Err)
		}
	})
}

// panicking is the world, except that an action of EC2 panics in whichever goroutine calls it.
type panicking struct {
	world  http.RoundTripper
	action string
}

func (p panicking) Do(req *http.Request) (*http.Response, error) {
	if "ec2:"+middleware.GetOperationName(req.Context()) == p.action {
		panic("a bug")
	}
	return p.world.RoundTrip(req)
}

func TestPanicIsAnswered(t *testing.T) {
	forEach(t, map[string]string{"in a listing": listENIs, "in a look-up": "ec2:DescribeInstances", "in a write": deleteENI}, func(s *scene, action string) {
		s.ownGroup(build.Stack{"Sweep": sweepGroup.With("TimeoutSeconds", 60)})
		s.leak(spec{Kind: awssim.Instance, CNI: 3})
		cfg := s.Config()
		cfg.HTTPClient = panicking{s.World, action}
		s.Install(handler.New(handler.Options{AWS: cfg, Transport: s.World}))
		if action == deleteENI {
			s.fails("a bug") // it has seen blockers, and could not remove them
			return
		}
		s.defers()
		s.took(0, 5*second)
		s.mentions("the reason", s.answer().Reason, "bug")
	})
}

func TestAnswerFitsItsLimit(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownNetwork(nil)
		for range 40 {
			// Each of these characters takes six bytes in JSON.
			s.spare(awssim.ENI{ElasticIP: true, Description: strings.Repeat("<&>", 20)})
		}
		for range 30 {
			s.add(spec{Kind: awssim.Instance})
		}
		s.fails()
		answer := s.answer()
		if answer.Size > 4096 || answer.Size < 3500 {
			s.t.Errorf("the answer has %d bytes, want nearly 4096", answer.Size)
		}
		lines := strings.Split(answer.Reason, "\n")
		shown := lines[:len(lines)-2]
		for _, line := range shown {
			s.mentions("a line", line, "EC2 instance", "Fix: ") // live owners come first
			equal(s, "it is whole", strings.HasSuffix(line, "`."), true)
		}
		s.mentions("the count", lines[len(shown)], fmt.Sprintf("and %d more", 70-len(shown)))
		s.reads("too-long")
	})
}

// Unchecked, each hop would make three of the next: millions in a chain of 15.
func TestLostRepliesToHandOversDoNotMultiplyInvocations(t *testing.T) {
	scenario(t, func(s *scene) {
		s.functionTimeout(15 * second)
		s.slowOrphan(sweepGroup, 2*minute)
		s.Inject("lambda:InvokeFunction", awssim.LoseReply, -1)
		s.app.Delete()
		if n := len(s.Invocations()); n > 700 {
			s.t.Errorf("%d invocations", n)
		}
	})
}
