// Package classify finds the blockers in a snapshot, gives each a reason code, and proposes the write that would remove
// it. It is pure: it calls nothing and reads no clock. All that a driver can change is in Options, and it allows nothing.
package classify

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/write"
)

// Options are the choices on which a reason code can depend.
type Options struct {
	AlsoDelete []props.Extra
	// ProtectedVPCs holds the ids of the VPCs in which nothing may be changed.
	ProtectedVPCs []string
	// Started is when the sweep began. It stands in for the last activity of a teardown in which nothing is running.
	Started time.Time
	// LastRelease, unless zero, says that a service which will not have released its ENIs by then is not waited for.
	LastRelease time.Time
	// DenialBlocks makes an ENI blocked as soon as the look-up of its owner is denied. Otherwise an attached one is waited for.
	DenialBlocks bool
	// Vouched says that a person reads the plan and answers a question, and so can vouch for what enisweep cannot check.
	Vouched bool
}

// OptedIn reports whether AlsoDelete names the kind.
func (o Options) OptedIn(extra props.Extra) bool { return slices.Contains(o.AlsoDelete, extra) }

// History is what earlier passes have learnt.
type History struct {
	Memory   memory.Memory
	Attempts write.Attempts
}

// Result is all that follows from one snapshot. Nothing changes it, but that later steps add to Next.
type Result struct {
	*Snapshot
	Options
	History
	Progress

	// Findings holds every blocker, also those that block no target.
	Findings []*Finding
	// Disputed holds what may not block at all. It is among the Findings instead if it would make a write vain.
	Disputed []*Finding
	Groups   map[string]*Group
	// Confirmed says that the previous pass also read everything, and found the same.
	Confirmed bool
	// Next is the memory for the next pass.
	Next memory.Next

	// Unread holds the resources that stand for others which have not been read.
	Unread []*teardown.Resource
	// WantedNetwork is what Snapshot.OtherNetwork must hold for AllNetworkRead.
	WantedNetwork  []string
	AllNetworkRead bool
}

// classifier applies the rules, each of which is a table in a file rules_*.go. The first row that applies decides.
type classifier struct {
	*Result
	claims claims
	infer  inference
	order  groupOrder

	otherNetwork  map[string]bool
	firstAttached map[ownerKey]string // see firstToDetach
	detachWorks   bool
}

// Classify gives every blocker in the snapshot a reason code.
func Classify(snap *Snapshot, history History, options Options) *Result {
	r := &Result{Snapshot: snap, Options: options, History: history, Progress: readProgress(snap.Teardown, options.Started)}
	r.Unread = snap.Teardown.Select(func(resource *teardown.Resource) bool { return resource.Unread })
	c := classifier{
		Result: r, claims: claims{snap, len(r.Unread) > 0}, infer: newInference(snap, options), order: newGroupOrder(snap),
		firstAttached: map[ownerKey]string{}, detachWorks: history.Attempts.Worked(write.DetachENI),
	}
	c.findOtherNetwork()
	c.describeGroups()
	c.applyRules()

	if slices.ContainsFunc(r.Findings, (*Finding).IsLastBlockerOfTarget) {
		r.Findings, r.Disputed = append(r.Findings, r.Disputed...), nil
	}
	fingerprint := r.fingerprint()
	r.Confirmed = snap.Fresh.Everything && reread.Confirms(history.Memory.Since(memory.Unchanged, fingerprint), snap.Began)
	r.noteBlockedTargets()
	c.remember(fingerprint)
	return r
}

func (c *classifier) findOtherNetwork() {
	c.otherNetwork = map[string]bool{}
	for _, id := range c.OtherNetwork {
		c.otherNetwork[id] = c.Teardown.EC2Resource(id).Pending()
	}
	c.AllNetworkRead = len(c.Unread) == 0
	for _, r := range networkToDelete(c.Teardown) {
		if c.Teardown.Depth(r.ID) == teardown.None {
			c.WantedNetwork = append(c.WantedNetwork, r.ID)
			c.AllNetworkRead = c.AllNetworkRead && c.otherNetwork[r.ID]
		}
	}
}

