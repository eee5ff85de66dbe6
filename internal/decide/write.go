package decide

import (
	"slices"
	"time"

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

// NetworkWrites returns the IAM action of every write to a network that can be allowed.
func NetworkWrites() []string {
	var actions []string
	for code, row := range writes {
		for _, op := range row.ops {
			if code != retryDeletion {
				actions = append(actions, string(op))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(actions)))
}

// Key identifies a write: the call, and the id of what it removes or changes.
type Key struct {
	Op Op
	ID string
}

// Write is a change that a rule proposes. Only authorize can allow it.
type Write struct {
	Key
	Reason report.Code
	ENI    *network.ENI // as it was read, for a write to an ENI
	Groups []string     // the security groups that an ENI keeps, or the one that holds a rule
	Role   string       // the service role with which to delete a stack, if not its own
}

// newWrite returns the write that the code stands for, or nil if it stands for none.
func newWrite(code report.Code, id string) *Write {
	row, ok := writes[code]
	if !ok {
		return nil
	}
	return &Write{Key: Key{row.ops[0], id}, Reason: code}
}

func (w *Write) verdict() report.Verdict {
	switch w.Op {
	case DetachENI:
		return report.Detach
	case SetSecurityGroups:
		return report.RemoveGroups
	case RevokeIngress, RevokeEgress:
		return report.Revoke
	}
	return report.Delete
}

// Attempt is what AWS has answered to a write so far.
type Attempt struct {
	Result, Detail string // the latest, as in report.Action
	Count          int    // of answers in a row with that result
	First, Last    time.Time
}

const (
	// Under a policy with conditions, EC2 may deny a write to something that is already gone. So a
	// denial is believed only once it has been repeated, and the thing is still listed this long after.
	denialBelievedAfter = 10 * time.Second
	// A security group can stay in use for seconds after its last ENI. So a refused write is tried
	// again after 2, 4, 8 and 16 s before the refusal is believed.
	refusalBelievedAt = 5
	// An accepted write takes a while to show, and a failed one may start to work. Either is repeated this often.
	repeatAfter = time.Minute
)

// believed reports whether a failure is more than an effect of eventual consistency.
func (a *Attempt) believed(now time.Time) bool {
	if a.Result == report.Denied {
		return a.Count >= 2 && now.Sub(a.First) >= denialBelievedAfter
	}
	return a.Count >= refusalBelievedAt
}

// due reports whether it is time to make the write again. A nil Attempt is a write that was never made.
func (a *Attempt) due(now time.Time) bool {
	switch {
	case a == nil:
		return true
	case a.Result == report.Denied && a.Count < 2, a.Result == report.Refused && a.Count < refusalBelievedAt:
		return now.Sub(a.Last) >= time.Second<<a.Count
	}
	return now.Sub(a.Last) >= repeatAfter
}

// codeAfter gives the reason code of a blocker for which the write is proposed, in the light of earlier attempts.
func (a *Attempt) codeAfter(w *Write, now time.Time) report.Code {
	switch {
	case a == nil:
		return w.Reason
	case a.Result == report.Denied:
		return report.WriteDenied
	case a.Result == report.Refused && w.Op == DetachENI:
		return report.DetachRefused
	case a.Result == report.Refused:
		return report.WriteRefused
	case !a.due(now):
		return report.BeingRemoved
	}
	return w.Reason
}
