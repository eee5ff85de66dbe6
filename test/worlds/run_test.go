package worlds

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/protocol"
	"github.com/enisweep/enisweep/test/rig"
)

const (
	// setUp is how long a stack has to be created or updated before its teardown begins.
	setUp          = 10 * time.Minute
	planting       = 20 * time.Second
	longestTimeout = 3540 * time.Second
)

// mode is what stands where the plan has a sweeper.
type mode int

const (
	swept   mode = iota
	without      // nothing
	idle         // a custom resource with the same edges, which answers SUCCESS at once
)

// run is one life of a plan's world.
type run struct {
	*awssim.World
	rig *rig.Rig // nil in a world without the real function
	layout
	faults injector

	stack    *awssim.Stack
	start    time.Time  // of the teardown
	network  []string   // the ids of the VPC, subnets and groups
	watched  [][]string // each sweeper's targets
	attempts []attempt

	mu      sync.Mutex
	moments []moment
}

// attempt is one operation of CloudFormation.
type attempt struct {
	from, to time.Time
	left     []string // of the network, what was meant to go and did not
	failed   bool     // something else did not go
}

func (a attempt) deleted() bool { return len(a.left) == 0 && !a.failed }

func (a attempt) took() time.Duration { return a.to.Sub(a.from) }

// moment is the truth just before a sweeper wrote or answered.
type moment struct {
	at        time.Time
	call      awssim.Call
	number    int // of the sweeper; -1 outside a Delete
	hops      int
	going     []string // of its targets
	obstacles []awssim.Obstacle
	exists    bool // what it writes to
	orphan    bool // that has lost its owner
	// When an interface had last changed: any, and one in a target that stays.
	lastChange, stayingChanged time.Time
}

func (p plan) settings(m mode) awssim.Settings {
	s := awssim.Defaults()
	for _, v := range awssim.Variants() {
		if slices.Contains(p.Variants, v.Name) {
			v.Apply(&s)
		}
	}
	s.NoSweepers, s.Latency, s.FunctionTimeout, s.PageSize, s.EmptyPages = m == without, p.Latency, p.FunctionTimeout, p.PageSize, p.EmptyPages
	return s
}

// play runs the plan to its end. Call it in a synctest bubble.
func play(p plan, m mode) *run {
	r := &run{}
	if m == swept {
		r.rig = rig.New(p.settings(m))
		if r.World = r.rig.World; len(p.AlsoDelete) > 0 {
			r.rig.OptIn(p.AlsoDelete...)
		}
	} else {
		r.World = awssim.New(p.settings(m))
		r.Install(awssim.FunctionFunc(r.doNothing))
		r.OptIn(p.AlsoDelete...)
	}
	defer func() {
		r.Close()
		time.Sleep(time.Minute) // for what a killed invocation left running
	}()
	r.faults.World, r.layout = r.World, p.importInto(r.World)
	r.Hook(func(c awssim.Call) awssim.Fault {
		if c.Action != answering && !p.LooksOnCreate && !r.begun() {
			return awssim.Deny
		}
		return awssim.NoFault
	})

	begin := r.prepare()
	time.Sleep(time.Until(r.start) - planting)
	r.network = r.physical(slices.Concat(r.subnets, r.groups, []string{r.vpc})...)
	for _, s := range p.Sweepers {
		r.watched = append(r.watched, r.physical(r.targets(s)...))
	}
	for i, x := range p.Outside {
		r.plant(i, x)
	}
	time.Sleep(time.Until(r.start))
	if m == swept {
		for _, f := range p.Faults {
			r.faults.arm(f)
		}
		r.Hook(r.watch)
	}

	if !r.attempt(begin) && p.Op == opRetry {
		time.Sleep(time.Minute)
		r.mend()
		time.Sleep(time.Minute)
		r.attempt(begin)
	}
	if m == swept {
		time.Sleep(time.Minute) // a late duplicate must do no harm either
	}
	return r
}

func (r *run) begun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.start.IsZero() && !time.Now().Before(r.start)
}

