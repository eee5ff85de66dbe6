package worlds

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// fault is something that goes wrong during the teardown.
type fault struct {
	Trouble trouble
	Actions string // a pattern
	Skip    int    // how many matching calls pass first
	Calls   int    // how many it hits; or
	For     time.Duration
	// OneAction narrows the pattern to the action of the first call that it hits. That reaches
	// every action that the function uses, without a list of them.
	OneAction bool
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
	publishing  = "events:PutEvents"
	listingENIs = "ec2:DescribeNetworkInterfaces"
	always      = 24 * time.Hour
)

// anyRead is a pattern of actions that path.Match cannot express.
const anyRead = "any read"

// anyLookUp is the same for the calls that ask about an owner, apart from those to EC2.
const anyLookUp = "any look-up"

func isRead(c awssim.Call) bool {
	return len(c.IDs) == 0 && c.Action != answering && c.Action != handingOver && c.Action != publishing
}

func (f fault) matches(c awssim.Call) bool {
	if f.Actions == anyRead {
		return isRead(c)
	}
	if f.Actions == anyLookUp {
		return isRead(c) && !strings.HasPrefix(c.Action, "ec2:") && !strings.HasPrefix(c.Action, "cloudformation:") && !strings.HasPrefix(c.Action, "sts:")
	}
	matched, _ := path.Match(f.Actions, c.Action) // The patterns are well formed.
	return matched
}

func (d dice) fault() fault {
	f := fault{Trouble: pick(d, throttled, throttled, broken, broken, hung, hung, lostReply, denied, denied, denied, killed, killedLate, stale, emptied, emptied, emptied, reattached, snatched, overlap)}
	switch f.Trouble {
	case denied:
		f.Actions, f.For = pick(d, "ec2:DeleteNetworkInterface", "ec2:DeleteSecurityGroup", "ec2:Describe*", "cloudformation:*", "lambda:*", "ec2:[^D]*"), always
		if d.percent(60) {
			f.Actions, f.Skip, f.OneAction = anyRead, d.below(25), true
		}
		if d.percent(25) {
			f.Actions, f.Skip, f.OneAction = anyLookUp, 0, false
		}
	case killed, killedLate:
		f.Actions, f.Skip, f.Calls = "*", d.below(40), 1
		if d.percent(40) {
			f.Actions, f.Skip = pick(d, "ec2:Delete*", answering, handingOver), 0
		}
	case stale:
		f.For = d.between(100*time.Millisecond, 2*time.Second) // a longer lag is outside what the sweeper allows for
	case emptied:
		f.Actions, f.Skip, f.Calls = "ec2:Describe*", d.below(30), 1
		if d.percent(40) {
			f.Actions, f.Skip = pick(d, "ec2:DescribeNetworkInterfaces", "ec2:DescribeInstances", "ec2:DescribeSubnets"), d.below(4)
		}
	case reattached, snatched:
		f.Actions, f.Calls = "ec2:*NetworkInterface*", 1+d.below(2)
	case overlap:
		f.Calls, f.For = 1+d.below(2), sometimes(d, 70, d.between(0, 40*time.Second))
	default:
		f.Actions = pick(d, "*", "*", "ec2:*", "ec2:Describe*", "ec2:Delete*", "cloudformation:*", "lambda:*", anyRead, anyRead, anyRead, anyLookUp, answering, handingOver, publishing)
		f.OneAction = f.Actions == anyRead
		if f.Actions != answering && f.Actions != handingOver && f.Actions != publishing {
			f.Skip = sometimes(d, 70, d.below(25))
		}
		if d.percent(50) {
			f.Calls = 1 + d.below(8)
			break
		}
		f.For = d.between(time.Second, 90*time.Second)
		if d.percent(15) && f.Actions != answering && f.Trouble != lostReply {
			f.For = pick(d, 10*time.Minute, 10*time.Minute, 10*time.Minute, always)
		}
	}
	return f
}

// lasting reports whether the fault can outlast the sweeper's or CloudFormation's retries.
func (f fault) lasting() bool { return f.For >= 10*time.Minute }

// injector applies a plan's faults, and remembers which of them struck.
type injector struct {
	*awssim.World
	mu     sync.Mutex
	struck []strike
	// interfered is told of each ENI that a fault is about to attach or remove.
	interfered func(trouble, string)
}

type strike struct {
	fault
	call awssim.Call
	at   time.Time
}

func (in *injector) strikes() []strike {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.struck
}

func (in *injector) note(f fault, c awssim.Call) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.struck = append(in.struck, strike{f, c, time.Now()})
}

// aboutToTimeOut reports whether CloudFormation has waited for all but the last half minute of a request's hour.
func (in *injector) aboutToTimeOut() bool {
	return slices.ContainsFunc(in.Requests(), func(req awssim.Request) bool {
		return req.Outcome == nil && !req.TimedOut && time.Since(req.At) > time.Hour-30*time.Second
	})
}

func (in *injector) arm(f fault) {
	switch f.Trouble {
	case stale:
		in.Tune(func(s *awssim.Settings) { s.StaleReads = f.For })
		in.note(f, awssim.Call{})
		return
	case overlap:
		in.Tune(func(s *awssim.Settings) { s.Duplicates, s.DuplicateGap = f.Calls, f.For })
		in.note(f, awssim.Call{})
		return
	case snatched:
		in.Tune(func(s *awssim.Settings) { s.GoneIsUnauthorized = true })
	}
	var mu sync.Mutex
	var seen int
	var began time.Time
	var firstHit string
	hits := func(c awssim.Call) bool {
		mu.Lock()
		defer mu.Unlock()
		// A presigned URL needs no permission, and with S3 down until CloudFormation gives up nothing could answer.
		spared := c.Action == answering && (f.lasting() || f.For > 0 && in.aboutToTimeOut())
		needsWrite := f.Trouble == reattached || f.Trouble == snatched
		otherAction := f.OneAction && seen > f.Skip && c.Action != firstHit
		if !f.matches(c) || spared || otherAction || needsWrite && len(c.IDs) == 0 {
			return false
		}
		seen++
		if seen == f.Skip+1 {
			began, firstHit = time.Now(), c.Action
		}
		return seen > f.Skip && (seen <= f.Skip+f.Calls || time.Since(began) < f.For)
	}
	in.Hook(func(c awssim.Call) awssim.Fault {
		if !hits(c) {
			return awssim.NoFault
		}
		in.note(f, c)
		if (f.Trouble == snatched || f.Trouble == reattached) && isENI(c.IDs[0]) {
			in.interfered(f.Trouble, c.IDs[0])
			in.interfere(f.Trouble, c.IDs[0])
		}
		return injected[f.Trouble]
	})
}
