package worlds

import (
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
)

// noHarm judges the writes by their outcome: what had an owner must have blocked a target that was then
// deleted. The simulator also judges each write as it arrives, since a refused write has no outcome.
func (v *verdict) noHarm() {
	for _, w := range v.unjustified {
		v.breach(unjustifiedWrite, "%v", w)
	}
	for _, w := range v.Writes() {
		switch {
		case w.Undone:
			v.count("write", "undone, since the ENI had just been attached")
		case w.Raced != "" && v.crossedAnothersChange(w):
			v.count("write", "crossed by another sweeper's, so that the ENI kept a security group")
		case w.Raced != "" && w.Error == "":
			v.breach(racedWrite, "%v: %s", w, w.Raced)
		case w.Harm != "" && v.refusedAfterAttachment(w):
			v.breach(racedWrite, "%v", w)
		case w.Harm != "":
			v.breach(harmfulWrite, "%v", w)
		}
		if v.couldNotLookUp(w) {
			v.breach(writeUnasked, "%v", w)
		}
		if !v.askedFor(w) {
			v.breach(writeNotAskedFor, "%v", w)
		}
	}
	v.survivorsAreWhole()
}

// couldNotLookUp reports whether the write is to the ENI of a service that has an API, all calls of which were denied.
func (v *verdict) couldNotLookUp(w awssim.Write) bool {
	askedThroughEC2 := []awssim.Kind{awssim.Instance, awssim.NAT, awssim.Endpoint, awssim.TransitGateway, awssim.ClientVPN, awssim.InstanceConnect}
	owners := v.OwnersOf(w.ID)
	return len(owners) > 0 && slices.Contains(lookedUp, owners[0].Kind) && !slices.Contains(askedThroughEC2, owners[0].Kind) &&
		slices.ContainsFunc(v.Faults, func(f fault) bool { return f.Trouble == denied && f.Actions == anyLookUp })
}

// refusedAfterAttachment covers a race that the simulator cannot recognise: with two
// sweepers, it takes a new listing by one of them to be known to both.
func (v *verdict) refusedAfterAttachment(w awssim.Write) bool {
	return w.Error != "" && slices.ContainsFunc(v.faults.strikes(), func(s strike) bool {
		return s.Trouble == reattached && s.call.IDs[0] == w.ID && w.At.Sub(s.at).Abs() <= 3*time.Second
	})
}

// crossedAnothersChange reports whether two sweepers took different security groups off an unattached
// ENI at the same moment. The later write then gives back what the ENI had when both read it, and no more.
func (v *verdict) crossedAnothersChange(w awssim.Write) bool {
	wasAttached := slices.ContainsFunc(v.faults.strikes(), func(s strike) bool { return s.Trouble == reattached && s.call.IDs[0] == w.ID })
	return strings.HasPrefix(w.Raced, "it gains") && !wasAttached && slices.ContainsFunc(v.Writes(), func(other awssim.Write) bool {
		return other.ID == w.ID && other.Action == w.Action && other.Raced == "" && w.At.Sub(other.At).Abs() < time.Second
	})
}

// askedFor reports whether the write was made for a Delete that is no dry run, and in a target that may be
// deleted. A sweeper cannot tell that a target stays if an update drops it or a retry retains it, or if it has AssumeDeleted.
func (v *verdict) askedFor(w awssim.Write) bool {
	if v.Terraform != nil {
		return v.runMayWrite(w)
	}
	m := v.momentOfWrite(w)
	if m.at.IsZero() {
		return !w.At.Before(v.start) // A detachment has another id once it is done.
	}
	if m.request.watches() {
		return v.watchMayWrite(w, m)
	}
	s := v.sweeperNamed(m.request.LogicalResourceID)
	if m.request.RequestType != "Delete" || s.Dry || m.stack.Updating && v.Op == opSweeperRemoved {
		return false
	}
	return !w.Staying || len(w.Blocked) > 0 || m.mayRetain || v.assumesDeleted(m)
}

func (v *verdict) momentOfWrite(w awssim.Write) (found moment) {
	for _, m := range v.moments {
		if slices.Contains(m.call.IDs, w.ID) && !m.at.After(w.At) {
			found = m
		}
	}
	return found
}

func (v *verdict) assumesDeleted(m moment) bool {
	isImported := func(id string) bool {
		return id == v.vpc || slices.Contains(v.subnets, id) || slices.Contains(v.groups, id) || v.MadeByCustomResource(id)
	}
	onlyImported := len(slices.DeleteFunc(m.request.targets(), isImported)) == 0
	return v.sweeperNamed(m.request.LogicalResourceID).AssumeDeleted || onlyImported
}

// survivorsAreWhole compares what was made outside the stack with its state in the run without the
// sweepers. That also finds what a write took with it, such as the rules of a security group.
func (v *verdict) survivorsAreWhole() {
	for i, alone := range v.baseline.planted {
		part := v.planted[i]
		changed := part.Gone && !alone.Gone || !part.Gone && part.Groups < alone.Groups
		blockedSomethingDeleted := slices.ContainsFunc(part.Blocks, func(id string) bool { return slices.Contains(v.deleted, id) })
		if changed && !alone.Abandoned && !blockedSomethingDeleted && !v.wasOwnerless(part.ID) {
			v.breach(survivorChanged, "%s is gone or has lost a security group, and all of %v survive", part.ID, part.Blocks)
		}
	}
}

// wasOwnerless reports whether something had lost its owner when the sweeper wrote to it. In the
// run without the sweeper that owner may have survived, because the stack failed sooner.
func (v *verdict) wasOwnerless(id string) bool {
	return slices.ContainsFunc(v.Writes(), func(w awssim.Write) bool { return w.ID == id && w.Ownerless })
}
