package decide

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/template"
)

var conditionNames = map[string]Condition{
	"InTarget": InTarget, "InThisAccount": InThisAccount, "NoKeepTag": NoKeepTag, "InNoStack": InNoStack, "OwnerGone": OwnerGone,
	"NotProtected": NotProtected, "OptedIn": OptedIn, "TargetWillBeDeleted": TargetWillBeDeleted, "GroupWillBeDeleted": GroupWillBeDeleted,
	"VPCWillBeDeleted": VPCWillBeDeleted, "Confirmed": Confirmed, "NothingFailed": NothingFailed, "NothingElseBlocks": NothingElseBlocks,
	"Unused": Unused, "StillAttached": StillAttached, "StackIdle": StackIdle, "AllRead": AllRead, "NotDryRun": NotDryRun, "RetryAsked": RetryAsked,
	"VPCNotProtected": VPCNotProtected, "TargetBeingRetried": TargetBeingRetried, "DeletionUnderWay": DeletionUnderWay,
	"OwnerNotStarting": OwnerNotStarting, "NotBetweenAttachments": NotBetweenAttachments, "VPCOutOfUse": VPCOutOfUse, "HasItsTurn": HasItsTurn,
	"NothingStays": NothingStays, "FitsInRetries": FitsInRetries, "SlowRemovalsFirst": SlowRemovalsFirst, "NamedOrHarmless": NamedOrHarmless,
}

var inBackticks = regexp.MustCompile("`([^`]+)`")

// documented reads docs/writes.md. In each of its sections, a write needs the conditions that
// start a row of a table, and those that its own row names.
func documented(t *testing.T) map[report.Code][]Condition {
	page, err := os.ReadFile("../../docs/writes.md")
	if err != nil {
		t.Fatal(err)
	}
	needs := map[report.Code][]Condition{}
	for _, section := range strings.Split(string(page), "\n## ") {
		var common []Condition
		own := map[report.Code][]Condition{}
		for line := range strings.Lines(section) {
			words := inBackticks.FindAllStringSubmatch(line, -1)
			if !strings.HasPrefix(line, "| `") {
				continue
			}
			if condition, ok := conditionNames[words[0][1]]; ok {
				common = append(common, condition)
				continue
			}
			code := report.Code(words[0][1])
			own[code] = nil
			for _, word := range words {
				if condition, ok := conditionNames[word[1]]; ok {
					own[code] = append(own[code], condition)
				}
			}
		}
		for code, more := range own {
			needs[code] = and(common, more...)
		}
	}
	return needs
}

// The page is the specification. A write is allowed with just its documented conditions, and refused without any one of them.
func TestEachWriteNeedsExactlyWhatTheDocsSay(t *testing.T) {
	needs := documented(t)
	if len(needs) != len(writes) || len(conditionNames) != int(conditions)-1 {
		t.Fatalf("the page has %d writes of %d, and this test %d conditions of %d", len(needs), len(writes), len(conditionNames), conditions-1)
	}
	for code := range writes {
		var all Evidence
		for _, condition := range needs[code] {
			all[condition] = Yes
		}
		write := *newWrite(code, "id")
		if permit, refusal := authorize(write, all); refusal != nil || permit.Write().Key != write.Key {
			t.Errorf("%s is refused although all that the page asks for holds: %+v", code, refusal)
		}
		for _, condition := range needs[code] {
			for _, fact := range []Fact{No, NotRead} {
				lacking := all
				lacking[condition] = fact
				if permit, refusal := authorize(write, lacking); refusal == nil || *refusal != (Refusal{condition, fact}) || permit.Write().Op != "" {
					t.Errorf("%s with condition %d at %d: got %+v", code, condition, fact, refusal)
				}
			}
		}
	}
}

func TestTheDefaultIsNo(t *testing.T) {
	var all Evidence
	for i := range all {
		all[i] = Yes
	}
	for _, write := range []Write{{}, {Key: Key{Op: DeleteENI}, Reason: report.NotInStack}, {Key: Key{Op: DeleteSecurityGroup}, Reason: report.DeleteOrphanENI}} {
		if _, refusal := authorize(write, all); refusal == nil {
			t.Errorf("%+v is allowed", write)
		}
	}
}

func allows(allowed []Write, code report.Code) bool {
	return slices.ContainsFunc(allowed, func(w Write) bool { return w.Reason == code })
}

