package tool

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/teardown"
)

// Object is one resource in a tool's state. It keeps ids and addresses, and no other value.
type Object struct {
	Address string // Terraform's address, or Pulumi's URN
	Name    string // for messages
	// Node is what others' DependsOn call it. Terraform has one for all the instances of a resource.
	Node      string
	DependsOn []string
	// Deposed says that it has been replaced already, and shares its Address with its successor.
	Deposed bool
	// Retained says that the tool's deletion only takes it out of the state. Uncertain says that it may do just that.
	Retained, Uncertain bool
	// Logical says that nothing stands behind it that could fail to be deleted.
	Logical bool

	terraformType string
	toolID        string // the id that the tool's progress gives
	aws           identity
	place         Place // either part is empty if the state does not say
	inVPC         bool
	retriedFor    time.Duration
	claims        []identity // what else it manages

	fate     teardown.Fate
	replaced bool
	// deletedFirst says that its replacement is created only after it has been deleted.
	deletedFirst bool
	// provisioning says that a destroy-time provisioner may be running. If that fails, the deletion is never tried.
	provisioning bool
	progress
}

// identity is what something is in AWS. Type is empty for a resource that enisweep does not know.
type identity struct{ resourceType, id, gateway string }

// Place is an account and a Region.
type Place struct{ Account, Region string }

// The provider's default delete timeouts, for which it retries a DependencyViolation.
const groupRetriedFor, othersRetriedFor = 15 * time.Minute, 20 * time.Minute

var (
	accountID = regexp.MustCompile(`^\d{12}$`)
	regionID  = regexp.MustCompile(`^[a-z]{2,4}(?:-[a-z]+)+-\d+$`)
	// claimable matches the ids of what enisweep could remove, or would take for nobody's.
	claimable = regexp.MustCompile(`^(?:[a-z]+(?:-[a-z]+)*-[0-9a-f]{8}(?:[0-9a-f]{9})?|arn:[-a-z]+:elasticloadbalancing:.*)$`)
)

// NewObject describes a resource by Terraform's names for its type and its attributes.
func NewObject(address, terraformType string, values Attributes) *Object {
	o := &Object{
		Address: address, Name: address, Node: address, terraformType: terraformType, toolID: values.text("id"),
		place: values.place(), inVPC: mentionsPlacement(map[string]any(values)), retriedFor: othersRetriedFor,
	}
	if t, known := byTerraformType[terraformType]; known {
		o.aws = identify(t, values)
	} else if claimable.MatchString(o.toolID) {
		o.aws.id = o.toolID // another provider's, such as awscc_ec2_subnet
	}
	if o.aws.resourceType == resourcetype.SecurityGroup {
		o.retriedFor = groupRetriedFor
	}
	timeouts, _ := values["timeouts"].(map[string]any)
	if limit, err := time.ParseDuration(Attributes(timeouts).text("delete")); err == nil {
		o.retriedFor = limit
	}
	// The provider only forgets a VPC's default parts, and the default VPC and its subnets too unless force_destroy is set.
	forced, _ := values["force_destroy"].(bool)
	o.Retained, o.claims = strings.HasPrefix(terraformType, "aws_default_") && !forced, claimsOf(o, values)
	return o
}

// DeleteTimeout is for a tool that keeps that outside the attributes.
func (o *Object) DeleteTimeout(limit time.Duration) { o.retriedFor = cmp.Or(limit, o.retriedFor) }

func identify(t resourceType, values Attributes) identity {
	x := identity{resourceType: "AWS::" + t.registry, id: cmp.Or(values.text(t.idIn), values.text("id"))}
	vpc := values.text("vpc_id")
	switch t.terraform {
	case "internet_gateway", "internet_gateway_attachment":
		x.id, x.gateway = network.GatewayAttachment(vpc), cmp.Or(values.text("internet_gateway_id"), x.id)
	case "vpn_gateway", "vpn_gateway_attachment":
		x.id = "VGW|" + vpc
	case "vpc_security_group_vpc_association":
		x.id = values.text("security_group_id") + "|" + vpc
	case "eks_node_group":
		x.id = strings.Replace(x.id, ":", "/", 1)
	}
	return x
}

