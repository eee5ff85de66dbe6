package decide

import (
	"cmp"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// Ownership is what stacks and tags say about something that exists.
type Ownership struct {
	Of       Subject
	Code     report.Code
	Resource string // its logical id in this stack
	Stack    string // the name of another stack
	Problem  string // why CloudFormation could not be asked

	inNoStack Fact
	// ask is the id, of the resource or of the stack in its tags, to ask CloudFormation about.
	ask string
}

// Subject is what an Ownership is about.
type Subject uint8

// The subjects.
const (
	OfBlocker Subject = iota
	OfUsers           // of an ENI
	OfCreator         // the cluster or domain that created an ENI's owner, or the NAT gateway of a route table
	OfGroup           // the security group that holds a rule
)

func (o *Ownership) class() class { return classes[o.Code] }

// unclaimed reports whether nothing so far says that it is anybody's. CloudFormation may not have been asked yet.
func (o *Ownership) unclaimed() bool { return o.Code == report.NotInStack }

// lingerLimit is how long after a stack has deleted a resource its service may still be finishing the job.
const lingerLimit = time.Hour

// ownership weighs the stack's resource for a thing, if it has one, and the thing's tags. Not every
// resource has its stack's tags, so failing those CloudFormation is asked about id, unless that is empty.
func (d *decider) ownership(of Subject, resource *stack.Resource, tags network.Tags, id string) *Ownership {
	if resource != nil && resource.Deleted() && of != OfBlocker {
		if o := d.ownershipOfNamesake(of, resource, tags, id); o != nil {
			return o
		}
	}
	o := &Ownership{Of: of, inNoStack: No}
	// The keep tag binds enisweep, and does not stop CloudFormation.
	deletedDespiteTag := d.Stack.Pending(resource) || resource != nil && d.inThisStack(resource, of) == report.OutlivesResource
	switch {
	case tags.Keep() && !deletedDespiteTag:
		o.Code = report.KeepTag
		if resource == nil && d.Stack.Stack(tags.Stack()) == nil {
			o.ask = tags.Stack()
		}
		if m := d.Memberships[o.ask]; m.Status.Deleting() {
			o.Code, o.Stack = report.OtherStackDeleting, m.StackName
		}
	case resource != nil:
		o.Code, o.Resource = d.inThisStack(resource, of), resource.Logical
		if resource.Deleted() && of != OfBlocker && tags.Stack() == "" {
			o.ask = id // see ownershipOfNamesake
		}
	case d.Stack.Stack(tags.Stack()) != nil:
		o.Code = report.LeftByStack
	case tags.Stack() == "" && id == "":
		o.Code, o.inNoStack = report.NotInStack, Yes
	default:
		o.ask = cmp.Or(tags.Stack(), id)
		m := d.Memberships[o.ask]
		o.Code, o.inNoStack = d.inAnotherStack(m, tags.Stack() != "")
		o.Stack, o.Problem = m.StackName, m.Problem
	}
	return o
}

// ownershipOfNamesake is for an owner that exists under the name of a resource which this stack has deleted. A name can be used
// again, so its own tags and CloudFormation say whose it is. It returns nil if the owner is, or may well be, that resource.
func (d *decider) ownershipOfNamesake(of Subject, deleted *stack.Resource, tags network.Tags, id string) *Ownership {
	if d.Stack.Stack(tags.Stack()) != nil {
		return nil
	}
	o := d.ownership(of, nil, tags, id)
	// Not every resource has its stack's tags, and a service may take a while to finish a deletion.
	if inAStack := tags.Stack() != "" || d.Memberships[id].StackID != "" && !o.unclaimed(); !inAStack && d.recently(deleted.Updated) {
		return nil
	}
	return o
}

func (d *decider) inThisStack(r *stack.Resource, of Subject) report.Code {
	switch disposition := d.Stack.Disposition(r); {
	case disposition == stack.Retained:
		return report.RetainedByStack
	case disposition == stack.Unaffected:
		return report.StaysInStack
	case r.Deleted() && of != OfBlocker && d.recently(r.Updated):
		return report.OutlivesResource
	case r.Deleted():
		return report.LeftByStack
	case r.Deleting():
		return report.BeingDeleted
	case d.Stack.Failed(r):
		return report.FailedToDelete
	case disposition == stack.PolicyUnknown:
		return report.PolicyUnknown
	}
	return report.StackWillDelete
}

func (d *decider) recently(t time.Time) bool { return d.Began.Sub(t) < lingerLimit }

func (d *decider) inAnotherStack(m stack.Membership, hasStackTag bool) (code report.Code, inNoStack Fact) {
	switch {
	case m.Problem != "":
		return report.StackUnknown, NotRead
	case !m.Read && hasStackTag:
		return report.StackPending, No
	case !m.Read:
		return report.NotInStack, NotRead
	case m.StackID == "":
		return report.NotInStack, Yes
	case d.Stack.Stack(m.StackID) != nil:
		return report.NotInStack, No // a resource of another type has the same name, or the listing is newer than ours
	case len(d.unread) > 0 && m.RootID == d.Stack.Root().ID:
		return report.StackPending, No // it is in a nested stack of ours that has not been read
	case m.Status.Deleting():
		return report.OtherStackDeleting, No
	case m.Status.Gone():
		return report.RetainedByOtherStack, No
	}
	return report.OtherStack, No
}

// ownershipOfUser is ownership for one existing owner of an ENI.
func (d *decider) ownershipOfUser(of Subject, kind *owners.Kind, u owners.User) *Ownership {
	resource := d.Stack.Owner(u.Names(), kind.Resources)
	if !u.Deleting {
		return d.ownership(of, resource, u.Tags, cmp.Or(u.Resource, u.ID))
	}
	o := &Ownership{Of: of, Code: report.BeingDeleted, inNoStack: No}
	if resource != nil {
		o.Resource = resource.Logical
	}
	return o
}

// ownershipOfUsers returns the ownership that is least likely to free the ENI, and notes in e whose it is.
func (d *decider) ownershipOfUsers(e *ENIDetail, o *owners.Owner) *Ownership {
	var deciding *Ownership
	for _, u := range o.Users {
		each := d.ownershipOfUser(OfUsers, o.Kind, u)
		e.ownerships = append(e.ownerships, each)
		if deciding == nil || each.class() > deciding.class() {
			deciding = each
		}
	}
	for i, each := range e.ownerships {
		switch {
		case each.Code == deciding.Code && each.Stack == deciding.Stack:
			e.Users = append(e.Users, o.Users[i])
		case each.class() >= blocked: // whoever fixes one owner should not then meet the next
			e.OtherUsers = append(e.OtherUsers, o.Users[i])
		}
	}
	return deciding
}
