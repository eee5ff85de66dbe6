package decide

import (
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/stack"
)

// Depth is how far the sweeper may go in a target.
type Depth int

// The depths.
const (
	None    Depth = iota // the target stays, and is not touched
	Orphans              // it may be deleted and may stay, so only orphans are removed
	Full                 // it will be deleted
)

func (d Depth) String() string { return [...]string{"none", "orphans", "full"}[d] }

// Basis is why a target has its depth.
type Basis int

// The bases.
const (
	StackNotRead Basis = iota
	TargetGone
	NotInStack
	Unaffected
	Retained
	HasSweeper
	StackKept
	PolicyUnknown
	RemovedFromStack
	InRetry
	AssumedDeleted
	GivenWithoutStack
	DeletedWithStack
)

// Target is a security group, subnet, VPC or ENI that the sweep was given.
type Target struct {
	ID    string
	Depth Depth
	Basis Basis
}

// Scope answers "will it be deleted?" for each of the request's targets. existing, unless
// nil, holds the tags of those targets that exist and that the stack does not list.
func Scope(req Request, tree *stack.Tree, existing map[string]network.Tags) []Target {
	targets := make([]Target, len(req.Targets))
	for i, id := range req.Targets {
		targets[i].ID = id
		targets[i].Depth, targets[i].Basis = depthOf(id, req, tree, existing)
	}
	if req.Watches {
		narrowToWatched(targets, tree)
	}
	return targets
}

// narrowToWatched takes from a watch the targets that are not its to sweep, and all of them once the stack has come to rest.
func narrowToWatched(targets []Target, tree *stack.Tree) {
	withSweeper := tree.WithSweeper()
	for i, t := range targets {
		switch member := tree.Member(t.ID); {
		case member == nil || t.Basis == TargetGone || t.Basis == Retained:
		case withSweeper[t.ID]:
			targets[i] = Target{t.ID, None, HasSweeper}
		case member.Stack.Kept():
			targets[i] = Target{t.ID, None, StackKept}
		case !tree.Root().Status.Removing():
			targets[i] = Target{t.ID, None, Unaffected}
		}
	}
}

func depthOf(id string, req Request, tree *stack.Tree, existing map[string]network.Tags) (Depth, Basis) {
	member := tree.Member(id)
	tags, exists := existing[id]
	switch {
	case member != nil && member.Deleted(), member == nil && existing != nil && !exists:
		return None, TargetGone
	case tree == nil:
		return req.DepthWithoutStack, GivenWithoutStack
	case member == nil && tree.Root().Status.CleaningUp() && tree.Stack(tags.Stack()) != nil:
		return Orphans, RemovedFromStack
	case member == nil && req.AssumeDeleted && (tree.Root().Status.Deleting() || tree.AssumedDeleted == tree.Root()):
		return Orphans, AssumedDeleted
	case member == nil:
		return None, NotInStack
	}
	switch tree.Disposition(member) {
	case stack.WillBeDeleted:
		return Full, DeletedWithStack
	case stack.RemovedFromStack:
		return Orphans, RemovedFromStack
	case stack.InRetry:
		return Orphans, InRetry
	case stack.Retained:
		return None, Retained
	case stack.Unaffected:
		return None, Unaffected
	}
	return None, PolicyUnknown
}

// willBeDeleted reports whether a security group, subnet or VPC is certain to be deleted
// by CloudFormation or by the person who named it, whether or not it is a target.
func (d *decider) willBeDeleted(id string) bool {
	if member := d.Stack.Member(id); member != nil {
		return d.Stack.Disposition(member) == stack.WillBeDeleted
	}
	return d.depths[id] == Full
}

// deletedNetwork returns the security groups, subnets and VPCs that an owner must be taken out of.
func (d *decider) deletedNetwork() map[string]bool {
	ids := map[string]bool{}
	for _, t := range d.Targets {
		ids[t.ID] = t.Depth > None
	}
	for _, id := range d.wantedOthers {
		ids[id] = true
	}
	return ids
}

// staysInStack reports whether the stack has the resource and will not delete it.
func (d *decider) staysInStack(id string) bool {
	member := d.Stack.Member(id)
	return member != nil && !d.Stack.Disposition(member).MayBeDeleted()
}

// newFinding starts the finding for something that blocks the candidates. It returns
// nil if none of them is a target that may be deleted, or one of Snapshot.Others.
func (d *decider) newFinding(id string, kind network.Kind, candidates ...string) *Finding {
	f := Finding{ID: id, Kind: kind}
	for _, candidate := range candidates {
		depth := d.depths[candidate]
		if depth > None {
			f.Targets, f.Depth = append(f.Targets, candidate), max(f.Depth, depth)
		}
		// A gateway attachment can be retained by itself, so it neither justifies a write nor holds one up.
		if depth == Full && network.AttachedVPC(candidate) == "" || d.others[candidate] {
			f.prevents = append(f.prevents, candidate)
		}
	}
	switch {
	case len(f.Targets) > 0:
		return &f
	case len(f.prevents) > 0:
		f.Targets, f.Depth, f.outside = f.prevents, Full, true
		return &f
	}
	return nil
}
