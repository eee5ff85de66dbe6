// Package write describes the changes that a rule can propose, and what AWS has answered to them. It makes none.
package write

import (
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/report"
)

// Op is an API call that changes something. Its value is the IAM action.
type Op string

// The calls.
const (
	DeleteENI           Op = "ec2:DeleteNetworkInterface"
	DetachENI           Op = "ec2:DetachNetworkInterface"
	SetSecurityGroups   Op = "ec2:ModifyNetworkInterfaceAttribute"
	RevokeIngress       Op = "ec2:RevokeSecurityGroupIngress"
	RevokeEgress        Op = "ec2:RevokeSecurityGroupEgress"
	DeleteSecurityGroup Op = "ec2:DeleteSecurityGroup"
	DeleteEndpoint      Op = "ec2:DeleteVpcEndpoints"
	DeleteLoadBalancer  Op = "elasticloadbalancing:DeleteLoadBalancer"
	DeleteTargetGroup   Op = "elasticloadbalancing:DeleteTargetGroup"
	DeleteMountTarget   Op = "elasticfilesystem:DeleteMountTarget"
	DeleteStack         Op = "cloudformation:DeleteStack"
)

// Key identifies a write: the call, and the id of what it removes or changes.
type Key struct {
	Op Op
	ID string
}

// Write is a change that a rule proposes. Only package permit can allow it.
type Write struct {
	Key
	Reason report.Code
	ENI    *network.ENI // as it was read, for a write to an ENI
	Groups []string     // the security groups that an ENI keeps, or the one that holds a rule
	Role   string       // the service role with which to delete a stack, if not its own
}

// Verdict returns the report's word for the call.
func (op Op) Verdict() report.Verdict {
	switch op {
	case DetachENI:
		return report.Detach
	case SetSecurityGroups:
		return report.RemoveGroups
	case RevokeIngress, RevokeEgress:
		return report.Revoke
	}
	return report.Delete
}
