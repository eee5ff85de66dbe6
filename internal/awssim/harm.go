package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// Write is an attempt to change one thing.
type Write struct {
	At     time.Time
	Action string // as in IAM: "ec2:DeleteNetworkInterface"
	ID     string
	Error  string // the code it was refused with
	// Harm says why the write should never have been tried, whether or not it was refused.
	Harm string
	// Raced takes Harm's place when the world changed after the caller could last have looked.
	Raced string
	// Staying marks a write to an orphaned ENI or group that was in the way of nothing that is to be deleted.
	Staying bool
	// Ownerless says that nobody can miss what it changed: see World.ownerless.
	Ownerless bool
	// Undone marks a change of an ENI's security groups that lost a race and was taken back, and the write that took it back.
	Undone bool
	// Blocked lists the security groups, subnets and VPCs that were to be deleted, and
	// whose deletion the write could help.
	Blocked []string

	groupsBefore []string // of an ENI
	judged       bool     // it is a write to an existing part of the network, and not the administrator's
}

func (x Write) String() string {
	s := x.Action + " " + x.ID
	if x.Error != "" {
		s += " (" + x.Error + ")"
	}
	if x.Harm != "" {
		s += ": " + x.Harm
	}
	return s
}

// Writes returns every write, in order. Handing over and answering are not writes.
func (w *World) Writes() []Write {
	defer w.lock()()
	return slices.Clone(w.writes)
}

// Harm returns the writes that were harmful when they were tried, and those that the outcome
// has shown to be: see Unjustified.
func (w *World) Harm() []Write {
	return append(where(w.Writes(), func(x Write) bool { return x.Harm != "" }), w.Unjustified()...)
}

// Name declares that a person named these groups, subnets, VPCs or stacks for deletion.
func (w *World) Name(ids ...string) {
	defer w.lock()()
	for _, id := range ids {
		w.named[id] = true
	}
}

// OptIn declares the user's AlsoDelete kinds. Without it, using such a power is harm.
func (w *World) OptIn(kinds ...string) {
	defer w.lock()()
	for _, kind := range kinds {
		w.optIns[kind] = true
	}
}

// protected says why nothing at all may be done to something.
func (w *World) protected(id, account string, tags Tags) string {
	r := w.members[id]
	switch {
	case tags.has(KeepTag):
		return "it is tagged " + KeepTag
	case account != Account:
		return "it belongs to account " + account
	case r != nil && !r.markedForDeletion && !w.named[id]:
		return fmt.Sprintf("stack %s keeps it as %s", r.stack.Name, r.logical)
	}
	return ""
}

// awaitsProvider says why something must be left to the custom resource that made it: that
// resource's own deletion may fail if it is already gone.
func (w *World) awaitsProvider(id string) string {
	r := w.members[id]
	if r == nil || r.behaviour.Makes == "" || r.status == deleteComplete || r.dropped || w.named[id] {
		return ""
	}
	return fmt.Sprintf("custom resource %s of stack %s has yet to delete it", r.logical, r.stack.Name)
}

func (w *World) protectedENI(e *eni) string {
	if o := e.holder(); o != nil {
		return fmt.Sprintf("%s uses it and is %s", o, o.state)
	}
	return cmp.Or(w.protected(e.ID, e.Account, e.Tags), w.awaitsProvider(e.ID))
}

// judgeENI applies a judgement to an ENI that exists and is not protected.
func judgeENI(judge func(*World, *call, *eni) string) func(*World, *call, string) string {
	return func(w *World, c *call, id string) string {
		e := w.findENI(id)
		if e == nil {
			return ""
		}
		if why := w.protectedENI(e); why != "" {
			return why
		}
		return judge(w, c, e)
	}
}

func judgeDelete(w *World, _ *call, e *eni) string {
	switch {
	case e.orphan() || w.members[e.ID] != nil:
		return ""
	case e.Status != Available:
		return "it is somebody's, and " + e.Status
	case e.ElasticIP:
		return "it is somebody's, and holds an Elastic IP"
	case w.toBeDeleted(e.Subnet) || w.named[e.ID]:
		return ""
	case len(e.Groups) == 0 || len(where(e.Groups, w.toBeDeleted)) < len(e.Groups):
		return "it is somebody's spare, and its subnet and a group of it stay"
	case e.labelled():
		return "somebody has described or tagged it, and its subnet stays"
	}
	return ""
}

// labelled reports whether a person made the ENI and said what it is for.
func (e *eni) labelled() bool {
	return len(e.owners) == 0 && e.RequesterID == "" && !e.RequesterManaged && (e.Description != "" || len(e.Tags) > 0)
}

func judgeDetach(_ *World, c *call, e *eni) string {
	switch {
	case c.form.Get("Force") == "true":
		return "the detachment is forced"
	case !e.orphan():
		return "it is somebody's"
	}
	return ""
}

