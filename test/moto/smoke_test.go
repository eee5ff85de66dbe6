package moto

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	"github.com/aws/aws-sdk-go-v2/service/fsx"
	"github.com/aws/aws-sdk-go-v2/service/opensearch"
	searchtypes "github.com/aws/aws-sdk-go-v2/service/opensearch/types"

	"github.com/enisweep/enisweep/internal/handler"
	"github.com/enisweep/enisweep/internal/report"
)

type object = map[string]any

// account is a VPC with a subnet and a group, in moto.
type account struct {
	*testing.T
	cfg                aws.Config
	ec2                *ec2.Client
	vpc, subnet, group string
}

func TestAgainstMoto(t *testing.T) {
	cfg := start(t)
	for name, test := range map[string]func(account){
		"a direct call sweeps a group": sweepsGroup,
		"a plan names live owners":     namesOwners,
		"a plan surveys a VPC":         surveysVPC,
		"a stack's requests":           answersRequests,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := account{T: t, cfg: cfg, ec2: ec2.NewFromConfig(cfg)}
			a.vpc = *must(a.ec2.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).Vpc.VpcId
			a.subnet = *must(a.ec2.CreateSubnet(t.Context(), &ec2.CreateSubnetInput{VpcId: &a.vpc, CidrBlock: new("10.0.0.0/24")})).Subnet.SubnetId
			a.group = a.addGroup("workers")
			test(a)
		})
	}
}

func (a account) addGroup(name string) string {
	return *must(a.ec2.CreateSecurityGroup(a.Context(), &ec2.CreateSecurityGroupInput{VpcId: &a.vpc, GroupName: &name, Description: &name})).GroupId
}

func (a account) addENI(description string, groups ...string) string {
	in := &ec2.CreateNetworkInterfaceInput{SubnetId: &a.subnet, Description: &description, Groups: groups}
	return *must(a.ec2.CreateNetworkInterface(a.Context(), in)).NetworkInterface.NetworkInterfaceId
}

// invoke runs the handler, which must have understood every reply.
func (a account) invoke(event object, want report.Status) (r report.Report) {
	a.Helper()
	var log bytes.Buffer
	event["TimeoutSeconds"] = 30
	result := must(handler.New(handler.Options{AWS: a.cfg, Log: &log, Settings: handler.Settings{DirectApply: true}}).Invoke(a.Context(), must(json.Marshal(event))))
	if err := json.Unmarshal(result, &r); err != nil || r.Status != want || len(r.Errors) > 0 {
		a.Fatalf("want status %s and no error: %v\n%s\n%s", want, err, result, &log)
	}
	return r
}

func (a account) expectBlocker(r report.Report, what string, match func(report.Blocker) bool) {
	a.Helper()
	if !slices.ContainsFunc(r.Blockers, match) {
		a.Errorf("%s is not among the blockers: %+v", what, r.Blockers)
	}
}

func sweepsGroup(a account) {
	staying := a.addGroup("staying")
	// moto says that an IAM user made each ENI. So one with a service's description is only a copy, which stays with its subnet.
	a.addENI("", a.group)
	spare, bystander := a.addENI("", a.group, staying), a.addENI("AWS Lambda VPC ENI-other", staying)
	must(a.ec2.AuthorizeSecurityGroupIngress(a.Context(), &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: &staying, IpPermissions: []types.IpPermission{{IpProtocol: new("-1"), UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: &a.group}}}},
	}))

	a.invoke(object{"SecurityGroupIds": a.group, "AlsoDelete": "ForeignRules", "Apply": true}, report.Clear)

	var left []string
	for _, e := range must(a.ec2.DescribeNetworkInterfaces(a.Context(), &ec2.DescribeNetworkInterfacesInput{
		Filters: []types.Filter{{Name: new("subnet-id"), Values: []string{a.subnet}}},
	})).NetworkInterfaces {
		if left = append(left, *e.NetworkInterfaceId); len(e.Groups) != 1 || *e.Groups[0].GroupId != staying {
			a.Errorf("%s should have only the group that stays", *e.NetworkInterfaceId)
		}
	}
	if len(left) != 2 || !slices.Contains(left, spare) || !slices.Contains(left, bystander) {
		a.Errorf("left %v, want %s and %s", left, spare, bystander)
	}
	if rules := must(a.ec2.DescribeSecurityGroups(a.Context(), &ec2.DescribeSecurityGroupsInput{GroupIds: []string{staying}})).SecurityGroups[0].IpPermissions; len(rules) > 0 {
		a.Error("the rule is still there")
	}
}

