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
var loadBalancerAPIs = map[string]operation{
	elb + ":DescribeLoadBalancers":          {run: describeLoadBalancers},
	elb + ":DescribeTags":                   {run: describeLoadBalancerTags},
	elb + ":DescribeLoadBalancerAttributes": {run: describeLoadBalancerAttributes},
	elb + ":DescribeTargetGroups":           {run: describeTargetGroups},
	elb + ":DeleteLoadBalancer": {
		run: deleteLoadBalancer, judge: judgeOwner(judgeLoadBalancer, loadBalancers...),
		ids: func(_ *World, c *call) []string { return []string{c.loadBalancer()} },
		resources: func(w *World, c *call) []iam.Resource {
			if o := w.described(c.loadBalancer(), c.loadBalancerKinds()...); o != nil {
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

func (c *call) loadBalancerKinds() []Kind {
	return choose(c.classic(), []Kind{ClassicLB}, v2LoadBalancers)
}

func (c *call) loadBalancer() string {
	return cmp.Or(c.form.Get("LoadBalancerName"), c.form.Get("LoadBalancerArn"))
}

func noLoadBalancer(id string) *wire.Error {
	return wire.Errorf("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'", id)
}

func tooMany() *wire.Error {
	return wire.Errorf("ValidationError", "Between 1 and 20 resources may be described at once")
}

func describeLoadBalancers(w *World, c *call) (wire.Object, *wire.Error) {
	ids := wire.List(c.form, choose(c.classic(), "LoadBalancerNames.member", "LoadBalancerArns.member"))
	for _, name := range wire.List(c.form, "Names.member") {
		named := where(w.listing(v2LoadBalancers...), func(o *Owner) bool { return o.Name == name })
		if len(named) == 0 {
			return nil, noLoadBalancer(name)
		}
		ids = append(ids, named[0].ID)
	}
	if len(ids) > 20 && !c.classic() {
		return nil, tooMany()
	}
	for _, id := range ids {
		if w.described(id, c.loadBalancerKinds()...) == nil {
			return nil, noLoadBalancer(id)
		}
	}
	items, next, err := page(w, w.listing(c.loadBalancerKinds()...), c.form.Get("Marker"), c.limit("PageSize", 400), func(o *Owner) wire.Object {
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

func describeLoadBalancerTags(w *World, c *call) (wire.Object, *wire.Error) {
	ids := wire.List(c.form, choose(c.classic(), "LoadBalancerNames.member", "ResourceArns.member"))
	if len(ids) == 0 || len(ids) > 20 {
		return nil, tooMany()
	}
	var items []wire.Object
	for _, id := range ids {
		var tags Tags
		if o := w.described(id, c.loadBalancerKinds()...); o != nil {
			tags = o.spec.Tags
		} else if n := w.find(targetGroupNode, id); n != nil {
			tags = n.tags
		} else if wire.Match("*:targetgroup/*", id) {
			return nil, wire.Errorf("TargetGroupNotFound", "One or more target groups not found")
		} else {
			return nil, noLoadBalancer(id)
		}
		items = append(items, wire.Object{choose(c.classic(), "LoadBalancerName", "ResourceArn"): id, "Tags": tagList(tags, "Key", "Value")})
	}
	return wire.Object{"TagDescriptions": items}, nil
}

func describeLoadBalancerAttributes(w *World, c *call) (wire.Object, *wire.Error) {
	o := w.described(c.loadBalancer(), c.loadBalancerKinds()...)
	if o == nil {
		return nil, noLoadBalancer(c.loadBalancer())
	}
	return wire.Object{"Attributes": tagList(Tags{"deletion_protection.enabled": strconv.FormatBool(o.spec.Protected)}, "Key", "Value")}, nil
}

func (n *node) loadBalancerARN() string {
	if n.maker == nil || n.maker.state == Gone {
		return ""
	}
	return n.maker.ARN
}

func describeTargetGroups(w *World, c *call) (wire.Object, *wire.Error) {
	loadBalancer, ids := c.loadBalancer(), wire.List(c.form, "TargetGroupArns.member")
	if loadBalancer != "" && w.described(loadBalancer, v2LoadBalancers...) == nil {
		return nil, noLoadBalancer(loadBalancer)
	}
	items, next, err := page(w, w.nodeList[targetGroupNode], c.form.Get("Marker"), c.limit("PageSize", 400), func(n *node) wire.Object {
		if n.gone || loadBalancer != "" && loadBalancer != n.loadBalancerARN() || len(ids) > 0 && !slices.Contains(ids, n.id) {
			return nil
		}
		return wire.Object{"TargetGroupArn": n.id, "TargetGroupName": n.name, "VpcId": n.vpc, "LoadBalancerArns": []string{n.loadBalancerARN()}}
	})
	return wire.Object{"TargetGroups": items, "NextMarker": next}, err
}

// deleteLoadBalancer succeeds for a load balancer that is already gone, and leaves its target groups.
func deleteLoadBalancer(w *World, c *call) (wire.Object, *wire.Error) {
	if o := w.described(c.loadBalancer(), c.loadBalancerKinds()...); o != nil {
		if o.spec.Protected {
			return nil, wire.Errorf("OperationNotPermitted", "Load balancer '%s' cannot be deleted because deletion protection is enabled", o.ARN)
		}
		o.delete()
	}
	return wire.Object{}, nil
}

func deleteTargetGroup(w *World, c *call) (wire.Object, *wire.Error) {
	if n := w.find(targetGroupNode, c.form.Get("TargetGroupArn")); n != nil {
		if n.loadBalancerARN() != "" {
			return nil, wire.Errorf("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", n.id)
		}
		w.removeNode(n)
	}
	return wire.Object{}, nil
}
