package awssim

import (
	"cmp"
	"strings"

	"github.com/enisweep/enisweep/internal/awssim/iam"
	"github.com/enisweep/enisweep/internal/awssim/wire"
)

var ec2Writes = map[string]operation{
	"ec2:DeleteNetworkInterface": {
		run: deleteENI, ids: param("NetworkInterfaceId"), judge: judgeENI(judgeDelete),
		resources: func(w *World, c *call) []iam.Resource {
			return []iam.Resource{w.eniResource(c.form.Get("NetworkInterfaceId"))}
		},
	},
	"ec2:DetachNetworkInterface": {
		run: detachENI, judge: judgeENI(judgeDetach), resources: detachResources,
		ids: func(w *World, c *call) []string {
			if e := w.attached[c.form.Get("AttachmentId")]; e != nil {
				return []string{e.ID}
			}
			return []string{c.form.Get("AttachmentId")}
		},
	},
	"ec2:ModifyNetworkInterfaceAttribute": {
		run: modifyENI, ids: param("NetworkInterfaceId"), judge: judgeENI(judgeModify),
		resources: func(w *World, c *call) []iam.Resource {
			return append(each(wire.List(c.form, "SecurityGroupId"), w.nodeResource), w.eniResource(c.form.Get("NetworkInterfaceId")))
		},
	},
	"ec2:RevokeSecurityGroupIngress": revoke(false),
	"ec2:RevokeSecurityGroupEgress":  revoke(true),
	"ec2:DeleteSecurityGroup":        deleteNode(groupNode, "GroupId", "InvalidGroup.NotFound"),
	"ec2:DeleteSubnet":               deleteNode(subnetNode, "SubnetId", "InvalidSubnetID.NotFound"),
	"ec2:DeleteVpcEndpoints": {
		run: deleteEndpoints, ids: params("VpcEndpointId"), judge: judgeOwner(judgeEndpoint, Endpoint),
		resources: func(w *World, c *call) []iam.Resource {
			return each(wire.List(c.form, "VpcEndpointId"), func(id string) iam.Resource {
				o := w.lookUp(id, Endpoint)
				if o == nil {
					return unresolved
				}
				return tagged("ec2", o.ARN, o.spec.Tags, Tags{"ec2:VpceServiceName": o.service(), "ec2:VpceServiceRegion": Region})
			})
		},
	},
}

func param(name string) func(*World, *call) []string {
	return func(_ *World, c *call) []string { return []string{c.form.Get(name)} }
}

func params(name string) func(*World, *call) []string {
	return func(_ *World, c *call) []string { return wire.List(c.form, name) }
}

func nodeParam(name string) func(*World, *call) []iam.Resource {
	return func(w *World, c *call) []iam.Resource { return []iam.Resource{w.nodeResource(c.form.Get(name))} }
}

func succeeded() wire.Object { return wire.Object{"return": true} }

func noPermission(code string) *wire.Error {
	return wire.Errorf(code, "You do not have permission to access the specified resource.")
}

// writableENI returns the ENI that the request names, if the account may change it at all.
func (w *World) writableENI(c *call) (*eni, *wire.Error) {
	id := c.form.Get("NetworkInterfaceId")
	e := w.findENI(id)
	switch {
	case !strings.HasPrefix(id, "eni-"):
		return nil, wire.Errorf("InvalidNetworkInterfaceId.Malformed", "Invalid id: %q", id)
	case e == nil:
		return nil, wire.Errorf(w.set.NotFoundCode, "The networkInterface ID '%s' does not exist", id)
	case e.Account != Account:
		return nil, noPermission("AuthFailure")
	case e.Operator != "":
		return nil, wire.Errorf("OperationNotPermitted", "The network interface '%s' is managed by %s.", id, e.Operator)
	}
	return e, nil
}

func deleteENI(w *World, c *call) (wire.Object, *wire.Error) {
	e, err := w.writableENI(c)
	if err != nil {
		return nil, err
	}
	return succeeded(), w.remove(e.ID)
}

func detachResources(w *World, c *call) []iam.Resource {
	e := w.attached[c.form.Get("AttachmentId")]
	if e == nil {
		return []iam.Resource{unresolved}
	}
	resources := []iam.Resource{w.eniResource(e.ID)}
	if o := w.owners[e.Instance]; o != nil {
		resources = append(resources, tagged("ec2", o.ARN, o.spec.Tags, Tags{"ec2:InstanceID": o.ID, "ec2:AvailabilityZone": zone}))
	} else if w.set.DetachChecksInstance {
		resources = append(resources, iam.Resource{ARN: arn("ec2", "instance/"+cmp.Or(e.Instance, "*"))})
	}
	return resources
}

