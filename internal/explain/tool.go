package explain

import (
	"cmp"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/permit"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/text"
)

// Most messages are worded for a stack. This file has what differs for Terraform, OpenTofu and Pulumi.

// ofTool takes the place of clauses. {tool} is the tool's name.
var ofTool = map[report.Code]clause{
	report.RetainedByStack:  {"{tool} leaves in place ({resource})", "{tool} leaves in place"},
	report.StaysInStack:     {"{tool} keeps ({resource})", "{tool} keeps"},
	report.FailedToDelete:   {"{tool} failed to delete ({resource})", "{tool} failed to delete"},
	report.PolicyUnknown:    {"{tool} manages and may keep ({resource})", "{tool} manages and may keep"},
	report.StackWillDelete:  {"{tool} has yet to delete ({resource})", "{tool} has yet to delete"},
	report.OutlivesResource: {"still exists although {tool} has deleted {resource}", "still exist although {tool} has deleted them"},
	report.LeftByStack:      {"still exists although {tool} has deleted {resource}", "still exist although {tool} has deleted them"},
	report.NotInStack:       {"is not in {tool}'s state", "are not in {tool}'s state"},
}

func (x Explainer) tool() string { return x.Snapshot.Teardown.Tool }

// deleter names what deletes the teardown's resources, or else uses the words for a stack.
func (x Explainer) deleter(ofStack string) string { return cmp.Or(x.tool(), ofStack) }

// toolFix returns the fix for an ownership if that differs from a stack's.
func (b blocker) toolFix() (fix report.Text, differs bool) {
	switch {
	case b.tool() == "":
	case b.Code == report.StackWillDelete:
		return say("let " + b.tool() + " go on"), true
	case b.Code == report.StaysInStack:
		return say("change " + text.Name(b.Ownership.Resource.Name) + " so that it no longer uses what is being deleted, and apply that first"), true
	}
	return nil, false
}

// CreateBeforeDestroy is the lasting fix for a security group that Terraform replaces while it is in use.
const CreateBeforeDestroy = "give it lifecycle { create_before_destroy = true } and a name_prefix, so that its users move to the new group first"

// ifReplaced adds that to the fix of a live owner.
func (b blocker) ifReplaced(fix report.Text) report.Text {
	if b.Course != permit.Block || ownerOf(b.Ruling).State != owners.Alive.String() {
		return fix
	}
	for _, id := range network.OfKind(b.Targets, network.KindSecurityGroup) {
		if group := b.Snapshot.Teardown.EC2Resource(id); group != nil && group.Replaced {
			return say(fix, "; "+text.Name(group.Name)+" is being replaced, so for the next time "+CreateBeforeDestroy)
		}
	}
	return fix
}

func (x Explainer) notInState() string {
	if x.tool() == "" {
		return ""
	}
	return " and is not in " + x.tool() + "'s state"
}
