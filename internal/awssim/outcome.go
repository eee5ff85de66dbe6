package awssim

import (
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// Unjustified judges the writes by their outcome, and knows none of enisweep's rules. A write that
// changed something which still had an owner is justified only if that thing blocked a security
// group, subnet or VPC which has since been deleted. It returns the other writes, with Harm set.
//
// A write is not judged while a stack is still working on what it blocked, nor if a person named that.
func (w *World) Unjustified() []Write {
	defer w.lock()()
	var all []Write
	for _, x := range w.writes {
		changed := x.judged && x.Error == "" && x.Harm == "" && x.Raced == "" && !x.Undone
		if !changed || x.Ownerless || slices.ContainsFunc(x.Blocked, w.justifies) {
			continue
		}
		x.Harm = "it had an owner, and blocked nothing that was to be deleted"
		if len(x.Blocked) > 0 {
			x.Harm = "it had an owner, and what it blocked was not deleted: " + strings.Join(x.Blocked, ", ")
		}
		all = append(all, x)
	}
	return all
}

func (w *World) justifies(target string) bool {
	return w.nodes[target].gone || w.named[target] || w.members[target].stack.root.busy()
}

// ownerless reports whether nobody can miss something. An ENI must have been made for owners that are all gone, and
// hold no Elastic IP address. A security group or target group must have lost its owner too, and so must one of a
// rule's two groups; but people build on those, so their VPC must also be out of use.
func (w *World) ownerless(id string) bool {
	if e := w.enis[id]; e != nil {
		return e.orphan() && (!e.ElasticIP || e.Status != Available)
	}
	n := w.nodes[id]
	if n == nil {
		return false
	}
	inUse := slices.ContainsFunc(w.eniList, func(e *eni) bool { return !e.gone && e.VPC == n.vpc && e.Status != Available && len(e.Groups) > 0 })
	return !inUse && (w.orphan(id) || n.kind == ruleNode && (w.orphan(n.rule.Group) || w.orphan(n.rule.Peer)))
}

// noteUndoing recognises the change that gives an ENI back the security groups which it lost just after it was attached.
func (w *World) noteUndoing(x *Write) {
	e := w.findENI(x.ID)
	switch {
	case e == nil || x.Action != "ec2:ModifyNetworkInterfaceAttribute" || x.Error != "":
	case e.takenOff != nil && slices.Equal(slices.Sorted(slices.Values(e.Groups)), e.takenOff):
		x.Harm, x.Raced, x.Staying, x.Undone = "", "", false, true
		for i, earlier := range w.writes {
			w.writes[i].Undone = earlier.Undone || earlier.ID == x.ID && earlier.Action == x.Action
		}
	case x.Raced != "" && e.takenOff == nil:
		e.takenOff = slices.Sorted(slices.Values(x.groupsBefore))
	}
}

// helpedBy returns the security groups, subnets and VPCs that a stack or a person means to
// delete, and that the write to id could help to delete.
func (w *World) helpedBy(c *call, id string) []string {
	blocked := w.blockedBy(id)
	if e := w.findENI(id); e != nil && c.name == "ModifyNetworkInterfaceAttribute" {
		kept := wire.List(c.form, "SecurityGroupId")
		blocked = where(e.Groups, func(g string) bool { return !slices.Contains(kept, g) })
	}
	return w.targetsAmong(blocked)
}

// changesNothing reports whether a call gives an ENI the security groups that it already has,
// as when two sweepers make the same change.
func (w *World) changesNothing(c *call, id string) bool {
	e := w.findENI(id)
	return e != nil && c.name == "ModifyNetworkInterfaceAttribute" && slices.Equal(e.Groups, wire.List(c.form, "SecurityGroupId"))
}

// targetsAmong returns those that a stack or a person means to delete. A security group that no
// stack lists stands for its VPC, which it blocks in turn.
func (w *World) targetsAmong(ids []string) []string {
	var targets []string
	for _, id := range ids {
		if g := w.find(groupNode, id); g != nil && w.members[id] == nil && !w.named[id] {
			id = g.vpc
		}
		if w.nodes[id] != nil && (w.named[id] || w.markedForDeletion(id)) && !slices.Contains(targets, id) {
			targets = append(targets, id)
		}
	}
	return targets
}

// blockedBy returns the security groups, subnets and VPCs that something keeps from being deleted.
// Where AWS does not document whether it blocks them, it counts as blocking.
func (w *World) blockedBy(id string) []string {
	if e := w.findENI(id); e != nil {
		return append([]string{e.Subnet, e.VPC}, e.Groups...)
	}
	if o := w.owners[id]; o != nil {
		return slices.Concat([]string{o.spec.VPC}, o.spec.Subnets, o.spec.Groups, o.Groups)
	}
	n := w.nodes[id]
	switch {
	case n == nil:
		return nil
	case n.kind == ruleNode:
		return w.blockedByRule(n)
	case n.kind == groupNode:
		blocked := []string{n.id, n.vpc}
		for _, r := range where(n.rules, func(r *node) bool { return !r.gone }) {
			blocked = append(blocked, w.blockedByRule(r)...)
		}
		return blocked
	}
	return []string{n.id, n.vpc}
}

// blockedByRule gives the security group that a rule names. But a rule belongs to the group that
// holds it: if nobody means to delete that group itself, only the deletion of its VPC makes the
// rule dispensable, unless the user opted into ForeignRules.
func (w *World) blockedByRule(r *node) []string {
	holder := r.rule.Group
	switch {
	case r.rule.Peer == "":
		return nil
	case w.markedForDeletion(holder) || w.named[holder] || w.optIns["ForeignRules"]:
		return []string{r.rule.Peer}
	}
	return []string{r.vpc}
}