// networkToDelete returns the teardown's security groups, subnets and VPCs that will be deleted, and have not been yet.
func networkToDelete(t *teardown.Teardown) []*teardown.Resource {
	return t.Select(func(r *teardown.Resource) bool {
		return r.Network() && network.KindOf(r.ID) != "" && !r.Deleted() && t.WillBeDeleted(r.ID)
	})
}

// applyRules goes from ENIs to rules to security groups, because each can keep the next from being removed.
func (c *classifier) applyRules() {
	for _, e := range c.ENIs {
		left := c.add(c.findENI(e))
		for _, id := range e.Groups {
			if g := c.Groups[id]; g != nil {
				g.ENIs.add(left)
			}
		}
	}
	for i, x := range c.Dependencies {
		left := c.add(c.findDependency(&c.Dependencies[i]))
		if g := c.Groups[x.ID]; g != nil {
			g.Associations.add(left)
		}
	}
	for i, r := range c.Rules {
		f := c.findRule(&c.Rules[i])
		// A rule with no finding is one that the teardown deletes, which until it is idle may happen at any moment.
		left := c.add(f) && (f != nil || c.Idle)
		if g := c.Groups[r.ReferencedGroupID]; g != nil {
			g.Rules.add(left)
		}
	}
	for _, g := range c.SecurityGroups {
		c.add(c.findGroup(c.Groups[g.ID]))
	}
	for _, tg := range c.TargetGroups {
		c.add(c.findTargetGroup(tg))
	}
}

// add keeps a finding, unless it is nil, and reports whether the sweep leaves that thing as it is.
func (c *classifier) add(f *Finding) (left bool) {
	if f == nil {
		return true
	}
	c.Findings = append(c.Findings, f)
	return f.LeftAlone
}

// newFinding starts the finding for something that blocks the candidates. It returns
// nil if none of them is a target that may be deleted, or in Snapshot.OtherNetwork.
func (c *classifier) newFinding(id string, kind network.Kind, candidates ...string) *Finding {
	f := Finding{ID: id, Kind: kind}
	for _, candidate := range candidates {
		depth := c.Teardown.Depth(candidate)
		if depth > teardown.None {
			f.Targets, f.Depth = append(f.Targets, candidate), max(f.Depth, depth)
		}
		// A gateway attachment can be retained by itself, so it neither justifies a write nor holds one up.
		if depth == teardown.Full && network.AttachedVPC(candidate) == "" || c.otherNetwork[candidate] {
			f.BlocksDeletionOf = append(f.BlocksDeletionOf, candidate)
		}
	}
	switch {
	case len(f.Targets) > 0:
		return &f
	case len(f.BlocksDeletionOf) > 0:
		f.Targets, f.Depth, f.BlocksNoTarget = f.BlocksDeletionOf, teardown.Full, true
		return &f
	}
	return nil
}

// conclude gives a finding the code that its rule chose. If that code is the reason for a write, it proposes w.
func (c *classifier) conclude(f *Finding, code report.Code, w write.Write) *Finding {
	switch {
	case !IsWrite(code):
		f.Code = code
	case c.InProtectedVPC(f) && w.Op == write.DetachENI:
		f.Code = report.AwaitingRelease
	case c.InProtectedVPC(f):
		w.Reason = code
		f.Code, f.Write = report.ProtectedVPC, new(w) // it will be refused, and the fix tells a person how to make it
	default:
		w.Reason = code
		f.Write, f.Attempt = new(w), c.Attempts[w.Key]
		f.Code = c.codeAfterAttempts(f)
	}
	f.LeftAlone = c.leavesAlone(f)
	return f
}

func (c *classifier) codeAfterAttempts(f *Finding) report.Code {
	switch a := f.Attempt; {
	case a == nil:
	case a.Result == report.Denied:
		return report.WriteDenied
	case a.Result == report.Refused && f.Write.Op == write.DetachENI:
		return report.DetachRefused
	case a.Result == report.Refused:
		return report.WriteRefused
	case !a.Due(c.Began):
		return report.BeingRemoved
	}
	return f.Write.Reason
}

// InProtectedVPC reports whether nothing may be changed in the blocker's VPC.
func (r *Result) InProtectedVPC(f *Finding) bool {
	return slices.Contains(r.ProtectedVPCs, f.VPC()) || r.VPCTags[f.VPC()].Keep()
}
