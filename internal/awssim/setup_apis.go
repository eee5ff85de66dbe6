package awssim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// setupAPIs make and change stacks, ENIs and groups. enisweep calls none of them: they let a test
// that knows only AWS's API, such as test/account, set its scene. Their writes are not judged.
var setupAPIs = map[string]operation{
	"cloudformation:CreateStack":         {run: createStack},
	"cloudformation:UpdateStack":         {run: onStack(updateStack)},
	"ec2:CreateNetworkInterface":         rejecting("InvalidParameterValue", createENI),
	"ec2:CreateSecurityGroup":            rejecting("InvalidVpcID.NotFound", createGroup),
	"ec2:AuthorizeSecurityGroupIngress":  rejecting("InvalidGroup.NotFound", authorizeIngress),
	"ec2:DeleteTags":                     rejecting("InvalidNetworkInterfaceID.NotFound", deleteTags),
	"lambda:UpdateFunctionConfiguration": {run: setFunctionTimeout},

	// Terraform's provider makes these.
	"ec2:DeleteVpc":             {run: deleteNode(vpcNode, "VpcId", "InvalidVpcID.NotFound").run},
	"ec2:DeleteInternetGateway": {run: deleteNode(nodeKind(InternetGateway), "InternetGatewayId", "InvalidInternetGatewayID.NotFound").run},
	"ec2:DetachInternetGateway": {run: detachGateway},
}

// rejecting makes an operation that answers with the code where the world rejects what is asked.
func rejecting(code string, run func(*World, url.Values) wire.Object) operation {
	return operation{run: func(w *World, c *call) (result wire.Object, _ *wire.Error) {
		if err := attempt(func() error { result = run(w, c.form); return nil }); err != nil {
			return nil, wire.Errorf(code, "%v", err)
		}
		return result, nil
	}}
}

// pairs reads a query list of structures, such as Tags.member.1.Key and Tags.member.1.Value.
func pairs(form url.Values, prefix, key, value string) map[string]string {
	all := map[string]string{}
	for i := 1; form.Has(fmt.Sprint(prefix, ".", i, ".", key)); i++ {
		all[form.Get(fmt.Sprint(prefix, ".", i, ".", key))] = form.Get(fmt.Sprint(prefix, ".", i, ".", value))
	}
	return all
}

func requestedSpec(form url.Values) StackSpec {
	return StackSpec{
		Name: form.Get("StackName"), Template: form.Get("TemplateBody"), DisableRollback: form.Get("DisableRollback") == "true",
		Parameters: pairs(form, "Parameters.member", "ParameterKey", "ParameterValue"), Tags: pairs(form, "Tags.member", "Key", "Value"),
	}
}

func createStack(w *World, c *call) (wire.Object, *wire.Error) {
	s, err := w.startDeploy(requestedSpec(c.form))
	if err != nil {
		return nil, validation("%v", err)
	}
	return wire.Object{"StackId": s.ID}, nil
}

func updateStack(s *Stack, c *call) (wire.Object, *wire.Error) {
	spec := requestedSpec(c.form)
	if !c.form.Has("Tags") && len(spec.Tags) == 0 {
		spec.Tags = s.spec.Tags
	}
	if err := s.startUpdate(spec); err != nil {
		return nil, validation("%v", err)
	}
	return wire.Object{"StackId": s.ID}, nil
}

func tagsOnCreation(form url.Values) Tags {
	return pairs(form, "TagSpecification.1.Tag", "Key", "Value")
}

func createENI(w *World, form url.Values) wire.Object {
	subnet, groups := w.need(subnetNode, form.Get("SubnetId")), wire.List(form, "SecurityGroupId")
	e := w.addENI(ENI{
		Subnet: subnet.id, Groups: choose(len(groups) > 0, groups, []string{w.defaultOf(groupNode, subnet.vpc)}),
		Description: form.Get("Description"), RequesterID: roleID + ":session", Tags: tagsOnCreation(form),
	}, nil)
	return wire.Object{"networkInterface": w.renderENI(&e.ENI)}
}

func createGroup(w *World, form url.Values) wire.Object {
	g := w.addGroup(Group{VPC: form.Get("VpcId"), Name: form.Get("GroupName"), Description: form.Get("GroupDescription"), Tags: tagsOnCreation(form)})
	return wire.Object{"return": true, "groupId": g.id}
}

// authorizeIngress adds one rule, which names a group.
func authorizeIngress(w *World, form url.Values) wire.Object {
	peer := w.need(groupNode, form.Get("IpPermissions.1.Groups.1.GroupId"))
	w.addRule(Rule{Group: form.Get("GroupId"), Peer: peer.id, Port: number(form.Get("IpPermissions.1.FromPort")), Tags: tagsOnCreation(form)})
	return succeeded()
}

func deleteTags(w *World, form url.Values) wire.Object {
	keys := slices.Collect(maps.Keys(pairs(form, "Tag", "Key", "Value")))
	for _, id := range wire.List(form, "ResourceId") {
		for _, key := range keys {
			if n := w.nodes[id]; n != nil {
				n.tags = n.tags.without(key)
				continue
			}
			e := w.needENI(id)
			w.remember(e)
			e.Tags = e.Tags.without(key)
		}
	}
	return succeeded()
}

func setFunctionTimeout(w *World, c *call) (wire.Object, *wire.Error) {
	function, _ := c.functionARN()
	target := w.deployed(function)
	if target == nil {
		return nil, noFunction(function)
	}
	var change struct{ Timeout time.Duration }
	if err := json.Unmarshal(c.body, &change); err != nil {
		return nil, wire.Errorf("InvalidRequestContentException", "%v", err)
	}
	target.timeout = cmp.Or(change.Timeout*time.Second, target.timeout)
	return wire.Object{"FunctionArn": function}, nil
}

func detachGateway(w *World, c *call) (wire.Object, *wire.Error) {
	switch g := w.find(nodeKind(InternetGateway), c.form.Get("InternetGatewayId")); {
	case g == nil || g.vpc != c.form.Get("VpcId"):
		return nil, wire.Errorf("Gateway.NotAttached", "resource %s is not attached to network %s", c.form.Get("InternetGatewayId"), c.form.Get("VpcId"))
	case len(w.blockers(g.id)) > 0:
		return nil, mappedAddresses(g.vpc)
	default:
		g.vpc = ""
		return succeeded(), nil
	}
}
