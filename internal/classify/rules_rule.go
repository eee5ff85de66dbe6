package classify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/fact"
	"github.com/enisweep/enisweep/internal/graph"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/write"
)

// findRule judges a security group rule, which blocks the group that it references.
func (c *classifier) findRule(r *network.Rule) *Finding {
	holder, referenced := c.Groups[r.GroupID], c.Groups[r.ReferencedGroupID]
	if holder == nil || referenced == nil || !referenced.mustGo() || c.Teardown.EC2Resource(r.ID).Pending() {
		return nil
	}
	f := c.newFinding(r.ID, network.KindRule, referenced.ID, referenced.VPC)
	if f == nil || f.Depth < teardown.Full && !referenced.orphan {
		return nil
	}
	f.Rule, f.Group = r, holder
	code := c.ruleRules(f, holder, referenced)
	if code == "" {
		return nil
	}
	w := write.Write{Key: write.Key{Op: write.RevokeIngress, ID: r.ID}, Groups: []string{holder.ID}}
	if r.Egress {
		w.Op = write.RevokeEgress
	}
	return c.conclude(f, code, w)
}

func (g *Group) mustGo() bool { return g.DeletedByOthers || g.orphan || g.deletedWithVPC }

// ruleRules is the table for a rule. It returns no code for a rule that is no blocker.
func (c *classifier) ruleRules(f *Finding, holder, referenced *Group) report.Code {
	t, ofHolder := c.Teardown, *holder.Ownership
	ofHolder.Of = OfGroup
	// A rule belongs to its group. Only where enisweep does not delete that group may a stack have the rule alone.
	ask := f.ID
	if holder.orphan || holder.deletedWithVPC {
		ask = ""
	}
	resource := cmp.Or(t.ResourceOrCustom(f.ID), t.EC2Resource(network.RulesBetween(holder.ID, referenced.ID)))
	itself := c.claims.of(OfBlocker, resource, f.Rule.Tags, ask)
	goesFirst := c.holderGoesFirst(holder, referenced)
	holderComesTooLate := t.Before(t.EC2Resource(referenced.ID), t.ResourceOrCustom(holder.ID))

	switch {
	case goesFirst == fact.Yes && t.Depth(holder.ID) == teardown.Full:
		return "" // the tool deletes the holder as soon as the sweeper has answered, and the rule with it
	case goesFirst == fact.Yes:
		return f.because(&ofHolder)
	case goesFirst == fact.NotRead:
		f.Ownership = &ofHolder
		return report.StackPending
	case holder.Account != t.Account:
		return report.OtherAccount
	case !itself.Unclaimed():
		return f.because(itself)
	case !holder.MayBeDeletedByOthers && !ofHolder.Class().MayStay() && !holderComesTooLate:
		return f.because(&ofHolder) // another stack, or a custom resource, may yet delete it
	case holder.Tags.Keep():
		return f.because(&Ownership{Of: OfGroup, Code: report.KeepTag})
	}

	f.Ownership = itself
	revocation := c.revocation(holder, referenced)
	switch {
	case revocation == "" && c.toolMayRemoveRule(holder):
		return report.PossibleOwnerPending
	case revocation == "":
		return report.ForeignRule
	case referenced.ENIs.anyLeft:
		return report.GroupInUse
	}
	return revocation
}

// revocation returns the grounds on which a rule of holder could be revoked, or "" if there are none.
func (c *classifier) revocation(holder, referenced *Group) report.Code {
	inNoStack := holder.Ownership.Unclaimed()
	switch {
	case referenced.orphan && (inNoStack || holder.MayBeDeletedByOthers):
		return report.RevokeOrphanRule
	case holder.DeletedByOthers:
		return report.RevokeRuleInDeleted
	case inNoStack && c.Teardown.WillBeDeleted(holder.VPC):
		return report.RevokeRuleInVPC
	case c.OptedIn(props.ForeignRules):
		return report.RevokeForeignRule
	}
	return ""
}

// holderGoesFirst says whether the tool gets past the rule by itself. It does if it
// deletes both groups, and nothing makes the holder wait for the group that it references.
func (c *classifier) holderGoesFirst(holder, referenced *Group) fact.Fact {
	first, then := c.Teardown.EC2Resource(holder.ID), c.Teardown.EC2Resource(referenced.ID)
	switch {
	case first == nil || then == nil || !holder.DeletedByOthers:
		return fact.No
	case c.Teardown.Before(first, then):
		return fact.Yes
	case c.order.waitingFor(referenced.ID)[holder.ID]:
		return fact.No
	}
	return fact.ReadIf(c.AllNetworkRead)
}

// toolMayRemoveRule reports whether a resource that the tool has yet to delete may take a rule of holder
// with it: the EKS cluster whose group that is, or a rule from before rules were known by their ids.
func (c *classifier) toolMayRemoveRule(holder *Group) bool {
	toCome := func(r *teardown.Resource) bool { return r.Pending() && r.State != teardown.Failed }
	if holder.Creator != nil && toCome(c.Teardown.ResourceByName([]string{holder.Tags.Cluster()}, owners.Cluster.Resources)) {
		return true
	}
	return c.Teardown.Has(func(r *teardown.Resource) bool {
		return r.Is("AWS::EC2::SecurityGroupIngress", "AWS::EC2::SecurityGroupEgress") && !strings.HasPrefix(r.ID, "sgr-") && toCome(r)
	})
}

// groupOrder is the order in which the teardown's security groups can be deleted.
type groupOrder struct {
	teardown   *teardown.Teardown
	groups     []string
	references map[[2]string]bool // from one group to another, by a rule that the tool does not remove
	known      map[string]map[string]bool
}

func newGroupOrder(snap *Snapshot) groupOrder {
	t := snap.Teardown
	o := groupOrder{t, OwnGroups(t), map[[2]string]bool{}, map[string]map[string]bool{}}
	for _, r := range snap.Rules {
		if t.EC2Resource(r.GroupID) != nil && !t.EC2Resource(r.ID).Pending() {
			o.references[[2]string{r.GroupID, r.ReferencedGroupID}] = true
		}
	}
	return o
}

// OwnGroups returns the ids of the security groups that the tool will delete, and has not yet.
func OwnGroups(t *teardown.Teardown) (ids []string) {
	for _, r := range networkToDelete(t) {
		ids = append(ids, r.ID)
	}
	return network.OfKind(ids, network.KindSecurityGroup)
}

// waitingFor returns the groups that cannot be deleted before this one, because of the tool's order or of rules.
func (o groupOrder) waitingFor(id string) map[string]bool {
	if o.known[id] == nil {
		o.known[id] = graph.Reach(id, func(first string) []string {
			return slices.DeleteFunc(slices.Clone(o.groups), func(then string) bool {
				inToolsOrder := o.teardown.Before(o.teardown.EC2Resource(first), o.teardown.EC2Resource(then))
				return !inToolsOrder && !o.references[[2]string{first, then}]
			})
		})
	}
	return o.known[id]
}
