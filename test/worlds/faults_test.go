package worlds

import (
	"path"
	"strings"
	"sync"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/policy"
	"github.com/enisweep/enisweep/test/rig"
)

// fault is something that goes wrong during the teardown.
type fault struct {
	Trouble trouble
	Actions string // a pattern
	Skip    int    // how many matching calls pass first
	Calls   int    // how many it hits; or
	For     time.Duration
}

type trouble string

const (
	throttled  trouble = "throttling"
	broken     trouble = "5xx"
	hung       trouble = "hung calls"
	lostReply  trouble = "lost replies"
	denied     trouble = "denied permission"
	killed     trouble = "killed before a call"
	killedLate trouble = "killed after a call"
	stale      trouble = "stale reads"
	emptied    trouble = "an empty listing"
	reattached trouble = "attached between read and write"
	snatched   trouble = "gone between read and write"
	overlap    trouble = "overlapping deliveries"
)

var injected = map[trouble]awssim.Fault{
	throttled: awssim.Throttle, broken: awssim.ServerError, hung: awssim.Hang, lostReply: awssim.LoseReply,
	denied: awssim.Deny, killed: awssim.Kill, killedLate: awssim.KillAfter, emptied: awssim.EmptyListing,
}

const (
	answering   = "s3:PutObject"
	handingOver = "lambda:InvokeFunction"
	always      = 24 * time.Hour
)

// permissions lists every action of the widest policy.
var permissions = func() []string {
	scope := rig.Scope()
	scope.AlsoDelete = []string{policy.KubernetesLoadBalancers, policy.SageMakerMountTargets}
	return policy.Document(scope).Actions()
}()

func (d dice) fault() fault {
	f := fault{Trouble: pick(d, throttled, throttled, broken, broken, hung, hung, lostReply, denied, denied, denied, killed, killedLate, stale, emptied, reattached, snatched, overlap)}
	switch f.Trouble {
	case denied:
		// Half of the time, one of the few that nearly every teardown needs.
		f.Actions, f.For = pick(d, pick(d, permissions...), pick(d, "ec2:DeleteNetworkInterface", "ec2:Describe*", "cloudformation:*", "lambda:ListFunctions", "ec2:[^D]*")), always
	case killed, killedLate:
		f.Actions, f.Skip, f.Calls = "*", d.below(40), 1
		if d.percent(40) {
			f.Actions, f.Skip = pick(d, "ec2:Delete*", answering, handingOver), 0
		}
	case stale:
		f.For = d.between(100*time.Millisecond, 2*time.Second) // a longer lag is outside what the sweeper allows for
	case emptied:
		f.Actions, f.Skip, f.Calls = "ec2:DescribeNetworkInterfaces", d.below(6), 1
	case reattached, snatched:
		f.Actions, f.Calls = "ec2:*NetworkInterface*", 1+d.below(2)
	case overlap:
		f.Calls, f.For = 1+d.below(2), sometimes(d, 70, d.between(0, 40*time.Second))
	default:
		f.Actions = pick(d, "*", "*", "ec2:*", "ec2:Describe*", "ec2:Delete*", "cloudformation:*", "lambda:*", pick(d, permissions...), answering, handingOver)
		if f.Skip = sometimes(d, 60, d.below(25)); f.Actions == answering || f.Actions == handingOver {
			f.Skip = 0
		}
		if d.percent(50) {
			f.Calls = 1 + d.below(8)
		} else if f.For = d.between(time.Second, 90*time.Second); d.percent(10) && f.Actions != answering && f.Trouble != lostReply {
			// The SDK's default quota of retries runs dry after 100 of them.
			f.For = pick(d, 10*time.Minute, 10*time.Minute, 10*time.Minute, always)
		}
	}
	return f
}

// lasting reports whether the fault can outlast the sweeper's or CloudFormation's patience.
func (f fault) lasting() bool { return f.For >= 10*time.Minute }

// injector applies a plan's faults, and remembers which of them struck.
type injector struct {
	*awssim.World
	mu     sync.Mutex
	struck []strike
}

type strike struct {
	fault
	action string
	at     time.Time
}

func (in *injector) strikes() []strike {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.struck
}

func (in *injector) note(f fault, action string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.struck = append(in.struck, strike{f, action, time.Now()})
}

func (in *injector) arm(f fault) {
	switch f.Trouble {
	case stale:
		in.Tune(func(s *awssim.Settings) { s.StaleReads = f.For })
		in.note(f, "")
		return
	case overlap:
		in.Tune(func(s *awssim.Settings) { s.Duplicates, s.DuplicateGap = f.Calls, f.For })
		in.note(f, "")
		return
	case snatched:
		in.Tune(func(s *awssim.Settings) { s.GoneIsUnauthorized = true })
	}
	var mu sync.Mutex
	var seen int
	var began time.Time
	hits := func(c awssim.Call) bool {
		mu.Lock()
		defer mu.Unlock()
		// A presigned URL needs no permission, and with S3 down for good nothing could answer.
		if match, _ := path.Match(f.Actions, c.Action); !match || f.lasting() && c.Action == answering || injected[f.Trouble] == awssim.NoFault && len(c.IDs) == 0 {
			return false
		}
		if seen++; seen == f.Skip+1 {
			began = time.Now()
		}
		return seen > f.Skip && (seen <= f.Skip+f.Calls || time.Since(began) < f.For)
	}
	in.Hook(func(c awssim.Call) awssim.Fault {
		if !hits(c) {
			return awssim.NoFault
		}
		in.note(f, c.Action)
		if f.Trouble == snatched {
			in.Remove(c.IDs[0])
		} else if f.Trouble == reattached && strings.HasPrefix(c.IDs[0], "eni-") {
			in.Attach(c.IDs[0], in.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{in.AddSubnet(in.AddVPC())}}))
		}
		return injected[f.Trouble]
	})
}
