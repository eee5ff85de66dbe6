package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/template"
)

const (
	ourAccount, otherAccount = "111111111111", "222222222222"
	ourStack, theirStack     = "arn:aws:cloudformation:us-east-1:111111111111:stack/app/1", "arn:aws:cloudformation:us-east-1:111111111111:stack/other/2"

	ourVPC, ourSubnet, ourGroup = "vpc-0000000a", "subnet-0000000a", "sg-0000000a"
	theENI, theGroup, theRule   = "eni-0000000b", "sg-0000000b", "sgr-0000000b"
	theOwner, theTargetGroup    = "owner", "arn:aws:elasticloadbalancing:us-east-1:111111111111:targetgroup/web/3"
)

var (
	began    = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	keep     = network.Tags{network.KeepTag: ""}
	attached = network.Attachment{ID: "ela-attach-1"}
)

// account is what a sweeper reads. It starts as a stack that is being deleted, with a VPC, a subnet,
// a security group and a sweeper of all three, and with nothing in the way.
type account struct {
	req     Request
	snap    Snapshot
	app     *stack.Stack
	mem     Memory
	retried bool // the deletion is a second attempt
	// These keep later passes from reading what a decision asks for.
	readsOnlyENIs, cloudFormationSilent, reusesOwners bool
}

func newAccount() *account {
	a := &account{
		req: Request{
			Properties: props.Properties{Targets: []string{ourGroup, ourSubnet, ourVPC}, Timeout: props.MaxTimeout, Grace: props.DefaultGrace},
			Trigger:    CloudFormation, Consent: Consent{Any: true}, Started: began, Deadline: began.Add(props.MaxTimeout),
		},
		snap: Snapshot{
			Account: ourAccount, ScopeRead: true,
			Owners: map[string]*owners.Owner{}, Clusters: map[network.Cluster]*owners.Owner{}, VPCTags: map[string]network.Tags{ourVPC: nil},
			Memberships: map[string]stack.Membership{},
		},
		app: &stack.Stack{ID: ourStack, Name: "app", Status: "DELETE_IN_PROGRESS", Template: template.Template{}},
		mem: Memory{Attempts: map[Key]*Attempt{}},
	}
	a.resource("Sweep", "Custom::EniSweeper", "enisweep-1", "Vpc", "Subnet", "Group").Status = "DELETE_IN_PROGRESS"
	a.resource("Vpc", "AWS::EC2::VPC", ourVPC)
	a.resource("Subnet", "AWS::EC2::Subnet", ourSubnet, "Vpc")
	a.resource("Group", "AWS::EC2::SecurityGroup", ourGroup, "Vpc")
	a.group(ourGroup, "app")
	return a
}

// resource adds one to the stack, to be deleted before those that it needs.
func (a *account) resource(logical, kind, physical string, needs ...string) *stack.Resource {
	r := &stack.Resource{Logical: logical, Type: kind, Physical: physical, Status: "CREATE_COMPLETE", Updated: began.Add(-time.Hour)}
	a.app.Resources = append(a.app.Resources, r)
	a.app.Template[logical] = template.Resource{Policy: template.Delete, Needs: needs}
	return r
}

// reached adds a resource that reached the status when the deletion began.
func (a *account) reached(status, kind, physical string) {
	r := a.resource("Thing", kind, physical, "Subnet", "Group")
	r.Status, r.Updated = status, began
}

func (a *account) policy(logical string, policy template.Policy) {
	a.app.Template[logical] = template.Resource{Policy: policy, Needs: a.app.Template[logical].Needs}
}

// bucketFirst adds a resource that may fail, and that is deleted before all of the network.
func (a *account) bucketFirst() { a.resource("Bucket", "AWS::S3::Bucket", "bucket", "Subnet", "Group") }

// wasAttachedToOthers makes the sweep remember that something outside the stack had the ENI.
func (a *account) wasAttachedToOthers() {
	a.mem.Timers = Timers{othersTimer(theENI, "stranger"): began}
}

// vpcStays leaves the stack with only its security group to delete.
func (a *account) vpcStays() {
	a.policy("Vpc", template.Retain)
	a.policy("Subnet", template.Retain)
}

// mayStay turns the deletion into an update that removes everything, and may retain it.
func (a *account) mayStay() {
	a.app.Status = "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	for _, r := range a.app.Resources {
		r.Superseded = true
	}
}

func (a *account) vpc() *stack.Resource {
	return a.app.Resources[slices.IndexFunc(a.app.Resources, func(r *stack.Resource) bool { return r.Logical == "Vpc" })]
}

func (a *account) vpcIsBeingDeleted() { a.vpc().Status = "DELETE_IN_PROGRESS" }

// watched replaces the sweeper with a watch, which begins when the targets have had the status for a while.
func (a *account) watched(status string, since time.Duration) {
	a.req.Trigger, a.app.Resources = Watch, a.app.Resources[1:]
	for _, r := range a.app.Resources[:3] {
		r.Status, r.Updated = status, began.Add(-since)
	}
}

// watchedBeforeItsTargets is watched while CloudFormation is retrying only another part of the network.
func (a *account) watchedBeforeItsTargets() {
	a.watched("CREATE_COMPLETE", 0)
	association := a.resource("Association", "AWS::EC2::SecurityGroupVpcAssociation", "sg-1|vpc-1")
	association.Status, association.Updated = "DELETE_IN_PROGRESS", began
}

func (a *account) inOtherStack(id string, status stack.Status) {
	a.snap.Memberships[id] = stack.Membership{Read: true, StackID: theirStack, StackName: "other", RootID: theirStack, Status: status}
}

