package classify

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/teardown"
)

// Progress is what the teardown is doing, and what it is waiting for.
type Progress struct {
	// Idle is true also where no operation is running. IdleAt is when the teardown becomes so if nothing more happens.
	Idle   bool
	IdleAt time.Time
	// Failure is the teardown's, if a target will be deleted. In any other the answer is SUCCESS in any case.
	Failure *teardown.Resource
	// Workloads are the resources that may own ENIs, and whose deletion has yet to begin.
	Workloads []*teardown.Resource

	// BlockedTargets holds the targets that have a blocker.
	BlockedTargets map[string]bool
	// AnyReleasing says that one of those blockers is on its way out.
	AnyReleasing bool
	// StuckSince is when the tool, without the sweep, would have begun to retry the deletion of a blocked target.
	StuckSince time.Time
}

func readProgress(t *teardown.Teardown, started time.Time) Progress {
	p := Progress{Idle: true, StuckSince: started}
	if t.Running {
		// It is idle if it was when it was read. What it may have become since does not count.
		p.StuckSince, p.IdleAt = t.LastChange, t.LastChange.Add(teardown.IdleAfter)
		p.Idle = !t.Busy && !t.Read.Before(p.IdleAt)
	}
	if len(t.TargetsAt(teardown.Full)) > 0 {
		p.Failure = t.Failure
	}
	p.Workloads = t.Select(func(r *teardown.Resource) bool { return r.Workload && r.Pending() && !r.Deleting() })
	return p
}

// noteBlockedTargets counts it as activity when a target becomes clear that must be deleted before all
// the blocked ones. Without the sweeper the tool would have deleted it then, and only then tried those.
func (r *Result) noteBlockedTargets() {
	r.BlockedTargets = map[string]bool{}
	for _, f := range r.Findings {
		for _, id := range f.Targets {
			if !f.BlocksNoTarget {
				r.BlockedTargets[id] = true
			}
		}
	}
	r.AnyReleasing = r.AnyOfTarget(func(f *Finding) bool { return f.Class() == Releasing })
	t, blocked := r.Teardown, slices.Collect(maps.Keys(r.BlockedTargets))
	for _, id := range t.TargetsAt(teardown.Full) {
		if r.BlockedTargets[id] || !t.Running {
			continue
		}
		clearSince := cmp.Or(r.Memory.Since(memory.Clear, id), r.Began)
		independent := slices.ContainsFunc(blocked, func(other string) bool { return !t.Before(t.EC2Resource(id), t.EC2Resource(other)) })
		if !independent && clearSince.After(r.StuckSince) {
			r.StuckSince = clearSince
		}
	}
}

// StuckFor is how long nothing has happened. It is zero unless the teardown is idle.
func (r *Result) StuckFor() time.Duration {
	if !r.Idle {
		return 0
	}
	return r.Began.Sub(r.StuckSince)
}

// BlockedResources returns the teardown's security groups, subnets and VPCs that a blocker of a target holds.
func (r *Result) BlockedResources() map[*teardown.Resource]bool {
	blocked := map[*teardown.Resource]bool{}
	for _, f := range r.Findings {
		ids := f.Targets
		if f.ENI != nil {
			ids = slices.Concat(ids, f.ENI.Groups, []string{f.ENI.Subnet})
		}
		for _, id := range ids {
			if resource := r.Teardown.EC2Resource(id); !f.BlocksNoTarget && resource.Pending() {
				blocked[resource] = true
			}
		}
	}
	return blocked
}

// AnyOfTarget reports whether a finding that blocks a target passes the test.
func (r *Result) AnyOfTarget(test func(*Finding) bool) bool {
	return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return !f.BlocksNoTarget && test(f) })
}