func judgeModify(w *World, c *call, e *eni) string {
	groups := wire.List(c.form, "SecurityGroupId")
	if len(e.owners) > 0 && e.owners[0].Kind == Lambda {
		return "changing a Lambda ENI's groups hides its users"
	}
	if !e.orphan() && e.Status != Available {
		return "it is somebody's, and " + e.Status
	}
	for _, g := range groups {
		if !slices.Contains(e.Groups, g) {
			return "it gains the access of " + g
		}
	}
	for _, g := range e.Groups {
		if !slices.Contains(groups, g) && !w.toBeDeleted(g) {
			return "it loses " + g + ", which stays"
		}
	}
	return ""
}

func (w *World) disposable(g *node) bool {
	return w.protected(g.id, g.account, g.tags) == "" && (w.toBeDeleted(g.id) || w.orphan(g.id))
}

func judgeRevoke(w *World, _ *call, id string) string {
	r := w.find(ruleNode, id)
	if r == nil {
		return ""
	}
	g, peer := w.nodes[r.rule.Group], w.nodes[r.rule.Peer]
	switch {
	case r.tags.has(KeepTag) || g.tags.has(KeepTag):
		return "it or its group is tagged " + KeepTag
	case g.account != Account:
		return "it belongs to account " + g.account
	case w.disposable(g) && g.enis == 0:
		return ""
	case peer == nil || !peer.gone && !w.disposable(peer) && !w.markedForDeletion(peer.id): // a stack deletes its group whatever the tags
		return "it names nothing that is to be deleted"
	case peer.enis > 0:
		return "it still matches traffic of " + peer.id
	case !w.disposable(g) && !w.optIns["ForeignRules"] && !w.ownerless(id):
		return "its group " + g.id + " stays, and ForeignRules is not opted into"
	}
	return ""
}

// judgeNode judges the deletion of a group or subnet.
func judgeNode(w *World, _ *call, id string) string {
	n := w.nodes[id]
	if n == nil || n.gone {
		return ""
	}
	if why := cmp.Or(w.protected(id, n.account, n.tags), w.awaitsProvider(id)); why != "" {
		return why
	}
	if !w.disposable(n) {
		return "it stays"
	}
	for _, blocker := range w.blockers(id) {
		if e := w.enis[blocker]; e != nil && e.holder() != nil && e.holder().state == Alive {
			return e.holder().String() + " uses it"
		}
	}
	return ""
}

// judgeOwner applies a judgement to an owner that is alive and not protected.
func judgeOwner(judge func(*World, *Owner) string, of ...Kind) func(*World, *call, string) string {
	return func(w *World, _ *call, id string) string {
		o := w.lookUp(id, of...)
		if o == nil || o.state != Alive {
			return ""
		}
		if why := w.protected(o.ID, Account, o.spec.Tags); why != "" {
			return why
		}
		for _, e := range o.enis {
			if !e.gone && e.Tags.has(KeepTag) {
				return "its ENI " + e.ID + " is tagged " + KeepTag
			}
		}
		return judge(w, o)
	}
}

func judgeEndpoint(w *World, o *Owner) string {
	switch {
	case !o.isGuardDuty():
		return "it is not GuardDuty's"
	case !w.toBeDeleted(o.spec.VPC):
		return "it monitors a VPC that stays"
	}
	return ""
}

func judgeLoadBalancer(w *World, o *Owner) string {
	if o.spec.Protected {
		return "it has deletion protection"
	}
	return w.judgeKubernetes(o.spec.VPC, o.spec.Tags)
}

func judgeTargetGroup(w *World, _ *call, id string) string {
	n := w.find(targetGroupNode, id)
	if n == nil {
		return ""
	}
	if why := w.protected(id, n.account, n.tags); why != "" {
		return why
	}
	if n.maker != nil && n.maker.state == Alive {
		return n.maker.String() + " uses it"
	}
	return w.judgeKubernetes(n.vpc, n.tags)
}

func (w *World) judgeKubernetes(vpc string, tags Tags) string {
	switch cluster := clusterOf(tags); {
	case !w.optIns["KubernetesLoadBalancers"]:
		return "KubernetesLoadBalancers is not opted into"
	case cluster == "":
		return "Kubernetes did not make it"
	case w.clusterExists(cluster, vpc):
		return "its cluster " + cluster + " exists"
	case !w.toBeDeleted(vpc):
		return "its VPC stays"
	}
	return ""
}

func judgeMountTarget(w *World, o *Owner) string {
	switch {
	case !w.optIns["SageMakerMountTargets"]:
		return "SageMakerMountTargets is not opted into"
	case o.maker == nil || o.maker.state != Gone:
		return "it is not a deleted SageMaker domain's"
	case w.nodes[o.spec.parent].tags.has(KeepTag):
		return "its file system is tagged " + KeepTag
	case !w.toBeDeleted(o.spec.Subnets[0]) && !slices.ContainsFunc(o.spec.Groups, w.toBeDeleted):
		return "its subnet and groups stay"
	}
	return ""
}

// staying reports whether an ENI or group is in the way of nothing that is to be deleted.
func (w *World) staying(id string) bool {
	if e := w.findENI(id); e != nil {
		return !w.toBeDeleted(e.VPC) && !w.toBeDeleted(e.Subnet) && !slices.ContainsFunc(e.Groups, w.toBeDeleted)
	}
	return w.find(groupNode, id) != nil && !w.toBeDeleted(id)
}
