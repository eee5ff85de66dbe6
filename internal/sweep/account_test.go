package sweep

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/permit"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/source/cfn"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/template"
	"github.com/enisweep/enisweep/internal/write"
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
	job      Job
	drive    func(*account) (driver, *teardown.Teardown)
	snap     classify.Snapshot
	app      *stack.Stack
	attempts write.Attempts
	consent  permit.Consent
	retried  bool // the deletion is a second attempt
	vouched  bool
	now      time.Time
	// These keep later passes from reading what a decision asks for.
	readsOnlyENIs, cloudFormationSilent, reusesOwners bool
}

func newAccount() *account {
	a := &account{
		job: Job{
			Properties: props.Properties{Targets: []string{ourGroup, ourSubnet, ourVPC}, Timeout: props.MaxTimeout, Grace: props.DefaultGrace},
			AWS:        &cloud.Clients{}, Started: began, Deadline: began.Add(props.MaxTimeout),
		},
		drive: bySweeper, consent: permit.Consent{Any: true},
		snap: classify.Snapshot{
			TeardownRead: true,
			Owners:       map[string]*owners.Owner{}, Clusters: map[network.Cluster]*owners.Owner{}, VPCTags: map[string]network.Tags{ourVPC: nil},
			Memberships: map[string]classify.Membership{},
		},
		app:      &stack.Stack{ID: ourStack, Name: "app", Status: "DELETE_IN_PROGRESS", Template: template.Template{}},
		attempts: write.Attempts{},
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
	a.remembers("others "+theENI+" stranger", began)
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
	a.drive, a.app.Resources = byWatch, a.app.Resources[1:]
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
	a.snap.Memberships[id] = classify.Membership{Read: true, StackID: theirStack, StackName: "other", RootID: theirStack, State: status.Deletion()}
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

func (a *account) optIn(extra props.Extra) { a.job.AlsoDelete = append(a.job.AlsoDelete, extra) }

func (a *account) answered(op write.Op, result string, count int) {
	a.attempts[write.Key{Op: op, ID: theENI}] = &write.Attempt{Result: result, Count: count, First: began, Last: began.Add(props.MaxTimeout)}
}

// remembers takes a timer's or a flag's name in a hand-over.
func (a *account) remembers(name string, since time.Time) {
	a.job.Earlier.Memory = memory.Decode(map[string]time.Time{name: since})
}

func (a *account) tree() *stack.Tree {
	tree := stack.NewTree([]*stack.Stack{a.app})
	tree.Named, tree.Retried, tree.Self, tree.Began, tree.Read = a.app, a.retried, a.app.Resources[0], began, a.now
	return tree
}

func (a *account) named(depth teardown.Depth) *teardown.Teardown {
	t := &teardown.Teardown{Account: ourAccount}
	for _, id := range a.job.Targets {
		t.Targets = append(t.Targets, teardown.Target{ID: id, Depth: depth})
	}
	return t
}

func bySweeper(a *account) (driver, *teardown.Teardown) {
	t := a.tree().Teardown(stack.Targets{IDs: a.job.Targets})
	t.WaitsForSweep = true
	return a.job.holding(cfn.Sweeper{}), t
}

func byWatch(a *account) (driver, *teardown.Teardown) {
	return a.job.following(context.Background(), nil), a.tree().WatchedTeardown(a.job.Targets, nil)
}

func byPerson(a *account) (driver, *teardown.Teardown) {
	if a.app == nil {
		return a.job.forPerson(nil, clearer{}), a.named(teardown.Full)
	}
	return a.job.forPerson(nil, clearer{}), a.tree().Teardown(stack.Targets{IDs: a.job.Targets})
}

func byTerraform(a *account) (driver, *teardown.Teardown) {
	return a.job.unattended(nil, permit.WhileToolWaits, destroyer{}), a.named(teardown.Orphans)
}

// read returns the loop and its snapshot, that long after the deletion began.
func (a *account) read(after time.Duration) (*loop, *classify.Snapshot) {
	a.now = began.Add(after)
	snap := a.snap
	snap.Began, snap.Ended = a.now, a.now
	for _, o := range snap.Owners {
		if !a.reusesOwners {
			o.AsOf = a.now
		}
	}
	for i, e := range snap.ReadErrors {
		snap.ReadErrors[i].For = a.job.Earlier.Memory.Age(memory.Failing, string(e.Of), a.now)
		snap.ReadErrors[i].GivenUp = reread.Listing.GivesUp(snap.ReadErrors[i].Failure)
	}
	snap.Fresh = classify.Fresh{ENIs: true, Everything: !a.readsOnlyENIs, Teardown: true}
	l := &loop{job: &a.job, carried: a.job.Earlier, attempts: a.attempts}
	l.driver, snap.Teardown = a.drive(a)
	if l.authority.Consent, l.rules.Vouched = a.consent, a.vouched; a.job.DryRun {
		l.ending = planner{}
	}
	return l, &snap
}

// pass makes one, and reads what it needs for the next. There is an outcome if the sweep is over, or time has run out.
func (a *account) pass(after time.Duration) (p *pass, o Outcome, over bool) {
	l, snap := a.read(after)
	p = l.decide(snap)
	why, needs := l.ending.next(p)
	a.job.Earlier = p.carried
	if needs.OtherNetwork != nil {
		a.snap.OtherNetwork = needs.OtherNetwork
	}
	for _, id := range needs.Memberships {
		if _, known := a.snap.Memberships[id]; !known && !a.cloudFormationSilent {
			a.snap.Memberships[id] = classify.Membership{Read: true}
		}
	}
	if why == goesOn && after < a.job.Timeout || why == noTarget && len(p.Teardown.GivenUp) > 0 {
		return p, Outcome{}, false
	}
	return p, l.ending.result(p, cmp.Or(why, p.stopIfOutOfTime())).Outcome, true
}

const passEvery = 2500 * time.Millisecond

// after makes passes for that long, with nothing changing, and returns the last and every write that was allowed.
func (a *account) after(long time.Duration) (last *pass, allowed []write.Write) {
	for at := time.Duration(0); at <= long; at += passEvery {
		last, _, _ = a.pass(at)
		for _, p := range last.Permits {
			allowed = append(allowed, p.Write())
		}
	}
	return last, allowed
}

// end makes passes until there is an outcome or time runs out.
func (a *account) end() (Outcome, time.Duration) {
	for at := time.Duration(0); ; at += passEvery {
		if _, outcome, over := a.pass(at); over {
			return outcome, at
		}
	}
}

// verdictOn returns the code and verdict of a blocker, both empty if it is none.
func verdictOn(p *pass, id string) (report.Code, report.Verdict) {
	for _, r := range p.reported() {
		if r.ID == id {
			return r.Code, r.Verdict()
		}
	}
	return "", ""
}
