package act

import (
	"errors"
	"fmt"
	"strings"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/text"
)

var noENI = []string{"InvalidNetworkInterfaceID.NotFound", "InvalidNetworkInterface.NotFound"}

var noRule = []string{"InvalidPermission.NotFound", "InvalidSecurityGroupRuleId.NotFound", "InvalidGroup.NotFound"}

// alreadyGone holds, for each write, the codes that say its work has been done by somebody else.
var alreadyGone = map[decide.Op][]string{
	decide.DeleteENI:           noENI,
	decide.DetachENI:           {"InvalidAttachmentID.NotFound"},
	decide.SetSecurityGroups:   noENI,
	decide.RevokeIngress:       noRule,
	decide.RevokeEgress:        noRule,
	decide.DeleteSecurityGroup: {"InvalidGroup.NotFound"},
	decide.DeleteEndpoint:      {"InvalidVpcEndpointId.NotFound", "InvalidVpcEndpoint.NotFound"},
	decide.DeleteLoadBalancer:  {"LoadBalancerNotFound"},
	decide.DeleteTargetGroup:   {"TargetGroupNotFound"},
	decide.DeleteMountTarget:   {"MountTargetNotFound"},
}

// classify turns AWS's answer into a result. A passing fault is no answer.
func classify(a decide.Write, err error) (result report.Action, answered bool) {
	result = report.Action{Action: string(a.Op), ID: a.ID}
	_, perItem := errors.AsType[itemError](err)
	found, readAgain := errors.AsType[afterChange](err)
	switch {
	case readAgain:
		result.Result, result.Detail = found.result, found.detail
	case err == nil:
		result.Result, result.Detail = report.Done, leftAllocated(a)
	case cloud.Is(err, alreadyGone[a.Op]...):
		result.Result = report.AlreadyGone
	case cloud.Denied(err):
		result.Result = report.Denied
	case cloud.Refused(err) || perItem && !cloud.Throttled(err):
		result.Result, result.Detail = report.Refused, cloud.Describe(err)
	default:
		return result, false
	}
	return result, true
}

// leftAllocated tells of the Elastic IPs that a deleted ENI leaves behind, which still bill.
func leftAllocated(a decide.Write) string {
	if a.Op != decide.DeleteENI {
		return ""
	}
	var notes []string
	for _, address := range a.ENI.ElasticIPs {
		notes = append(notes, text.Clean(fmt.Sprintf("Elastic IP %s (%s) is still allocated", address.IP, address.Allocation)))
	}
	return strings.Join(notes, "; ")
}
