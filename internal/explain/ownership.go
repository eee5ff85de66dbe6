package explain

import (
	"cmp"
	"strings"

	"github.com/enisweep/enisweep/internal/classify"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/teardown"
	"github.com/enisweep/enisweep/internal/text"
)

// clause follows "which", for one thing and for several. {resource} is the logical id, and {stack} another stack's name.
type clause struct{ one, several string }

var clauses = map[report.Code]clause{
	report.KeepTag:              {"is tagged " + network.KeepTag, "are tagged " + network.KeepTag},
	report.RetainedByStack:      {"this stack retains (see the DeletionPolicy of {resource})", "this stack retains"},
	report.StaysInStack:         {"stays in this stack ({resource})", "stay in this stack"},
	report.FailedToDelete:       {"this stack failed to delete ({resource})", "this stack failed to delete"},
	report.PolicyUnknown:        {"this stack may retain (the DeletionPolicy of {resource} cannot be worked out)", "this stack may retain"},
	report.StackWillDelete:      {"this stack has yet to delete ({resource})", "this stack has yet to delete"},
	report.BeingDeleted:         {"is being deleted", "are being deleted"},
	report.OutlivesResource:     {"still exists although this stack has deleted {resource}", "still exist although this stack has deleted them"},
	report.LeftByStack:          {"this stack created and has left behind", "this stack created and has left behind"},
	report.OtherStack:           {"belongs to stack {stack}", "belong to stack {stack}"},
	report.OtherStackDeleting:   {"belongs to stack {stack}, now being deleted", "belong to stack {stack}, now being deleted"},
	report.RetainedByOtherStack: {"was retained when stack {stack} was deleted", "were retained when stack {stack} was deleted"},
	report.NotInStack:           {"is not in this stack", "are not in this stack"},
	report.StackUnknown:         {"may belong to a stack", "may belong to a stack"},
	report.StackPending:         {"belongs to a stack that has yet to be read", "belong to a stack that has yet to be read"},
}

// ownershipMessage explains a blocker by whose it is.
func (b blocker) ownershipMessage() (string, report.Text) {
	o, count := b.Ownership, 1
	if o.Of == classify.OfUsers {
		count = len(b.ENI.Users)
	}
	words := clauses[b.Code]
	if b.tool() != "" {
		words = cmp.Or(ofTool[b.Code], words)
	}
	if b.Code == report.NotInStack && len(b.Snapshot.Teardown.Resources) == 0 {
		words = clause{"still exists", "still exist"}
	}
	if b.Code == report.RetainedByStack && o.Of == classify.OfUsers {
		words = clause{words.one + ", so it still runs and still bills", words.several + ", so they still run and still bill"}
	}
	which := ", which "
	if b.Rule != nil && o.Of == classify.OfBlocker {
		which = "; the rule is one that "
	}
	resource := cmp.Or(o.Resource, &teardown.Resource{})
	fill := strings.NewReplacer("{resource}", text.Name(resource.Name), "{stack}", text.Name(o.Stack), "{tool}", b.tool())
	reason := b.subject() + which + fill.Replace(text.Plural(max(count, 1), words.one, words.several))
	if o.Problem != "" {
		reason += ": " + o.Problem
	}
	if b.ENI != nil && len(b.ENI.OtherUsers) > 0 {
		reason += "; also by " + describeUsers(b.Owner.Kind, b.ENI.OtherUsers)
	}
	return reason, b.ownershipFix()
}

func (b blocker) ownershipFix() report.Text {
	if fix, differs := b.toolFix(); differs {
		return fix
	}
	switch b.Code {
	case report.BeingDeleted, report.OtherStackDeleting:
		return say("wait until that deletion has finished")
	case report.StackWillDelete, report.StackPending:
		return say("let the stack's deletion go on")
	case report.FailedToDelete:
		return b.fixFailure("it")
	case report.OtherStack:
		// A change by hand would break that stack.
		return say("update stack " + text.Name(b.Ownership.Stack) + " so that it no longer uses what is being deleted, or delete that stack")
	case report.StaysInStack:
		return say("update this stack so that " + text.Name(b.Ownership.Resource.Name) + " no longer uses what is being deleted")
	case report.RetainedByStack:
		if b.Snapshot.Teardown.Healthy && b.tool() == "" {
			return say("before deleting the stack, change the DeletionPolicy of " + text.Name(b.Ownership.Resource.Name) + ", or retain what it uses as well")
		}
	case report.KeepTag:
		if b.Ownership.Of == classify.OfBlocker && b.Rule == nil && b.Dependency == nil {
			return say("if it is no longer needed, take the tag off with ", b.aws("ec2 delete-tags --resources {id} --tags Key="+network.KeepTag, b.ID))
		}
	}
	return b.removal()
}
