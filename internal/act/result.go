package act

import (
	"errors"
	"fmt"
	"strings"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/text"
	"github.com/enisweep/enisweep/internal/write"
)

var noENI = []string{"InvalidNetworkInterfaceID.NotFound", "InvalidNetworkInterface.NotFound"}

var noRule = []string{"InvalidPermission.NotFound", "InvalidSecurityGroupRuleId.NotFound", "InvalidGroup.NotFound"}

// alreadyGone holds, for each write, the codes that say its work has been done by somebody else.
var alreadyGone = map[write.Op][]string{
	write.DeleteENI:           noENI,
	write.DetachENI:           {"InvalidAttachmentID.NotFound"},
	write.SetSecurityGroups:   noENI,
	write.RevokeIngress:       noRule,
	write.RevokeEgress:        noRule,
	write.DeleteSecurityGroup: {"InvalidGroup.NotFound"},
	write.DeleteEndpoint:      {"InvalidVpcEndpointId.NotFound", "InvalidVpcEndpoint.NotFound"},
	write.DeleteLoadBalancer:  {"LoadBalancerNotFound"},
	write.DeleteTargetGroup:   {"TargetGroupNotFound"},
	write.DeleteMountTarget:   {"MountTargetNotFound"},
}

// resultOf turns AWS's answer into a result. A passing fault is no answer.
func resultOf(a write.Write, err error) (result report.Action, answered bool) {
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
func leftAllocated(a write.Write) string {
	if a.Op != write.DeleteENI {
		return ""
	}
	var notes []string
	for _, address := range a.ENI.ElasticIPs {
		notes = append(notes, text.Clean(fmt.Sprintf("Elastic IP %s (%s) is still allocated", address.IP, address.Allocation)))
	}
	return strings.Join(notes, "; ")
}