func (a *account) group(id, name string) *network.SecurityGroup {
	a.snap.SecurityGroups = append(a.snap.SecurityGroups, network.SecurityGroup{ID: id, Name: name, VPC: ourVPC, Account: ourAccount})
	return &a.snap.SecurityGroups[len(a.snap.SecurityGroups)-1]
}

func (a *account) clusterGroup(state owners.State) {
	a.group(theGroup, "k8s-elb-1").Tags = network.Tags{"KubernetesCluster": "prod"}
	a.snap.Clusters[network.Cluster{Name: "prod", VPC: ourVPC}] = &owners.Owner{Kind: owners.Cluster, ID: "prod", State: state}
}

func (a *account) rule(holder, referenced string) *network.Rule {
	a.snap.Rules = append(a.snap.Rules, network.Rule{ID: theRule, GroupID: holder, ReferencedGroupID: referenced})
	return &a.snap.Rules[len(a.snap.Rules)-1]
}

// eni adds an ENI in the stack's subnet and security group. Its owner is what its fingerprint says, in state Unknown.
func (a *account) eni(e network.ENI) (*network.ENI, *owners.Owner) {
	e.ID, e.Account, e.Status = cmp.Or(e.ID, theENI), cmp.Or(e.Account, ourAccount), cmp.Or(e.Status, "available")
	e.VPC, e.Subnet, e.Groups = ourVPC, ourSubnet, append(e.Groups, ourGroup)
	if e.Attachment.ID != "" {
		e.Status = "in-use"
	}
	owner := owners.Identify(&e, ourAccount)
	a.snap.ENIs, a.snap.Owners[e.ID] = append(a.snap.ENIs, &e), &owner
	return &e, &owner
}

// ownedBy adds an ENI of an instance in that state.
func (a *account) ownedBy(state owners.State, e network.ENI) *owners.Owner {
	_, o := a.eni(e)
	*o = owners.Owner{Kind: owners.Instance, ID: theOwner, State: state, Ended: state == owners.Gone}
	if state == owners.Alive || state == owners.Deleting {
		o.Users = []owners.User{{ID: theOwner, Deleting: state == owners.Deleting}}
	}
	return o
}

func (a *account) liveInstance() *owners.Owner {
	return a.ownedBy(owners.Alive, network.ENI{Attachment: attached})
}

// deletable adds an ENI whose owner enisweep may delete, with its creator in that state.
func (a *account) deletable(kind owners.DeletableKind, creator owners.State) *owners.DeletableOwner {
	o := a.liveInstance()
	o.Kind, o.Deletable = owners.Endpoint, &owners.DeletableOwner{Kind: kind, Creator: owners.Owner{Kind: owners.Cluster, ID: "prod", State: creator}}
	if creator == owners.Alive {
		o.Deletable.Creator.Users = []owners.User{{ID: "prod"}}
	}
	return o.Deletable
}

func (a *account) optIn(extra props.Extra) { a.req.AlsoDelete = append(a.req.AlsoDelete, extra) }

func (a *account) answered(op Op, result string, count int) {
	a.mem.Attempts[Key{op, theENI}] = &Attempt{Result: result, Count: count, First: began, Last: began.Add(props.MaxTimeout)}
}

// read returns the snapshot that long after the deletion began.
func (a *account) read(after time.Duration) *Snapshot {
	snap := a.snap
	snap.Began, snap.Ended = began.Add(after), began.Add(after)
	for _, o := range snap.Owners {
		if !a.reusesOwners {
			o.AsOf = snap.Began
		}
	}
	snap.Fresh = Fresh{ENIs: true, Everything: !a.readsOnlyENIs, Stack: true}
	if a.app != nil {
		snap.Stack = stack.NewTree([]*stack.Stack{a.app})
		snap.Stack.Retried = a.retried
		snap.Stack.Self, snap.Stack.Began, snap.Stack.Read = a.app.Resources[0], began, snap.Began
	}
	snap.Targets = Scope(a.req, snap.Stack, nil)
	return &snap
}

// pass makes one decision, and reads what it wants for the next.
func (a *account) pass(after time.Duration) Decision {
	decision := Decide(a.req, a.read(after), a.mem)
	a.mem.Timers = decision.Timers
	if decision.Wants.Others != nil {
		a.snap.Others = decision.Wants.Others
	}
	for _, id := range decision.Wants.Memberships {
		if _, known := a.snap.Memberships[id]; !known && !a.cloudFormationSilent {
			a.snap.Memberships[id] = stack.Membership{Read: true}
		}
	}
	return decision
}

const passEvery = 2500 * time.Millisecond

// after makes passes for that long, with nothing changing, and returns the last decision and every write that was allowed.
func (a *account) after(long time.Duration) (last Decision, allowed []Write) {
	for at := time.Duration(0); at <= long; at += passEvery {
		last = a.pass(at)
		for _, permit := range last.Permits {
			allowed = append(allowed, permit.Write())
		}
	}
	return last, allowed
}

// end makes passes until there is an outcome or time runs out.
func (a *account) end() (Outcome, time.Duration) {
	for at := time.Duration(0); ; at += passEvery {
		decision := a.pass(at)
		if decision.Outcome.Status != "" {
			return decision.Outcome, at
		}
		if at >= a.req.Timeout {
			return decision.IfOutOfTime, at
		}
	}
}

// verdictOn returns the code and verdict of a blocker, both empty if it is none.
func verdictOn(d Decision, id string) (report.Code, report.Verdict) {
	i := slices.IndexFunc(d.Findings, func(f *Finding) bool { return f.ID == id })
	if i < 0 {
		return "", ""
	}
	return d.Findings[i].Code, d.Findings[i].Verdict
}