// subjects calls change with the id, account and tags of each thing that a row may propose to remove.
func (a *account) subjects(change func(id string, account *string, tags *network.Tags)) {
	for _, e := range a.snap.ENIs {
		change(e.ID, &e.Account, &e.Tags)
	}
	for i, g := range a.snap.SecurityGroups {
		if g.ID != ourGroup || len(a.snap.Rules) > 0 && a.snap.Rules[0].GroupID == ourGroup {
			change(g.ID, &a.snap.SecurityGroups[i].Account, &a.snap.SecurityGroups[i].Tags)
		}
	}
	for i, r := range a.snap.Rules {
		change(r.ID, new(string), &a.snap.Rules[i].Tags)
	}
	for i, tg := range a.snap.TargetGroups {
		change(tg.ARN, new(string), &a.snap.TargetGroups[i].Tags)
	}
}

func tag(key, value string) func(*account) {
	return func(a *account) {
		a.subjects(func(_ string, _ *string, tags *network.Tags) {
			*tags = network.Tags{key: value, "KubernetesCluster": "prod", "elbv2.k8s.aws/cluster": "prod"}
		})
	}
}

func readFails(of network.Kind) func(*account) {
	return func(a *account) { a.snap.ReadErrors = []ReadError{{Of: of, Problem: "failed"}} }
}

