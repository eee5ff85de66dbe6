package awssim

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Phase is what a live owner is doing.
type Phase string

// The phases. An owner whose API has no word for one reports that it is running.
const (
	Running  Phase = ""
	Starting Phase = "starting"
	Stopped  Phase = "stopped"
	Updating Phase = "updating"
)

// phaseWords gives each phase in the words of a kind's API.
var phaseWords = map[Kind]map[Phase]string{
	Instance:           {Starting: "pending", Stopped: "stopped", Updating: "stopping"},
	FSx:                {Starting: "CREATING", Stopped: "MISCONFIGURED", Updating: "UPDATING"},
	NAT:                {Starting: "pending"},
	Endpoint:           {Starting: "pending", Stopped: "pendingAcceptance"},
	RDS:                {Starting: "creating", Stopped: "stopped", Updating: "modifying"},
	RDSCluster:         {Starting: "creating", Stopped: "stopped", Updating: "modifying"},
	EKS:                {Starting: "CREATING", Updating: "UPDATING"},
	MountTarget:        {Starting: "creating", Updating: "updating"},
	SageMakerDomain:    {Starting: "Pending", Updating: "Updating"},
	ElastiCache:        {Starting: "creating", Updating: "modifying"},
	TransitGateway:     {Starting: "pending", Stopped: "pendingAcceptance", Updating: "modifying"},
	DMS:                {Starting: "creating", Updating: "modifying"},
	ECSTask:            {Starting: "PROVISIONING"},
	EventSourceMapping: {Starting: "Creating", Stopped: "Disabled", Updating: "Updating"},
	MSK:                {Starting: "CREATING", Updating: "UPDATING"},
	MQ:                 {Starting: "CREATION_IN_PROGRESS", Updating: "REBOOT_IN_PROGRESS"},
	Firehose:           {Starting: "CREATING"},
	Resolver:           {Starting: "CREATING", Updating: "UPDATING"},
	VPCLink:            {Starting: "PENDING", Stopped: "INACTIVE"},
	Directory:          {Starting: "Creating", Updating: "Updating"},
	RDSProxy:           {Starting: "creating", Stopped: "suspended", Updating: "modifying"},
	Notebook:           {Starting: "Pending", Stopped: "Stopped", Updating: "Updating"},
	ClientVPN:          {Starting: "associating"},
	InstanceConnect:    {Starting: "create-in-progress", Updating: "update-in-progress"},
}

// Phases returns the phases other than Running that the kind's API has a word for.
func (k Kind) Phases() []Phase {
	return where([]Phase{Starting, Stopped, Updating}, func(p Phase) bool { return phaseWords[k][p] != "" })
}

// status is the owner's state in the words of its API.
func (o *Owner) status() string {
	usual := kinds[o.Kind].states[slices.Index([]State{Alive, Deleting, Gone}, o.reported())]
	if o.reported() != Alive {
		return usual
	}
	return cmp.Or(phaseWords[o.Kind][o.spec.Phase], usual)
}

// attachLater leaves a new owner's ENIs available until Spec.AttachesAfter has passed.
func (o *Owner) attachLater() {
	w := o.w
	for _, e := range where(o.enis, func(e *eni) bool { return e.Status == InUse && !e.Primary && len(e.owners) == 1 }) {
		attached := e.ENI
		w.detach(e)
		e.past = nil // it was never attached
		w.later(o.spec.AttachesAfter, func() {
			if !e.gone && o.state == Alive {
				w.remember(e)
				attached.Groups, attached.Tags = e.Groups, e.Tags
				e.ENI, w.attached[attached.AttachmentID] = attached, e
			}
		})
	}
	o.spec.Phase = Starting
	w.later(o.spec.AttachesAfter, func() { o.spec.Phase = Running })
}

// Rename gives the owner another name. Its ENIs keep their descriptions.
func (o *Owner) Rename(name string) {
	defer o.w.lock()()
	o.ID, o.Name, o.w.owners[name] = name, name, o
}

// BeginMove is Move for a service that takes its time. Its API gives the new subnets and groups at once, and the ENIs follow later.
func (o *Owner) BeginMove(subnets, groups []string, takes time.Duration) {
	defer o.w.lock()()
	before := o.spec
	o.spec.Subnets, o.spec.Groups, o.spec.Phase, o.moving = subnets, groups, Updating, true
	o.w.later(takes, func() {
		o.moving = false
		if o.state == Alive {
			o.spec.Subnets, o.spec.Groups, o.spec.Phase = before.Subnets, before.Groups, Running
			o.move(subnets, groups)
		}
	})
}

// disclosed reports whether this account's APIs know of the owner, or would if it were not gone.
func (o *Owner) disclosed() bool {
	return !o.spec.OfOtherAccount && !time.Now().Before(o.DisclosedAt())
}

// DisclosedAt returns when the owner's API first shows it.
func (o *Owner) DisclosedAt() time.Time { return o.born.Add(o.spec.APILag) }

// listed reports whether the owner's API shows it.
func (o *Owner) listed() bool { return o.state != Gone && o.disclosed() }

// described is lookUp as the owner's API does it.
func (w *World) described(id string, of ...Kind) *Owner {
	if o := w.lookUp(id, of...); o != nil && o.disclosed() {
		return o
	}
	return nil
}

// listing is existing as the owners' API gives it.
func (w *World) listing(of ...Kind) []*Owner { return where(w.existing(of...), (*Owner).disclosed) }

// inOwnersAccount puts the owner's account in place of this one, in an ARN or a description.
func (o *Owner) inOwnersAccount(text string) string {
	return strings.ReplaceAll(text, Account, choose(o.spec.OfOtherAccount, OtherAccount, Account))
}

// OfOtherAccount reports whether the owner belongs to another account than its ENIs.
func (o *Owner) OfOtherAccount() bool { return o.spec.OfOtherAccount }
