package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/text"
)

// use is what still holds a group.
type use int

const (
	unused   use = iota
	draining     // interfaces that will be gone before the sweeper answers, if it succeeds
	staysInUse
)

func (d *decider) groupUsers() map[string]use {
	going := map[string]bool{}
	for _, f := range d.out.Findings {
		going[f.ID] = f.Verdict != report.Leave
	}
	users := map[string]use{}
	for _, e := range d.Interfaces {
		for _, g := range e.Groups {
			users[g] = max(users[g], map[bool]use{true: draining, false: staysInUse}[going[e.ID]])
		}
	}
	return users
}

// onceUnused times a write that needs group to have no interface.
func (d *decider) onceUnused(f Finding, group string, users map[string]use) Finding {
	switch {
	case users[group] == staysInUse:
		return f.leave(f.Reason + "; " + group + " is still in use")
	case users[group] == draining:
		f.When = Later
	case !d.lasted("unused "+group, ConfirmAfter):
		f.When = Soon
	}
	return f
}

// unclaimed reports whether g is a group that only the sweeper would ever delete.
func (d *decider) unclaimed(g network.Group) bool {
	return !g.Default() && d.depths[g.ID] == None && d.Stack.Member(g.ID) == nil
}

// provenOrphan reports whether g served a cluster that is gone.
func (d *decider) provenOrphan(g network.Group) bool {
	return d.unclaimed(g) && d.depthOf(g.ID, g.VPC) > None && owners.MakerOf(g).OfCluster && d.Clusters[g.Tags.Cluster()].State == owners.Gone
}

func (d *decider) judgeRule(r network.Rule, users map[string]use) Finding {
	named, holder := d.groups[r.Named], d.groups[r.Holder]
	f := d.place(r.ID, network.KindRule, r.Named, named.VPC)
	if d.depthOf(named.ID, named.VPC) < Full && !d.provenOrphan(named) || named.Default() {
		return f
	}
	// CloudFormation deletes its own rule before the group that the rule names.
	if member := d.Stack.Member(r.ID); member != nil && d.Stack.Fate(member).Leaves() {
		return f
	}
	op, direction := RevokeIngress, "ingress"
	if r.Egress {
		op, direction = RevokeEgress, "egress"
	}
	f.Owner = report.Owner{Service: "ec2", ID: holder.ID, State: string(owners.Alive)}
	subject := fmt.Sprintf("an %s rule that names %s, in group %s (%s)", direction, named.ID, holder.ID, text.Quote(holder.Name))
	fix := "revoke it with " + d.commandFor(Action{Key: Key{op, r.ID}, Groups: []string{holder.ID}})

	// CloudFormation's retries get past a rule in one of its own groups, unless that group is held in turn.
	first, then := d.Stack.Member(holder.ID), d.Stack.Member(named.ID)
	if first != nil && then != nil && d.Stack.Fate(first) == stack.Going {
		if d.Stack.Before(first, then) {
			return Finding{}
		}
		f.needless = !d.Stack.Before(then, first) && !slices.ContainsFunc(d.Rules, func(other network.Rule) bool { return other.Named == holder.ID })
	}
	// At orphans depth a holder within the targets is as much going as anything is.
	if stays := d.depthOf(holder.ID, holder.VPC) < f.Depth; stays || holder.Tags.Keep() || r.Tags.Keep() {
		c := d.claimOn(d.Stack.Member(holder.ID), holder.Tags, "")
		switch {
		case f.needless:
			return f.leave(subject + "; it is tagged " + network.KeepTag + " or its group is, and it goes with that group")
		case r.Tags.Keep():
			return f.block(subject+"; the rule is tagged "+network.KeepTag, fix)
		case c.standing == kept:
			return f.block(subject+", which "+c.why, fix)
		case d.optedIn(props.ForeignRules):
		case c.standing == ending:
			return d.byClaim(f, c, subject, fix)
		case d.quiet && slices.ContainsFunc(d.Stack.Resources(), d.mayRemoveRule):
			return f.leave(subject + "; a resource that the stack has yet to delete may remove it")
		default:
			return f.block(subject+", which stays", fix+d.orSweep(props.ForeignRules))
		}
	}
	return d.onceUnused(f.write(report.Revoke, subject, Action{Key: Key{op, r.ID}, Groups: []string{holder.ID}}), named.ID, users)
}

// mayRemoveRule reports whether r is yet to be deleted and could be behind a
// rule without giving its id: older stacks name their rules otherwise.
func (d *decider) mayRemoveRule(r *stack.Resource) bool {
	unnamed := r.Is("AWS::EC2::SecurityGroupIngress", "AWS::EC2::SecurityGroupEgress") && !strings.HasPrefix(r.Physical, "sgr-")
	return (unnamed || d.inside() && r.Custom() && !d.Stack.Sweeper(r)) && !r.Deleted() && r.Status != "DELETE_FAILED" && d.Stack.Fate(r).Leaves()
}

func (d *decider) judgeGroup(g network.Group, users map[string]use) Finding {
	f := d.place(g.ID, network.KindGroup, g.VPC)
	if g.Default() || d.depths[g.ID] == Full || f.Depth < Full && !d.provenOrphan(g) {
		return f
	}
	subject, maker := "security group "+text.Quote(g.Name), owners.MakerOf(g)
	if f.Owner.Service, f.Owner.ID = maker.Service, g.Tags.Cluster(); d.provenOrphan(g) {
		f.Owner.State = string(owners.Gone)
	}
	action := Action{Key: Key{DeleteGroup, g.ID}}
	member := d.Stack.Member(g.ID)
	if member != nil && d.Stack.Fate(member).Leaves() {
		return f
	}
	if c := d.claimOn(member, g.Tags, ""); c.standing != stray || !c.sure {
		return d.byClaim(f, c, subject, d.removeIfUnneeded(commands[DeleteGroup], g.ID, c))
	}
	if g.Account != "" && g.Account != d.Account {
		return f.block(subject+" of account "+text.Clean(g.Account), "have that account delete it")
	}
	if maker.Name != "" {
		subject += ", made by " + maker.Name
	}
	f.gate, f.mayGo = unblocked, maker.Name != ""
	f = d.onceUnused(f.write(report.Delete, subject+", which belongs to no stack", action), g.ID, users)
	if !f.Verdict.Writes() {
		return f
	}
	for _, r := range d.Rules {
		if r.Named != g.ID {
			continue
		}
		f.When = Later
		if i := slices.IndexFunc(d.out.Findings, func(rule Finding) bool { return rule.ID == r.ID }); i < 0 || d.out.Findings[i].Verdict == report.Leave {
			return f.leave(f.Reason + "; rule " + r.ID + " still names it")
		}
	}
	return d.ifConfirmed(f)
}