// spoilers holds, for each condition, changes to an account that make it false or unread.
var spoilers = map[Condition]map[string]func(*account){
	InTarget: {
		"the stack is healthy":     func(a *account) { a.app.Status = "UPDATE_IN_PROGRESS" },
		"the targets are not ours": func(a *account) { a.req.Targets = []string{"sg-0000000f"} },
	},
	InThisAccount: {"it is another account's": func(a *account) {
		a.subjects(func(_ string, account *string, _ *network.Tags) { *account = otherAccount })
		a.snap.TargetGroups = nil // no listing shows another account's
	}},
	NoKeepTag: {"it is tagged": tag(network.KeepTag, "false")},
	InNoStack: {
		"it has another stack's tags": func(a *account) {
			tag("aws:cloudformation:stack-id", theirStack)(a)
			a.inOtherStack(theirStack, "CREATE_COMPLETE")
		},
		"a custom resource has its id": func(a *account) {
			a.subjects(func(id string, _ *string, _ *network.Tags) { a.resource(id, "Custom::Thing", id) })
		},
	},
	OwnerGone: {"the look-up gave no answer": func(a *account) {
		for _, o := range a.snap.Owners {
			if o.Deletable != nil {
				o = &o.Deletable.Creator
			}
			o.State = owners.Unknown
		}
		clear(a.snap.Clusters)
	}},
	NotProtected: {"it has an Elastic IP or deletion protection": func(a *account) {
		a.snap.ENIs[0].ElasticIPs = []network.ElasticIP{{}}
		if o := a.snap.Owners[theENI].Deletable; o != nil {
			o.Protected = true
		}
	}},
	OptedIn: {"AlsoDelete is empty": func(a *account) { a.req.AlsoDelete = nil }},
	TargetWillBeDeleted: {
		"an update removes it": (*account).mayStay,
		"the delete is forced": func(a *account) { a.app.Forced = true },
		"Terraform asks":       func(a *account) { a.app, a.req.Trigger = nil, Terraform },
	},
	GroupWillBeDeleted: {"the stack retains it": func(a *account) { a.policy("Group", template.Retain) }},
	VPCWillBeDeleted: {
		"the stack retains it":  func(a *account) { a.policy("Vpc", template.Retain) },
		"its policy is unknown": func(a *account) { a.policy("Vpc", template.Unknown) },
	},
	Confirmed:     {"it was not in the plan": func(a *account) { a.req.Consent = Consent{IDs: map[string]bool{"eni-0000000f": true}} }},
	NothingFailed: {"a bucket failed to delete": func(a *account) { a.reached("DELETE_FAILED", "AWS::S3::Bucket", "bucket") }},
	NothingElseBlocks: {
		"a live instance is in the way": func(a *account) {
			a.ownedBy(owners.Alive, eni{ID: "eni-0000000c", Attachment: attached}).Users[0].ID = "i-1"
		},
		"an ENI has yet to be released": func(a *account) { a.ownedBy(owners.Gone, eni{ID: "eni-0000000c", Attachment: attached}) },
		"another subnet of the stack is blocked": func(a *account) {
			a.resource("Second", "AWS::EC2::Subnet", "subnet-0000000c")
			a.ownedBy(owners.Alive, eni{ID: "eni-0000000c", Attachment: attached}).Users[0].ID = "i-1"
			e := a.snap.ENIs[len(a.snap.ENIs)-1]
			e.VPC, e.Subnet, e.Groups = "vpc-0000000c", "subnet-0000000c", nil
		},
	},
	Unused: {"it is in use": func(a *account) {
		if len(a.snap.ENIs) == 0 {
			a.eni(eni{Groups: []string{theGroup}})
			a.resource("Address", "AWS::EC2::NetworkInterface", theENI)
		}
		a.snap.ENIs[0].Status = "in-use"
	}},
	StillAttached: {"it is an instance's primary ENI": func(a *account) {
		for _, e := range a.snap.ENIs {
			e.Attachment.Primary = true
		}
	}},
	StackIdle: {"a bucket is being deleted": func(a *account) { a.reached("DELETE_IN_PROGRESS", "AWS::S3::Bucket", "bucket") }},
	AllRead: {
		"subnets cannot be listed":         readFails(network.KindSubnet),
		"ENIs cannot be listed":            readFails(network.KindENI),
		"the stack cannot be read":         readFails(OfStack),
		"only ENIs were listed":            func(a *account) { a.readsOnlyENIs = true },
		"CloudFormation has not answered":  func(a *account) { a.cloudFormationSilent = true },
		"a nested stack has not been read": func(a *account) { a.resource("Child", stack.NestedType, theirStack).Unread = true },
	},
	VPCNotProtected: {
		"the VPC is protected":      func(a *account) { a.req.ProtectedVPCs = []string{"vpc-0000000f", ourVPC} },
		"the VPC is tagged":         func(a *account) { a.snap.VPCTags[ourVPC] = keep },
		"its tags cannot be listed": func(a *account) { a.snap.VPCTags = nil },
	},
	OwnerNotStarting: {"the owner is not found, and is not asked about again": func(a *account) { a.snap.Owners[theENI].Ended, a.reusesOwners = false, true }},
	NotBetweenAttachments: {
		"a stranger had it": (*account).wasAttachedToOthers,
		"strangers had more ENIs than could be handed over": func(a *account) {
			a.mem.Timers = Timers{othersTimer("eni-1", ""): began, othersTimer("eni-2", ""): began}.Shortened(1)
		},
	},
	VPCOutOfUse: {
		"a database runs in the VPC":   func(a *account) { a.ownedBy(owners.Alive, eni{ID: "eni-0000000c", Attachment: attached}) },
		"an update may retain the VPC": func(a *account) { a.vpc().Status = "CREATE_COMPLETE" },
		"a retry may retain the VPC": func(a *account) {
			a.app.Status, a.vpc().Status, a.retried = "DELETE_IN_PROGRESS", "CREATE_COMPLETE", true
		},
	},
	HasItsTurn: {
		"a bucket comes first":          (*account).bucketFirst,
		"a custom resource comes first": func(a *account) { a.resource("Setup", "Custom::Setup", "setup", "Subnet", "Group") },
	},
	NothingStays: {"a live instance is in the way": func(a *account) { a.liveInstance() }},
	SlowRemovalsFirst: {"GuardDuty's endpoint has yet to be deleted": func(a *account) {
		o := a.ownedBy(owners.Alive, eni{ID: "eni-0000000c", Attachment: attached})
		o.Kind, o.Deletable = owners.Endpoint, &owners.DeletableOwner{Kind: owners.GuardDutyEndpoint}
	}},
	TargetBeingRetried: {"CloudFormation has not reached the targets": (*account).watchedBeforeItsTargets},
	FitsInRetries:      {"CloudFormation is about to give up": func(a *account) { a.watched("DELETE_IN_PROGRESS", 13*time.Minute) }},
	DeletionUnderWay: {
		"the watched stack has failed": func(a *account) {
			a.watched("DELETE_IN_PROGRESS", 0)
			a.app.Status = "DELETE_FAILED"
		},
		"no resource of the watched stack is being deleted": func(a *account) { a.watched("CREATE_COMPLETE", 0) },
	},
	NotDryRun: {"it is a dry run": func(a *account) { a.req.DryRun = true }},
}

// Each row of the rules that ends in a write is run again with each of its conditions spoiled.
func TestNoWriteWithoutAllItsConditions(t *testing.T) {
	needs := documented(t)
	for table, rows := range ruleTables {
		for _, row := range rows {
			for _, condition := range needs[row.code] {
				if len(spoilers[condition]) == 0 {
					t.Errorf("nothing spoils condition %d", condition)
				}
				for name, spoil := range spoilers[condition] {
					// Every plan covers the ENIs that become orphans, and CloudFormation is not asked about one.
					if row.code == report.DeleteOrphanWithAddress && (condition == Confirmed || name == "CloudFormation has not answered") {
						continue
					}
					a := newAccount()
					row.setUp(a)
					spoil(a)
					if _, allowed := a.after(3 * time.Minute); allows(allowed, row.code) {
						t.Errorf("%s, %s: allowed although %s", table, row.name, name)
					}
					if a.wouldAllow(row) {
						t.Errorf("%s, %s: only the rule stands in the way when %s, and not the evidence", table, row.name, name)
					}
				}
			}
		}
	}
}

