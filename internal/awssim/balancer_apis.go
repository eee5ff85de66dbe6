package awssim

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/enisweep/enisweep/internal/awssim/iam"
	"github.com/enisweep/enisweep/internal/awssim/wire"
)

const elb = "elasticloadbalancing"

// Classic and v2 load balancing share a service name and actions, and differ in Version.
var balancerAPIs = map[string]operation{
	elb + ":DescribeLoadBalancers":          {run: describeBalancers},
	elb + ":DescribeTags":                   {run: describeBalancerTags},
	elb + ":DescribeLoadBalancerAttributes": {run: describeBalancerAttributes},
	elb + ":DescribeTargetGroups":           {run: describeTargetGroups},
	elb + ":DeleteLoadBalancer": {
		run: deleteBalancer, judge: judgeOwner(judgeBalancer, balancers...),
		ids: func(_ *World, c *call) []string { return []string{c.balancer()} },
		resources: func(w *World, c *call) []iam.Resource {
			if o := w.lookUp(c.balancer(), c.balancerKinds()...); o != nil {
				return []iam.Resource{tagged(elb, o.ARN, o.spec.Tags, nil)}
			}
			return []iam.Resource{unresolved}
		},
	},
	elb + ":DeleteTargetGroup": {
		run: deleteTargetGroup, ids: param("TargetGroupArn"), judge: judgeTargetGroup,
		resources: func(w *World, c *call) []iam.Resource {
			if n := w.find(targetGroupNode, c.form.Get("TargetGroupArn")); n != nil {
				return []iam.Resource{tagged(elb, n.id, n.tags, nil)}
			}
			return []iam.Resource{unresolved}
		},
	},
}

func (c *call) classic() bool { return c.form.Get("Version") == "2012-06-01" }

func (c *call) balancerKinds() []Kind { return choose(c.classic(), []Kind{ClassicLB}, v2Balancers) }

func (c *call) balancer() string {
	return cmp.Or(c.form.Get("LoadBalancerName"), c.form.Get("LoadBalancerArn"))
}

func noBalancer(id string) *wire.Error {
	return wire.Errorf("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'", id)
}

func tooMany() *wire.Error {
	return wire.Errorf("ValidationError", "Between 1 and 20 resources may be described at once")
}

func describeBalancers(w *World, c *call) (wire.Object, *wire.Error) {
	ids := wire.List(c.form, choose(c.classic(), "LoadBalancerNames.member", "LoadBalancerArns.member"))
	for _, name := range wire.List(c.form, "Names.member") {
		named := where(w.existing(v2Balancers...), func(o *Owner) bool { return o.Name == name })
		if len(named) == 0 {
			return nil, noBalancer(name)
		}
		ids = append(ids, named[0].ID)
	}
	if len(ids) > 20 && !c.classic() {
		return nil, tooMany()
	}
	for _, id := range ids {
		if w.lookUp(id, c.balancerKinds()...) == nil {
			return nil, noBalancer(id)
		}
	}
	items, next, err := page(w, w.existing(c.balancerKinds()...), c.form.Get("Marker"), c.limit("PageSize", 400), func(o *Owner) wire.Object {
		if len(ids) > 0 && !slices.Contains(ids, o.ID) {
			return nil
		}
		b := wire.Object{"LoadBalancerName": o.Name, "SecurityGroups": o.eniGroups(), "Scheme": choose(o.spec.Public, "internet-facing", "internal")}
		if c.classic() {
			b["VPCId"], b["Subnets"] = o.spec.VPC, o.spec.Subnets
			return b
		}
		b["LoadBalancerArn"], b["VpcId"], b["State"] = o.ARN, o.spec.VPC, wire.Object{"Code": "active"}
		b["Type"] = map[Kind]string{ALB: "application", NLB: "network", GatewayLB: "gateway"}[o.Kind]
		b["AvailabilityZones"] = each(o.spec.Subnets, func(id string) wire.Object { return wire.Object{"SubnetId": id, "ZoneName": zone} })
		return b
	})
	return wire.Object{choose(c.classic(), "LoadBalancerDescriptions", "LoadBalancers"): items, "NextMarker": next}, err
}

func describeBalancerTags(w *World, c *call) (wire.Object, *wire.Error) {
	ids := wire.List(c.form, choose(c.classic(), "LoadBalancerNames.member", "ResourceArns.member"))
	if len(ids) == 0 || len(ids) > 20 {
		return nil, tooMany()
	}
	var items []wire.Object
	for _, id := range ids {
		var tags Tags
		if o := w.lookUp(id, c.balancerKinds()...); o != nil {
			tags = o.spec.Tags
		} else if n := w.find(targetGroupNode, id); n != nil {
			tags = n.tags
		} else if wire.Match("*:targetgroup/*", id) {
			return nil, wire.Errorf("TargetGroupNotFound", "One or more target groups not found")
		} else {
			return nil, noBalancer(id)
		}
		items = append(items, wire.Object{choose(c.classic(), "LoadBalancerName", "ResourceArn"): id, "Tags": tagList(tags, "Key", "Value")})
	}
	return wire.Object{"TagDescriptions": items}, nil
}

func describeBalancerAttributes(w *World, c *call) (wire.Object, *wire.Error) {
	o := w.lookUp(c.balancer(), c.balancerKinds()...)
	if o == nil {
		return nil, noBalancer(c.balancer())
	}
	return wire.Object{"Attributes": tagList(Tags{"deletion_protection.enabled": strconv.FormatBool(o.spec.Protected)}, "Key", "Value")}, nil
}

func (n *node) balancerARN() string {
	if n.maker == nil || n.maker.state == Gone {
		return ""
	}
	return n.maker.ARN
}

func describeTargetGroups(w *World, c *call) (wire.Object, *wire.Error) {
	balancer, ids := c.balancer(), wire.List(c.form, "TargetGroupArns.member")
	if balancer != "" && w.lookUp(balancer, v2Balancers...) == nil {
		return nil, noBalancer(balancer)
	}
	items, next, err := page(w, w.nodeList[targetGroupNode], c.form.Get("Marker"), c.limit("PageSize", 400), func(n *node) wire.Object {
		if n.gone || balancer != "" && balancer != n.balancerARN() || len(ids) > 0 && !slices.Contains(ids, n.id) {
			return nil
		}
		return wire.Object{"TargetGroupArn": n.id, "TargetGroupName": n.name, "VpcId": n.vpc, "LoadBalancerArns": []string{n.balancerARN()}}
	})
	return wire.Object{"TargetGroups": items, "NextMarker": next}, err
}

// deleteBalancer succeeds for a balancer that is already gone, and leaves its target groups.
func deleteBalancer(w *World, c *call) (wire.Object, *wire.Error) {
	if o := w.lookUp(c.balancer(), c.balancerKinds()...); o != nil {
		if o.spec.Protected {
			return nil, wire.Errorf("OperationNotPermitted", "Load balancer '%s' cannot be deleted because deletion protection is enabled", o.ARN)
		}
		o.delete()
	}
	return wire.Object{}, nil
}

func deleteTargetGroup(w *World, c *call) (wire.Object, *wire.Error) {
	if n := w.find(targetGroupNode, c.form.Get("TargetGroupArn")); n != nil {
		if n.balancerARN() != "" {
			return nil, wire.Errorf("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", n.id)
		}
		w.removeNode(n)
	}
	return wire.Object{}, nil
}