func detachENI(w *World, c *call) (wire.Object, *wire.Error) {
	id := c.form.Get("AttachmentId")
	e := w.attached[id]
	switch {
	case e == nil:
		return nil, wire.Errorf("InvalidAttachmentID.NotFound", "Interface attachment '%s' does not exist.", id)
	case e.Attach == ELAAttach:
		return nil, wire.Errorf("OperationNotPermitted", "You are not allowed to manage 'ela-attach' attachments.")
	case e.Primary:
		return nil, wire.Errorf("OperationNotPermitted", "The network interface at device index 0 and networkCard index 0 cannot be detached.")
	case e.Account != Account || e.Operator != "" || e.RequesterManaged && !e.Detachable:
		return nil, noPermission(w.set.ManagedCode)
	}
	w.remember(e)
	e.Status = detaching
	w.later(w.set.DetachDelay, func() {
		if e.AttachmentID == id {
			w.detach(e)
		}
	})
	return succeeded(), nil
}

func modifyENI(w *World, c *call) (wire.Object, *wire.Error) {
	e, err := w.writableENI(c)
	groups := wire.List(c.form, "SecurityGroupId")
	switch {
	case err != nil:
		return nil, err
	case e.Type == "lambda" || e.Attach == ELAAttach:
		return nil, noPermission("OperationNotPermitted")
	case e.RequesterManaged:
		return nil, noPermission(w.set.ManagedCode)
	case len(groups) == 0:
		return nil, wire.Errorf("InvalidParameterCombination", "No attributes specified.")
	}
	for _, id := range groups {
		if w.find(groupNode, id) == nil {
			return nil, wire.Errorf("InvalidGroup.NotFound", "The security group '%s' does not exist", id)
		}
	}
	w.remember(e)
	w.setGroups(e, groups)
	return succeeded(), nil
}

// revoke serves revocation by rule id, which removes all of the rules or none.
func revoke(egress bool) operation {
	return operation{
		ids: params("SecurityGroupRuleId"), judge: judgeRevoke, resources: nodeParam("GroupId"),
		run: func(w *World, c *call) (wire.Object, *wire.Error) {
			g, ids := w.find(groupNode, c.form.Get("GroupId")), wire.List(c.form, "SecurityGroupRuleId")
			switch {
			case g == nil:
				return nil, wire.Errorf("InvalidGroup.NotFound", "The security group '%s' does not exist", c.form.Get("GroupId"))
			case g.account != Account:
				return nil, noPermission("AuthFailure")
			case len(ids) == 0 && egress && c.key == AdminKey: // as Terraform's provider does to a new group's default rule
				ids = each(where(g.rules, func(r *node) bool { return !r.gone && r.rule.Egress && r.rule.Peer == "" }), func(r *node) string { return r.id })
			case len(ids) == 0:
				w.problem("%s without rule ids is not simulated", c.action)
				return nil, wire.Errorf("MissingParameter", "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided.")
			}
			for _, id := range ids {
				if r := w.find(ruleNode, id); r == nil || r.rule.Group != g.id || r.rule.Egress != egress {
					return nil, wire.Errorf("InvalidSecurityGroupRuleId.NotFound", "The security group rule ID '%s' does not exist", id)
				}
			}
			for _, id := range ids {
				w.removeNode(w.nodes[id])
			}
			return succeeded(), nil
		},
	}
}

func deleteNode(kind nodeKind, idParam, notFound string) operation {
	return operation{
		ids: param(idParam), judge: judgeNode, resources: nodeParam(idParam),
		run: func(w *World, c *call) (wire.Object, *wire.Error) {
			n := w.find(kind, c.form.Get(idParam))
			switch {
			case n == nil:
				return nil, wire.Errorf(notFound, "The ID '%s' does not exist", c.form.Get(idParam))
			case n.account != Account:
				return nil, noPermission("AuthFailure")
			}
			return succeeded(), w.remove(n.id)
		},
	}
}

func deleteEndpoints(w *World, c *call) (wire.Object, *wire.Error) {
	var unsuccessful []wire.Object
	c.failed = map[string]string{}
	for _, id := range wire.List(c.form, "VpcEndpointId") {
		if o := w.lookUp(id, Endpoint); o != nil {
			o.delete()
			continue
		}
		c.failed[id] = "InvalidVpcEndpointId.NotFound"
		unsuccessful = append(unsuccessful, wire.Object{"resourceId": id, "error": wire.Object{"code": c.failed[id], "message": "The Vpc Endpoint Id '" + id + "' does not exist"}})
	}
	return wire.Object{"unsuccessful": unsuccessful}, nil
}
