// Package explain has all the English about blockers and targets. It turns a reason
// code and the facts behind it into a sentence, and a fix with commands that can be pasted.
package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/text"
)

// Explainer explains the findings of one decision.
type Explainer struct {
	Region   string
	Snapshot *decide.Snapshot
	Failed   *stack.Resource // see decide.Decision
	Deleted  map[string]bool // likewise
	// AlsoDelete is the result of AlsoDeleteNeeded.
	AlsoDelete []props.Extra
	// WriteFault is why the permitted writes got no answer from AWS, if they did not.
	WriteFault error
}

// Blocker puts a finding in the report's terms.
func (x Explainer) Blocker(f *decide.Finding) report.Blocker {
	code := f.Code
	if f.Write != nil {
		code = f.Write.Reason
	}
	b := blocker{x, f}
	reason, fix := b.message(code)
	reason, fix = b.withProgress(reason, fix)
	if f.Verdict == report.Block && len(f.Targets) == 1 && network.AttachedVPC(f.Targets[0]) != "" {
		reason, fix = reason+"; its public address "+text.Clean(f.ENI.PublicIP)+" keeps the gateway from being detached", b.retainAttachment()
	}
	verdict := f.Verdict
	if len(f.WaitsFor) > 0 {
		verdict = report.Wait
	}
	return report.Blocker{ID: f.ID, Kind: f.Kind, Targets: f.Targets, Owner: ownerOf(f), Verdict: verdict, Code: f.Code, Reason: reason, Fix: fix, WaitsFor: f.WaitsFor}
}

// blocker is a finding that is being explained.
type blocker struct {
	Explainer
	*decide.Finding
}

func ownerOf(f *decide.Finding) report.Owner {
	alive, unknown := owners.Alive.String(), owners.Unknown.String()
	switch {
	case f.Rule != nil:
		return report.Owner{Service: "ec2", ID: f.Group.ID, State: alive}
	case f.Dependency != nil && f.Dependency.Deleting:
		return report.Owner{Service: "ec2", ID: f.Dependency.ID, State: owners.Deleting.String()}
	case f.Dependency != nil:
		return report.Owner{Service: "ec2", ID: f.Dependency.ID, State: alive}
	case f.Group != nil:
		owner := report.Owner{Service: owners.CreatorOf(*f.Group).Service, ID: text.Clean(f.Group.Tags.Cluster()), State: unknown}
		if f.Owner != nil && f.Owner.State == owners.Gone {
			owner.State = owners.Gone.String()
		}
		return owner
	case f.Owner.Kind == nil:
		return report.Owner{Service: "unknown", State: unknown}
	}
	owner := report.Owner{Service: f.Owner.Kind.Service, ID: text.Clean(f.Owner.ID), State: f.Owner.State.String()}
	if f.ENI != nil && len(f.ENI.Users) > 0 {
		owner.ID = text.Clean(f.ENI.Users[0].ID)
	}
	if f.Code == report.StillAttached {
		owner.State = unknown
	}
	if isGuardDuty(f.Owner) {
		owner.Service = "guardduty"
	}
	return owner
}

func isGuardDuty(o *owners.Owner) bool {
	return o.Deletable != nil && o.Deletable.Kind == owners.GuardDutyEndpoint
}

// Target says how far the sweeper may go in a target, and why.
func (x Explainer) Target(t decide.Target) report.Target {
	target := report.Target{ID: t.ID, Depth: t.Depth.String(), Reason: x.basis(t)}
	if m := x.Snapshot.Memberships[t.ID]; t.Basis == decide.GivenWithoutStack && m.StackID != "" && m.Status.Healthy() {
		target.Stack = m.StackName
	}
	return target
}

func (x Explainer) basis(t decide.Target) string {
	switch t.Basis {
	case decide.TargetGone:
		return "it does not exist"
	case decide.NotInStack:
		return "it is not in the stack"
	case decide.Unaffected:
		return fmt.Sprintf("it is not being deleted: the stack is %s", x.Snapshot.Stack.Root().Status)
	case decide.Retained:
		return "the stack retains it"
	case decide.HasSweeper:
		return "it has a sweeper in the stack"
	case decide.StackKept:
		return "its stack is tagged " + network.KeepTag
	case decide.PolicyUnknown:
		return "its DeletionPolicy cannot be worked out"
	case decide.RemovedFromStack:
		return "it is being removed from the stack and may be retained"
	case decide.InRetry:
		return "this is a second attempt at the deletion, which may have been told to retain it"
	case decide.AssumedDeleted:
		return "it is not in the stack, and AssumeDeleted is on"
	case decide.DeletedWithStack:
		return "it is deleted with the stack"
	case decide.GivenWithoutStack:
		if t.Depth == decide.Full {
			return "it was named"
		}
		return "a delete from Terraform or Pulumi does not prove that it is being deleted"
	}
	return "nothing is in the way, so the stack was not read"
}

// NothingToSweep is the message of a sweep in which no target may be deleted.
func NothingToSweep(status report.Status) string {
	if status == report.Clear {
		return "nothing is left to sweep"
	}
	return "none of the security groups, subnets or VPCs is being deleted"
}

// Sort puts first what a person must act on: live owners, then other blocked things,
// then what goes by itself or is removed by the sweeper.
func Sort(findings []*decide.Finding) {
	// Findings come nearly in the order of their ids, so sorting within each rank is several times quicker than sorting them all.
	byRank := map[int][]*decide.Finding{}
	for _, f := range findings {
		byRank[rank(f)] = append(byRank[rank(f)], f)
	}
	for _, r := range slices.Sorted(maps.Keys(byRank)) {
		slices.SortFunc(byRank[r], func(a, b *decide.Finding) int { return cmp.Compare(a.ID, b.ID) })
		findings = findings[copy(findings, byRank[r]):]
	}
}

func rank(f *decide.Finding) int {
	switch {
	case f.Verdict == report.Block && ownerOf(f).State == owners.Alive.String():
		return 0
	case f.Verdict == report.Block && f.Kind == network.KindENI:
		return 1
	case f.Verdict == report.Block:
		return 2
	case f.Verdict == report.Wait || len(f.WaitsFor) > 0:
		return 3
	case f.Verdict.Writes():
		return 4
	}
	return 5
}