// wouldAllow reports whether the row's write would be allowed, had a faulty rule proposed it.
func (a *account) wouldAllow(row ruleRow) bool {
	d := newDecider(a.req, a.read(4*time.Minute), a.mem)
	d.findBlockers()
	for _, f := range d.findings {
		if f.ID == row.id {
			f.Code, f.Write = row.code, newWrite(row.code, f.ID)
			f.turn = d.turnOf(f)
			_, refusal := authorize(*f.Write, d.evidence(f, d.whatIsInTheWay()))
			return refusal == nil
		}
	}
	return false
}

func TestWritesWaitForTheirTime(t *testing.T) {
	for name, row := range map[string]struct {
		setUp func(*account)
		first time.Duration
	}{
		"an orphan goes at once":                               {func(a *account) { a.ownedBy(owners.Gone, eni{}) }, 0},
		"its service gets 2 minutes to detach it":              {func(a *account) { a.ownedBy(owners.Gone, eni{Attachment: detachable}) }, 2 * time.Minute},
		"an owner that is only not found is asked about again": {func(a *account) { a.ownedBy(owners.Gone, eni{}).Ended = false }, 15 * time.Second},
		"not so if the stack has deleted it": {func(a *account) {
			a.ownedBy(owners.Gone, eni{}).Ended = false
			a.reached("DELETE_COMPLETE", instanceType, theOwner)
		}, 0},
		"it is asked about for longer if its ENI is new": {func(a *account) {
			a.ownedBy(owners.Gone, eni{}).Ended = false
			a.mem.Timers = Timers{listedTwiceTimer(ourGroup): began}
		}, 2 * time.Minute},
		"a spare waits for the stack to be idle": {func(a *account) { a.eni(eni{}) }, 15 * time.Second},
		"a watch removes an orphan before CloudFormation reaches its target": {func(a *account) {
			a.watchedBeforeItsTargets()
			a.ownedBy(owners.Gone, eni{})
		}, 0},
		"a watch removes a spare while CloudFormation retries its target": {func(a *account) {
			a.watched("DELETE_IN_PROGRESS", 5*time.Minute)
			a.eni(eni{})
		}, 15 * time.Second},
		"with no stack, a spare must have been available for 10 s": {func(a *account) {
			a.app, a.req.Trigger = nil, Person
			a.eni(eni{})
		}, 10 * time.Second},
	} {
		a := newAccount()
		row.setUp(a)
		at := time.Duration(0)
		for at < time.Hour && len(a.pass(at).Permits) == 0 {
			at += passEvery
		}
		if at != row.first {
			t.Errorf("%s: first allowed after %v, want %v", name, at, row.first)
		}
	}
}

func TestAStackIsDeletedAgainOnlyWhenAskedAndClear(t *testing.T) {
	for name, row := range map[string]struct {
		change func(*account, *Retry, *report.Report)
		want   Op
	}{
		"asked and clear":                {func(*account, *Retry, *report.Report) {}, DeleteStack},
		"not asked":                      {func(_ *account, r *Retry, _ *report.Report) { r.Asked = false }, ""},
		"healthy":                        {func(a *account, _ *Retry, _ *report.Report) { a.app.Status = "CREATE_COMPLETE" }, ""},
		"blocked":                        {func(_ *account, _ *Retry, swept *report.Report) { swept.Status = report.Blocked }, ""},
		"not all read":                   {func(_ *account, _ *Retry, swept *report.Report) { swept.Errors = []string{"denied"} }, ""},
		"tagged":                         {func(a *account, _ *Retry, _ *report.Report) { a.app.Tags = keep }, ""},
		"named, with a bucket":           {func(a *account, _ *Retry, _ *report.Report) { a.bucketFirst() }, DeleteStack},
		"matched, with only its network": {func(_ *account, r *Retry, _ *report.Report) { r.ByGlob = true }, DeleteStack},
		"matched, with a bucket": {func(a *account, r *Retry, _ *report.Report) {
			a.bucketFirst()
			r.ByGlob = true
		}, ""},
	} {
		a, retry, swept := newAccount(), Retry{Asked: true}, report.Report{Status: report.Clear}
		a.app.Status = "DELETE_FAILED"
		row.change(a, &retry, &swept)
		retry.Tree, retry.Stack = stack.NewTree([]*stack.Stack{a.app}), a.app
		retry.Tree.AssumedDeleted = a.app
		if permit, _ := retry.Authorize(swept); permit.Write().Op != row.want {
			t.Errorf("%s: got %q, want %q", name, permit.Write().Op, row.want)
		}
	}
}
