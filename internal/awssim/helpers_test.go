package awssim_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	. "github.com/enisweep/enisweep/internal/awssim"
)

// lab is a world in virtual time, with a network and clients that do not retry.
type lab struct {
	*World
	t                  *testing.T
	ctx                context.Context
	cfg                aws.Config
	ec2                *ec2.Client
	vpc, subnet, group string
}

func run(t *testing.T, test func(*lab), changes ...func(*Settings)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := Defaults()
		for _, change := range changes {
			change(&s)
		}
		l := &lab{World: New(s), t: t, ctx: t.Context()}
		defer l.Close()
		l.cfg = l.Config()
		l.cfg.RetryMaxAttempts = 1
		l.ec2, l.vpc = ec2.NewFromConfig(l.cfg), l.AddVPC()
		l.subnet, l.group = l.AddSubnet(l.vpc), l.AddGroup(Group{VPC: l.vpc})
		test(l)
	})
}

func variant(name string) func(*Settings) {
	for _, v := range Variants() {
		if v.Name == name {
			return v.Apply
		}
	}
	panic("no variant " + name)
}

func (l *lab) equal(got, want any) {
	l.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		l.t.Errorf("(-want +got):\n%s", diff)
	}
}

func (l *lab) took(start time.Time, least, most time.Duration) {
	l.t.Helper()
	if d := time.Since(start); d < least || d > most {
		l.t.Errorf("took %v, want %v to %v", d, least, most)
	}
}

// spec places an owner in the lab's subnet and group.
func (l *lab) spec(s Spec) Spec {
	s.Subnets, s.Groups = []string{l.subnet}, []string{l.group}
	return s
}

func (l *lab) owner(kind Kind) *Owner { return l.Add(l.spec(Spec{Kind: kind})) }

func (l *lab) orphan() string { return l.Leak(l.spec(Spec{Kind: Glue})).ENIs()[0] }

func (l *lab) spare(groups ...string) string { return l.AddENI(ENI{Subnet: l.subnet, Groups: groups}) }

func (l *lab) status(id string) string {
	if e, ok := l.ENI(id); ok {
		return e.Type + " " + e.Status
	}
	return "gone"
}

func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func (l *lab) list(in ec2.DescribeNetworkInterfacesInput) (all []types.NetworkInterface) {
	for pages := ec2.NewDescribeNetworkInterfacesPaginator(l.ec2, &in); pages.HasMorePages(); {
		all = append(all, must(pages.NextPage(l.ctx)).NetworkInterfaces...)
	}
	return all
}

func (l *lab) delete(id string) string {
	return code(l.ec2.DeleteNetworkInterface(l.ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &id}))
}

func (l *lab) detach(id string) string {
	e, _ := l.ENI(id)
	return code(l.ec2.DetachNetworkInterface(l.ctx, &ec2.DetachNetworkInterfaceInput{AttachmentId: &e.AttachmentID}))
}

func (l *lab) modify(id string, groups ...string) string {
	return code(l.ec2.ModifyNetworkInterfaceAttribute(l.ctx, &ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: &id, Groups: groups}))
}

func (l *lab) deleteGroup(id string) string {
	return code(l.ec2.DeleteSecurityGroup(l.ctx, &ec2.DeleteSecurityGroupInput{GroupId: &id}))
}

func (l *lab) revoke(group, rule string) string {
	return code(l.ec2.RevokeSecurityGroupIngress(l.ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, SecurityGroupRuleIds: []string{rule}}))
}

func (l *lab) deleteEndpoint(id string) string {
	return code(l.ec2.DeleteVpcEndpoints(l.ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{id}}))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// code returns a call's error code: empty for success, "no reply" for a broken connection.
func code(_ any, err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	if err != nil {
		return "no reply"
	}
	return ""
}

// event is a request from CloudFormation.
type event struct {
	RequestType, ResponseURL, StackId, RequestId, LogicalResourceId, PhysicalResourceId string
	ResourceProperties, OldResourceProperties                                           map[string]any
}

func (e event) success() map[string]string {
	id := e.PhysicalResourceId
	if e.RequestType != "Delete" {
		id = fmt.Sprint("sweeper", e.ResourceProperties["SecurityGroupIds"])
	}
	return map[string]string{"Status": "SUCCESS", "PhysicalResourceId": id, "StackId": e.StackId, "RequestId": e.RequestId, "LogicalResourceId": e.LogicalResourceId}
}

func put(ctx context.Context, w *World, url string, answer map[string]string) error {
	resp, err := w.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodPut, url, bytes.NewReader(must(json.Marshal(answer))))))
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// answering returns a function that calls work, which may change the answer, and then answers.
func answering(w *World, work func(context.Context, *event, map[string]string)) Function {
	return FunctionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		var e event
		if err := json.Unmarshal(payload, &e); err != nil {
			return nil, err
		}
		answer := e.success()
		work(ctx, &e, answer)
		return nil, put(ctx, w, e.ResponseURL, answer)
	})
}

// onDelete installs a sweeper that calls f for each Delete.
func (l *lab) onDelete(f func(event)) {
	l.Install(answering(l.World, func(_ context.Context, e *event, _ map[string]string) {
		if e.RequestType == "Delete" {
			f(*e)
		}
	}))
}