// moto makes no ENI for most services, so the test makes ENIs with their descriptions.
func namesOwners(a account) {
	ctx, subnets, groups := a.Context(), []string{a.subnet}, []string{a.group}
	instance := *must(a.ec2.RunInstances(ctx, &ec2.RunInstancesInput{
		ImageId: new("ami-12c6146b"), MinCount: new(int32(1)), MaxCount: new(int32(1)), SubnetId: &a.subnet, SecurityGroupIds: groups,
	})).Instances[0].InstanceId
	nat := *must(a.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: &a.subnet, ConnectivityType: types.ConnectivityTypePrivate})).NatGateway.NatGatewayId
	files := *must(fsx.NewFromConfig(a.cfg).CreateFileSystem(ctx, &fsx.CreateFileSystemInput{FileSystemType: "LUSTRE", SubnetIds: subnets})).FileSystem.FileSystemId
	must(eks.NewFromConfig(a.cfg).CreateCluster(ctx, &eks.CreateClusterInput{
		Name: new("prod"), RoleArn: new("arn:aws:iam::123456789012:role/eks"), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: subnets},
	}))
	must(elb.NewFromConfig(a.cfg).CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{
		LoadBalancerName: new("storefront"), Subnets: subnets, SecurityGroups: groups,
		Listeners: []elbtypes.Listener{{Protocol: new("tcp"), LoadBalancerPort: 80, InstancePort: new(int32(80))}},
	}))
	must(opensearch.NewFromConfig(a.cfg).CreateDomain(ctx, &opensearch.CreateDomainInput{
		DomainName: new("catalogue"), VPCOptions: &searchtypes.VPCOptions{SubnetIds: subnets, SecurityGroupIds: groups},
	}))
	for _, description := range []string{
		"Interface for NAT Gateway " + nat, "[Do not detach or untag] Amazon FSx network interface for " + files, "Amazon EKS prod", "ELB storefront", "ES catalogue",
	} {
		a.addENI(description, a.group)
	}
	// FSx and SageMaker are left out: moto does not say "no such thing" in their words.
	var ownerless []string
	for _, description := range []string{
		"AWS Lambda VPC ENI-gone", "RDSNetworkInterface", "ELB gone", "ELB app/gone/0123456789abcdef", "Amazon EKS gone", "ES gone", "ElastiCache gone",
		"EFS mount target for fs-0123456789abcdef0 (fsmt-0123456789abcdef0)", "VPC Endpoint Interface vpce-0123456789abcdef0",
		"Network Interface for Transit Gateway Attachment tgw-attach-0123456789abcdef0",
		"arn:aws:ecs:us-east-1:123456789012:attachment/0f6d1c1e-52f5-4d0b-9d0a-0c7f3a1b2c3d", "AWS Lambda VPC ENI-SMK-123456789012-0f6d1c1e-52f5-4d0b-9d0a-0c7f3a1b2c3d",
		"Amazon MQ network interface for broker b-0f6d1c1e-52f5-4d0b-9d0a-0c7f3a1b2c3d", "Amazon Kinesis Firehose - 123456789012:gone:1600000000.",
		"Route 53 Resolver: rslvr-in-0123456789abcdef0:rni-0123456789abcdef0", "AWS created network interface for directory d-9067123456",
		"Network interface for DBProxy gone",
	} {
		ownerless = append(ownerless, a.addENI(description, a.group))
	}

	r := a.invoke(object{"SubnetIds": a.subnet}, report.Planned)
	for _, owner := range []string{instance, nat, files, "prod", "storefront", "catalogue"} {
		a.expectBlocker(r, owner, func(b report.Blocker) bool {
			return b.Owner.ID == owner && b.Owner.State == "alive" && b.Verdict == report.Block
		})
	}
	for _, id := range ownerless {
		// Once its service has said that the owner is gone, an ENI that only copies a managed one's description is of unknown origin.
		a.expectBlocker(r, id, func(b report.Blocker) bool {
			return b.ID == id && (b.Code == report.DeleteOrphanENI || b.Code == report.DeleteUnknownENI && b.Owner.Service == "unknown")
		})
	}
}

func surveysVPC(a account) {
	table := *must(a.ec2.CreateRouteTable(a.Context(), &ec2.CreateRouteTableInput{VpcId: &a.vpc})).RouteTable.RouteTableId
	gateway := *must(a.ec2.CreateInternetGateway(a.Context(), nil)).InternetGateway.InternetGatewayId
	must(a.ec2.AttachInternetGateway(a.Context(), &ec2.AttachInternetGatewayInput{VpcId: &a.vpc, InternetGatewayId: &gateway}))

	r := a.invoke(object{"VpcId": a.vpc}, report.Planned)
	for _, id := range []string{table, gateway, a.subnet, a.group} {
		a.expectBlocker(r, id, func(b report.Blocker) bool { return b.ID == id })
	}
}

// moto deletes a stack in one step, so no Delete can be sent while that is under way. The forecast of a Create without a ResponseURL reads just as much.
func answersRequests(a account) {
	stacks := cloudformation.NewFromConfig(a.cfg)
	template := fmt.Sprintf("Resources:\n  Group:\n    Type: AWS::EC2::SecurityGroup\n    Properties: {VpcId: %s, GroupDescription: app}\n", a.vpc)
	stack := must(stacks.CreateStack(a.Context(), &cloudformation.CreateStackInput{StackName: new("app"), TemplateBody: &template})).StackId
	group := *must(stacks.ListStackResources(a.Context(), &cloudformation.ListStackResourcesInput{StackName: stack})).StackResourceSummaries[0].PhysicalResourceId
	spare := a.addENI("", group)

	answers := make(chan []byte, 1)
	s3 := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { answers <- must(io.ReadAll(req.Body)) }))
	defer s3.Close()
	request := object{
		"RequestType": "Create", "StackId": *stack, "RequestId": "1", "LogicalResourceId": "Sweep", "ResponseURL": s3.URL + "/answer",
		"ResourceProperties": object{"SecurityGroupIds": []string{group}},
	}
	a.invoke(request, report.Planned)
	if answer := <-answers; !bytes.Contains(answer, []byte(`"Status":"SUCCESS"`)) {
		a.Errorf("the answer: %s", answer)
	}

	delete(request, "ResponseURL")
	a.expectBlocker(a.invoke(request, report.Planned), spare, func(b report.Blocker) bool { return b.ID == spare && b.Verdict == report.Delete })
	request["RequestType"], request["PhysicalResourceId"] = "Delete", "enisweep-1"
	if r := a.invoke(request, report.Skipped); len(r.Actions) > 0 {
		a.Errorf("a healthy stack was swept: %v", r.Actions)
	}
}