// leaveAttachmentsToTheirResources is for a gateway that has the id of its VPC in the state, although a separate resource attaches it.
func leaveAttachmentsToTheirResources(objects []*Object) {
	separate := map[string]bool{}
	for _, o := range objects {
		separate[o.aws.id] = separate[o.aws.id] || strings.HasSuffix(o.terraformType, "_gateway_attachment")
	}
	for _, o := range objects {
		if o.aws.resourceType == resourcetype.GatewayAttachment && separate[o.aws.id] && strings.HasSuffix(o.terraformType, "_gateway") {
			o.aws = identity{resourceType: "AWS::EC2::InternetGateway", id: o.toolID}
		}
	}
}

// claimsOf returns the rules and ENIs that a resource manages without having their ids as its own. The state does not show
// which of a security group's rules the configuration has, so each that it lists counts.
func claimsOf(o *Object, values Attributes) (claims []identity) {
	rules := func(holder, referenced string) {
		claims = append(claims, identity{resourceType: "AWS::EC2::SecurityGroupIngress", id: network.RulesBetween(holder, referenced)})
	}
	switch o.terraformType {
	case "aws_security_group", "aws_default_security_group":
		for _, rule := range slices.Concat(values.list("ingress"), values.list("egress")) {
			block, _ := rule.(map[string]any)
			for _, referenced := range Attributes(block).list("security_groups") {
				rules(o.toolID, fmt.Sprint(referenced))
			}
		}
	case "aws_security_group_rule":
		rules(values.text("security_group_id"), values.text("source_security_group_id"))
	case "aws_network_interface_sg_attachment", "aws_network_interface_attachment", "aws_eip_association", "aws_eip":
		eni := cmp.Or(values.text("network_interface_id"), values.text("network_interface"))
		claims = append(claims, identity{resourceType: "AWS::EC2::NetworkInterface", id: eni})
	}
	return claims
}

// isTarget reports whether it is of a type that is swept. Its id goes into EC2's filters, so that must be well formed too.
func (o *Object) isTarget() bool {
	id := o.aws.id
	switch o.aws.resourceType {
	case resourcetype.VPC, resourcetype.Subnet, resourcetype.SecurityGroup:
		return network.KindOf(id) != "" && network.KindOf(id) != network.KindENI
	case resourcetype.GatewayAttachment:
		return network.AttachedVPC(id) != "" && network.IsGateway(o.aws.gateway)
	}
	return false
}

// goes reports whether the tool will really delete it.
func (o *Object) goes() bool { return o.fate == teardown.WillBeDeleted && !o.Retained && !o.Uncertain }

// forgotten reports whether it is a VPC's default part that the tool ceases to manage, and that is then nobody's.
func (o *Object) forgotten() bool {
	return o.fate == teardown.WillBeDeleted && o.Retained && strings.HasPrefix(o.terraformType, "aws_default_")
}

// Attributes are a resource's values, as JSON is decoded.
type Attributes map[string]any

func (a Attributes) text(name string) string {
	s, _ := a[name].(string)
	return s
}

func (a Attributes) list(name string) []any {
	l, _ := a[name].([]any)
	return l
}

// place goes by the ARN where the provider is older than version 6, which added region.
func (a Attributes) place() (p Place) {
	ofARN, _ := arn.Parse(a.text("arn")) // a resource need not have one
	if account := cmp.Or(a.text("owner_id"), ofARN.AccountID); accountID.MatchString(account) {
		p.Account = account
	}
	if region := cmp.Or(ofARN.Region, a.text("region")); regionID.MatchString(region) {
		p.Region = region
	}
	return p
}

// mentionsPlacement reports whether a value has the id of a subnet or a security group anywhere in it.
func mentionsPlacement(value any) bool {
	switch v := value.(type) {
	case string:
		return (strings.HasPrefix(v, "sg-") || strings.HasPrefix(v, "subnet-")) && network.KindOf(v) != ""
	case []any:
		return slices.ContainsFunc(v, mentionsPlacement)
	case map[string]any:
		for _, inner := range v {
			if mentionsPlacement(inner) {
				return true
			}
		}
	}
	return false
}
