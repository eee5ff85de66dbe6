package decide

import (
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/stack"
)

// Snapshot is the account as it was last read. Most passes refresh only a part of it.
type Snapshot struct {
	Began, Ended time.Time // of this pass's reads of EC2
	Fresh        Fresh
	ReadErrors   []ReadError

	Account string
	// ScopeRead says that Stack and Targets are known.
	ScopeRead bool
	Stack     *stack.Tree // nil without one
	Targets   []Target
	// Others holds the security groups, subnets and VPCs that the stack will delete and
	// that are no targets, once they have been read as well. Nothing is removed for their sake.
	Others []string

	ENIs   []*network.ENI
	Owners map[string]*owners.Owner // by ENI id
	network.Inventory
	// VPCTags has an entry for each VPC whose tags were read.
	VPCTags     map[string]network.Tags
	Clusters    map[network.Cluster]*owners.Owner // of security groups and target groups
	Memberships map[string]stack.Membership       // by the id of a resource or of a stack
}

// Fresh says what this pass has read.
type Fresh struct {
	ENIs bool
	// Everything says that it also ran every other listing, failed ones included, and asked about every owner.
	Everything bool
	Stack      bool
}

// ReadError is a read whose latest attempt failed.
type ReadError struct {
	// Of is the kind of thing that was not listed, or OfStack.
	Of      network.Kind
	Problem string
	Denied  bool // by IAM
	// Refused says that AWS understood the call and refused it, as opposed to failing or throttling.
	Refused bool
	// Final says that there is no reason to expect another attempt to work.
	Final bool
	// Partial says that the listing worked, and was too long to keep whole.
	Partial bool
}

// OfStack is the ReadError.Of for CloudFormation's stacks.
const OfStack network.Kind = "stack"

// failed returns the error that kept any of those kinds from being read, or nil.
func (s *Snapshot) failed(kinds ...network.Kind) *ReadError {
	for i, e := range s.ReadErrors {
		if slices.Contains(kinds, e.Of) {
			return &s.ReadErrors[i]
		}
	}
	return nil
}

// Memory is what the loop carries from pass to pass.
type Memory struct {
	Timers   Timers
	Attempts map[Key]*Attempt
}