// prepare starts what comes before the teardown, and returns what begins that.
func (r *run) prepare() (begin func() error) {
	var err error
	first := version{changed: r.Op == opUpdateRollback, failing: r.Op == opCreateRollback}
	if r.stack, err = r.StartDeploy(r.spec(first)); err == nil && r.Op == opUpdateRollback {
		r.stack.Wait()
		err = r.stack.StartUpdate(r.spec(version{failing: true}))
	}
	if err != nil {
		panic(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.start = time.Now().Add(setUp)
	return func() error {
		switch r.Op {
		case opCreateRollback, opUpdateRollback:
			return nil
		case opCleanup, opSweeperRemoved:
			return r.stack.StartUpdate(r.spec(version{changed: r.Op == opCleanup, noSweepers: r.Op == opSweeperRemoved}))
		}
		return r.stack.StartDelete(awssim.DeleteOptions{Express: r.Op == opExpress})
	}
}

func (r *run) attempt(begin func() error) bool {
	a := attempt{from: time.Now()}
	if err := begin(); err != nil {
		panic(fmt.Errorf("%w: %v", err, r.stack.Failures()))
	}
	a.failed = strings.HasSuffix(r.stack.Wait(), "_FAILED")
	a.to, a.left = time.Now(), r.going(r.network...)
	r.attempts = append(r.attempts, a)
	return a.deleted()
}

func (r *run) physical(refs ...string) []string {
	ids := slices.Clone(refs)
	for i, ref := range refs {
		if !imported(ref) {
			ids[i] = r.stack.Physical(ref)
		}
	}
	return ids
}

func (r *run) going(ids ...string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !r.Going(id) || !r.Exists(id) })
}

// watch takes down the truth at each write and answer of a Delete.
func (r *run) watch(c awssim.Call) awssim.Fault {
	if len(c.IDs) == 0 && c.Action != answering {
		return awssim.NoFault
	}
	var req protocol.Request
	invocation := r.Invocations()[c.Invocation-1]
	if err := json.Unmarshal(invocation.Payload, &req); err != nil {
		panic(err)
	}
	m := moment{at: time.Now(), call: c, number: sweeperNumber(req.LogicalResourceID), hops: invocation.Depth, lastChange: r.LastChange()}
	m.going = r.going(r.watched[m.number]...)
	m.obstacles, m.orphan = r.Obstacles(m.going...), len(c.IDs) > 0 && r.Orphan(c.IDs[0])
	if staying := slices.DeleteFunc(slices.Clone(r.watched[m.number]), r.Going); len(staying) > 0 {
		m.stayingChanged = r.LastChange(staying...)
	}
	m.exists = len(c.IDs) > 0 && r.Exists(c.IDs[0])
	if req.RequestType != protocol.Delete {
		m.number = -1
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.moments = append(r.moments, m)
	return awssim.NoFault
}

func sweeperNumber(logical string) int { return int(logical[len(logical)-1] - '0') }

func (r *run) doNothing(ctx context.Context, payload []byte) ([]byte, error) {
	var req protocol.Request
	if err := json.Unmarshal(payload, &req); err != nil {
		return nil, err
	}
	if req.RequestType != protocol.Delete {
		// As with the real one, other targets make it another resource.
		var p struct{ VpcID, SubnetIds, SecurityGroupIds any }
		if err := json.Unmarshal(req.ResourceProperties, &p); err != nil {
			return nil, err
		}
		req.PhysicalResourceID = fmt.Sprint(p)
	}
	return nil, protocol.Send(ctx, r.World, req.ResponseURL, req.Respond(protocol.Success, req.PhysicalResourceID, nil, ""))
}

// story tells what happened from the start of the teardown, in order.
func (r *run) story() string {
	type line struct {
		at   time.Time
		text string
	}
	var lines []line
	for _, e := range r.stack.Events() {
		lines = append(lines, line{e.At, strings.Join([]string{e.Logical, e.Physical, e.Status, e.Reason}, " ")})
	}
	for _, w := range r.Writes() {
		lines = append(lines, line{w.At, "> " + w.String()})
	}
	strikes := r.faults.strikes()
	for _, s := range strikes[:min(len(strikes), 12)] {
		lines = append(lines, line{s.at, fmt.Sprint("! ", s.Trouble, " ", s.action)})
	}
	var log string
	if r.rig != nil {
		log = r.rig.Log()
	}
	for entry := range strings.Lines(log) {
		var e struct {
			Time                                              time.Time
			Msg, Resource, ID, Verdict, Reason, Status, Error string
		}
		if json.Unmarshal([]byte(entry), &e) == nil && !slices.Contains([]string{"action", "request", "answer"}, e.Msg) && len(lines) < 250 {
			lines = append(lines, line{e.Time, "    " + strings.Join(strings.Fields(fmt.Sprintln("log of", e.Resource+":", e.Msg, e.ID, e.Verdict, e.Status, e.Reason, e.Error)), " ")})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	var b strings.Builder
	for _, l := range lines {
		if !l.at.Before(r.start) {
			fmt.Fprintf(&b, "%9.2f  %s\n", l.at.Sub(r.start).Seconds(), strings.TrimSpace(l.text))
		}
	}
	return b.String()
}
