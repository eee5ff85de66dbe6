package sweep

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/permit"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/template"
	"github.com/enisweep/enisweep/internal/write"
)

func allows(allowed []write.Write, code report.Code) bool {
	return slices.ContainsFunc(allowed, func(w write.Write) bool { return w.Reason == code })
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

var errRead = errors.New("failed")

func readFails(of network.Kind) func(*account) {
	return func(a *account) { a.snap.ReadErrors = []classify.ReadError{{Of: of, Err: errRead, Problem: "failed"}} }
}

// spoilers holds, for each condition, changes to an account that make it false or unread.
var spoilers = map[permit.Condition]map[string]func(*account){
	permit.InTarget: {
		"the stack is healthy":     func(a *account) { a.app.Status = "UPDATE_IN_PROGRESS" },
		"the targets are not ours": func(a *account) { a.job.Targets = []string{"sg-0000000f"} },
	},
	permit.InThisAccount: {"it is another account's": func(a *account) {
		a.subjects(func(_ string, account *string, _ *network.Tags) { *account = otherAccount })
		a.snap.TargetGroups = nil // no listing shows another account's
	}},
	permit.NoKeepTag: {"it is tagged": tag(network.KeepTag, "false")},
	permit.InNoStack: {
		"it has another stack's tags": func(a *account) {
			tag("aws:cloudformation:stack-id", theirStack)(a)
			a.inOtherStack(theirStack, "CREATE_COMPLETE")
		},
		"a custom resource has its id": func(a *account) {
			a.subjects(func(id string, _ *string, _ *network.Tags) { a.resource(id, "Custom::Thing", id) })
		},
	},
	permit.OwnerGone: {"the look-up gave no answer": func(a *account) {
		for _, o := range a.snap.Owners {
			if o.Deletable != nil {
				o = &o.Deletable.Creator
			}
			o.State = owners.Unknown
		}
		clear(a.snap.Clusters)
	}},
	permit.NotProtected: {"it has an Elastic IP or deletion protection": func(a *account) {
		a.snap.ENIs[0].ElasticIPs = []network.ElasticIP{{}}
		if o := a.snap.Owners[theENI].Deletable; o != nil {
			o.Protected = true
		}
	}},
	permit.OptedIn: {"AlsoDelete is empty": func(a *account) { a.job.AlsoDelete = nil }},
	permit.TargetWillBeDeleted: {
		"an update removes it": (*account).mayStay,
		"the delete is forced": func(a *account) { a.app.Forced = true },
		"Terraform asks":       func(a *account) { a.app, a.drive = nil, byTerraform },
	},
	permit.GroupWillBeDeleted: {"the stack retains it": func(a *account) { a.policy("Group", template.Retain) }},
	permit.VPCWillBeDeleted: {
		"the stack retains it":  func(a *account) { a.policy("Vpc", template.Retain) },
		"its policy is unknown": func(a *account) { a.policy("Vpc", template.Unknown) },
	},
	permit.Consented:     {"it was not in the plan": func(a *account) { a.consent = permit.Consent{IDs: map[string]bool{"eni-0000000f": true}} }},
	permit.NothingFailed: {"a bucket failed to delete": func(a *account) { a.reached("DELETE_FAILED", "AWS::S3::Bucket", "bucket") }},
	permit.NothingElseBlocks: {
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
	permit.Unused: {"it is in use": func(a *account) {
		if len(a.snap.ENIs) == 0 {
			a.eni(eni{Groups: []string{theGroup}})
			a.resource("Address", "AWS::EC2::NetworkInterface", theENI)
		}
		a.snap.ENIs[0].Status = "in-use"
	}},
	permit.StillAttached: {"it is an instance's primary ENI": func(a *account) {
		for _, e := range a.snap.ENIs {
			e.Attachment.Primary = true
		}
	}},
	permit.StackIdle: {"a bucket is being deleted": func(a *account) { a.reached("DELETE_IN_PROGRESS", "AWS::S3::Bucket", "bucket") }},
	permit.AllRead: {
		"subnets cannot be listed":         readFails(network.KindSubnet),
		"ENIs cannot be listed":            readFails(network.KindENI),
		"the stack cannot be read":         readFails(classify.OfTeardown),
		"only ENIs were listed":            func(a *account) { a.readsOnlyENIs = true },
		"CloudFormation has not answered":  func(a *account) { a.cloudFormationSilent = true },
		"a nested stack has not been read": func(a *account) { a.resource("Child", stack.NestedType, theirStack).Unread = true },
	},
	permit.VPCNotProtected: {
		"the VPC is protected":      func(a *account) { a.job.ProtectedVPCs = []string{"vpc-0000000f", ourVPC} },
		"the VPC is tagged":         func(a *account) { a.snap.VPCTags[ourVPC] = keep },
		"its tags cannot be listed": func(a *account) { a.snap.VPCTags = nil },
	},
	permit.OwnerNotStarting: {"the owner is not found, and is not asked about again": func(a *account) { a.snap.Owners[theENI].Ended, a.reusesOwners = false, true }},
	permit.NotBetweenAttachments: {
		"a stranger had it": (*account).wasAttachedToOthers,
		"strangers had more ENIs than could be handed over": func(a *account) {
			a.job.Earlier.Memory = memory.Decode(memory.Decode(map[string]time.Time{"others eni-1 ": began, "others eni-2 ": began}).Encode(1))
		},
	},
	permit.VPCOutOfUse: {
		"a database runs in the VPC":   func(a *account) { a.ownedBy(owners.Alive, eni{ID: "eni-0000000c", Attachment: attached}) },
		"an update may retain the VPC": func(a *account) { a.vpc().Status = "CREATE_COMPLETE" },
		"a retry may retain the VPC": func(a *account) {
			a.app.Status, a.vpc().Status, a.retried = "DELETE_IN_PROGRESS", "CREATE_COMPLETE", true
		},
	},
	permit.HasItsTurn: {
		"a bucket comes first":          (*account).bucketFirst,
		"a custom resource comes first": func(a *account) { a.resource("Setup", "Custom::Setup", "setup", "Subnet", "Group") },
	},
	permit.NothingStays: {"a live instance is in the way": func(a *account) { a.liveInstance() }},
	permit.SlowRemovalsFirst: {"GuardDuty's endpoint has yet to be deleted": func(a *account) {
		o := a.ownedBy(owners.Alive, eni{ID: "eni-0000000c", Attachment: attached})
		o.Kind, o.Deletable = owners.Endpoint, &owners.DeletableOwner{Kind: owners.GuardDutyEndpoint}
	}},
	permit.TargetBeingRetried: {"CloudFormation has not reached the targets": (*account).watchedBeforeItsTargets},
	permit.FitsInRetries:      {"CloudFormation is about to give up": func(a *account) { a.watched("DELETE_IN_PROGRESS", 13*time.Minute) }},
	permit.KeepsRetries: {"it is Lambda's, the tool would delete it before its retries, and an instance needs those": func(a *account) {
		a.snap.ENIs[0].Description = "AWS Lambda VPC ENI-api"
		a.ownedBy(owners.Deleting, eni{ID: "eni-0000000c", Attachment: attached})
		a.drive = func(a *account) (driver, *teardown.Teardown) {
			d, t := bySweeper(a)
			t.DeletesLambdaENIs = true
			return d, t
		}
	}},
	permit.DeletionUnderWay: {
		"the watched stack has failed": func(a *account) {
			a.watched("DELETE_IN_PROGRESS", 0)
			a.app.Status = "DELETE_FAILED"
		},
		"no resource of the watched stack is being deleted": func(a *account) { a.watched("CREATE_COMPLETE", 0) },
	},
	permit.NotDryRun: {"it is a dry run": func(a *account) { a.job.DryRun = true }},
}

// Each row of the rules that ends in a write is run again with each of its conditions spoiled.
func TestNoWriteWithoutAllItsConditions(t *testing.T) {
	for table, rows := range ruleTables {
		for _, row := range rows {
			if !row.verdict.Writes() {
				continue
			}
			unspoilt := newAccount()
			row.setUp(unspoilt)
			_, allowed := unspoilt.after(3 * time.Minute)
			if allowed = slices.DeleteFunc(allowed, func(w write.Write) bool { return w.Reason != row.code }); !unspoilt.wouldAllow(row, allowed[0].Op) {
				t.Errorf("%s, %s: it is not allowed even with nothing spoilt", table, row.name)
			}
			for _, condition := range permit.Needs(row.code) {
				if len(spoilers[condition]) == 0 {
					t.Errorf("nothing spoils condition %d", condition)
				}
				for name, spoil := range spoilers[condition] {
					// Every plan covers the ENIs that become orphans, and CloudFormation is not asked about one.
					if row.code == report.DeleteOrphanWithAddress && (condition == permit.Consented || name == "CloudFormation has not answered") {
						continue
					}
					a := newAccount()
					row.setUp(a)
					spoil(a)
					if _, allowed := a.after(3 * time.Minute); allows(allowed, row.code) {
						t.Errorf("%s, %s: allowed although %s", table, row.name, name)
					}
					if a.wouldAllow(row, allowed[0].Op) {
						t.Errorf("%s, %s: only the rule stands in the way when %s, and not the evidence", table, row.name, name)
					}
				}
			}
		}
	}
}

// wouldAllow reports whether the row's write would be allowed, had a faulty rule proposed it.
func (a *account) wouldAllow(row ruleRow, op write.Op) bool {
	l, snap := a.read(4 * time.Minute)
	found := l.decide(snap).Result
	for _, f := range found.Findings {
		if f.ID == row.id {
			f.Code, f.Write, f.LeftAlone = row.code, &write.Write{Key: write.Key{Op: op, ID: f.ID}, Reason: row.code}, false
		}
	}
	return slices.ContainsFunc(permit.Decide(found, l.authority, permit.Patience{}).Permits, func(p permit.Permit) bool { return p.Write().ID == row.id })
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
			a.remembers("listed twice "+ourGroup, began)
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
			a.app, a.drive = nil, byPerson
			a.eni(eni{})
		}, 10 * time.Second},
	} {
		a := newAccount()
		row.setUp(a)
		at := time.Duration(0)
		for ; at < time.Hour; at += passEvery {
			if p, _, _ := a.pass(at); len(p.Permits) > 0 {
				break
			}
		}
		if at != row.first {
			t.Errorf("%s: first allowed after %v, want %v", name, at, row.first)
		}
	}
}
