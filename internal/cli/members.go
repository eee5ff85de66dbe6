package cli

import (
	"slices"
	"strings"

	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/text"
)

// member is a stack's resource, with the name by which a person knows it.
type member struct {
	*stack.Resource
	path string // the logical id, after those of the nested stacks that hold it
}

// members returns what CloudFormation has yet to delete of a stack, which may be nil, and of those nested in it.
func members(tree *stack.Tree, of *stack.Stack, prefix string) []member {
	if of == nil {
		return nil
	}
	var all []member
	for _, r := range of.Resources {
		if !r.Deleted() && !r.Superseded && r.Status != "DELETE_SKIPPED" {
			all = append(all, member{r, prefix + r.Logical})
			all = append(all, members(tree, tree.Nested(r), prefix+r.Logical+"/")...)
		}
	}
	return all
}

// mayBeInUse returns those resources of the stack that deleting it again would delete, and that may hold data or serve traffic.
func mayBeInUse(r sweep.Result) []member {
	return slices.DeleteFunc(members(r.Tree, r.Stack, ""), func(m member) bool { return !r.Tree.MayBeInUse(m.Resource) })
}

func listMembers(all []member, most int) string {
	var names []string
	for _, m := range all {
		names = append(names, m.path+" ("+m.Type+")")
	}
	return text.List(names, most)
}

// keptStack returns the stack of the tree whose enisweep:keep tag forbids deleting it again, or nil.
func keptStack(r sweep.Result) *stack.Stack {
	if r.Stack == nil {
		return nil
	}
	return r.Tree.KeptStack()
}

// statusOf returns the status of the stack that was named, or "" if ids were.
func statusOf(r sweep.Result) stack.Status {
	if r.Stack == nil {
		return ""
	}
	return r.Stack.Status
}

// failedMember reports whether a blocker is, or is used by, a resource that the stack failed to delete.
func (s *session) failedMember(b report.Blocker) bool {
	return b.Verdict == report.Block && slices.ContainsFunc(s.members, func(m member) bool {
		isOwner := b.Owner.ID != "" && strings.HasSuffix(m.Physical, b.Owner.ID)
		return m.Status == "DELETE_FAILED" && !m.Network() && (m.Physical == b.ID || isOwner)
	})
}

func ofNetwork(r *stack.Resource) bool { return r.Network() || r.Is("AWS::EC2::VPCGatewayAttachment") }

// notOfNetwork returns those of the members that failed to delete for a cause that no sweep can remove.
func notOfNetwork(tree *stack.Tree, all []member) []member {
	return slices.DeleteFunc(slices.Clone(all), func(m member) bool {
		// An Elastic IP address and a VPC association fail while an ENI has them.
		blockedByENIs := ofNetwork(m.Resource) || m.Is("AWS::EC2::EIP", "AWS::EC2::SecurityGroupVpcAssociation", "AWS::EC2::NetworkInterface")
		return m.Status != "DELETE_FAILED" || m.Type == stack.NestedType || blockedByENIs || tree.Sweeper(m.Resource)
	})
}

// otherFailures is notOfNetwork for the stack as it was planned.
func (s *session) otherFailures(r sweep.Result) []member {
	if !statusOf(r).DeleteFailed() {
		return nil
	}
	return notOfNetwork(r.Tree, s.members)
}

// nameOf returns a target's logical id, or "".
func (s *session) nameOf(id string) string {
	for _, m := range s.members {
		if m.Physical == id && ofNetwork(m.Resource) {
			return m.path
		}
	}
	return ""
}
