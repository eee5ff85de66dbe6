package worlds

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

// plant makes what no template of the stack lists.
func (r *run) plant(i int, x external) {
	subnets, groups := r.physical(at(r.subnets, x.Subnets)...), r.physical(at(r.groups, x.Groups)...)
	vpc, spec := r.physical(r.vpc)[0], x.spec()
	if x.Elsewhere && !slices.ContainsFunc(at(r.groups, x.Groups), imported) { // only the stack's groups are associated
		subnets = []string{r.otherSubnet}
	}
	spec.Subnets, spec.Groups = subnets, groups
	if slices.Contains([]awssim.Kind{awssim.NAT, awssim.GatewayLB, awssim.TransitGateway}, x.Kind) {
		spec.Groups = nil
	}
	var tags awssim.Tags
	if x.Keep {
		tags = awssim.Tags{awssim.KeepTag: "true"}
	}
	otherStack := func(resource build.Resource) *awssim.Stack {
		return r.MustDeploy(build.Stack{"Thing": resource}.Spec(name("other", i)))
	}

	switch x.Sort {
	case leak:
		for _, id := range r.Leak(spec).ENIs() {
			if eni, exists := r.ENI(id); exists && x.Keep && eni.Status == awssim.Available {
				r.Tag(id, awssim.KeepTag, "true")
			}
		}
	case deletingOwner, live, deletedLater:
		var remove func()
		if x.InStack {
			stack := otherStack(build.Workload(x.Kind, slices.Concat(subnets, spec.Groups)...).As(x.spec()))
			remove = func() { _ = stack.StartDelete(awssim.DeleteOptions{}) } // it is idle, or being deleted already
		} else {
			o := r.Add(spec)
			remove = o.Delete
			if x.Version {
				o.Publish()
			}
		}
		switch x.Sort {
		case deletingOwner:
			r.during(-2*time.Second, remove)
		case deletedLater:
			r.during(x.After, remove)
		}
	case starting:
		r.plantStarting(x, spec)
	case moving:
		elsewhere := r.AddGroup(awssim.Group{VPC: vpc})
		r.Add(spec).BeginMove(subnets, []string{elsewhere}, time.Until(r.start)+x.After)
		r.during(x.After, func() {})
	case renamed:
		r.Add(spec).Rename(name("renamed", i))
	case succeeded:
		spec.Name = name("reused", i)
		r.Leak(spec)
		spec.Subnets, spec.Groups = []string{r.AddSubnet(vpc)}, []string{r.AddGroup(awssim.Group{VPC: vpc})}
		r.Add(spec)
	case otherAccounts:
		spec.OfOtherAccount = true
		r.Add(spec)
	case staticENI:
		r.plantStaticENI(x, awssim.ENI{Subnet: subnets[0], Groups: groups, Description: "the licence server's address"})
	case formerCluster:
		r.plantFormerCluster(x.What, name("former", i), spec)
	case oldVersion:
		function := r.Add(awssim.Spec{Kind: awssim.Lambda, Subnets: subnets, Groups: groups, Life: &awssim.Life{}})
		function.Publish()
		function.Move(nil, nil)
	case spare:
		eni := awssim.ENI{Subnet: subnets[0], Groups: groups, ElasticIP: x.ElasticIP, Tags: tags}
		if x.OtherAccount {
			eni.Account = awssim.OtherAccount
		}
		if x.InStack {
			otherStack(build.ENI(append(groups, subnets[0])...))
			break
		}
		id := r.AddENI(eni)
		if x.After > 0 {
			r.during(x.After, func() { r.Remove(id) })
		}
	case customMade:
		otherStack(build.CustomGroup(vpc))
	case strayGroup:
		var id string
		if x.InStack {
			id = otherStack(build.Group(vpc)).Physical("Thing")
		} else {
			id = r.AddGroup(awssim.Group{VPC: vpc, Tags: tags})
		}
		if x.What == "names a group" || x.What == "both" {
			r.AddRule(awssim.Rule{Group: id, Peer: groups[0], Egress: x.Flip})
		}
		if x.What == "is named" || x.What == "both" {
			r.AddRule(awssim.Rule{Group: groups[0], Peer: id, Egress: x.Flip})
		}
	case strayRule:
		r.AddRule(awssim.Rule{Group: groups[0], Peer: groups[len(groups)-1], Egress: x.Flip, Tags: tags, Port: 443 + i})
	case vpcDependency:
		r.plantVPCDependency(x.What, vpc, groups[0])
	case guardDuty:
		r.AddGuardDuty(subnets...).SetLife(awssim.Life{Deleting: 20 * time.Second})
	case k8sLoadBalancer:
		spec.Groups, spec.Tags, spec.Cluster = nil, tags, name("theirs", i)
		r.plantLoadBalancer(x.What, spec)
	case sageMakerMountTargets:
		for _, target := range r.Leak(awssim.Spec{Kind: awssim.SageMakerDomain, Subnets: subnets}).Parts {
			target.SetLife(awssim.Life{Deleting: 15 * time.Second})
		}
	}
}

func (r *run) plantVPCDependency(what, vpc, group string) {
	switch what {
	case "subnet":
		r.AddSubnet(vpc)
	case "gateway endpoint":
		r.Add(awssim.Spec{Kind: awssim.Endpoint, VPC: vpc, Service: "com.amazonaws." + awssim.Region + ".s3", Life: &awssim.Life{}})
	case "association":
		r.Associate(group, r.AddVPC())
	case "association in":
		r.Associate(r.AddGroup(awssim.Group{VPC: r.otherVPC}), vpc)
	default:
		r.AddVPCDependency(awssim.VPCDependency(what), vpc)
	}
}

func (r *run) plantLoadBalancer(whose string, spec awssim.Spec) {
	switch whose {
	case "the stack's":
		spec.Cluster = cluster
	case "live":
		r.Add(awssim.Spec{Kind: awssim.EKS, Name: spec.Cluster, Subnets: spec.Subnets})
	case "a namesake elsewhere":
		r.Add(awssim.Spec{Kind: awssim.EKS, Name: spec.Cluster, Subnets: []string{r.otherSubnet}})
	case "one node left":
		r.Add(awssim.Spec{Kind: awssim.Instance, Cluster: spec.Cluster, Subnets: spec.Subnets})
	case "protected":
		spec.Protected = spec.Kind != awssim.ClassicLB
	}
	r.Add(spec)
}

// plantStarting starts an owner during the teardown. An instance holds its place until then, so that it
// can start whether or not there is a sweeper. With Flip it ends again.
func (r *run) plantStarting(x external, spec awssim.Spec) {
	holder := r.Add(awssim.Spec{Kind: awssim.Instance, Subnets: spec.Subnets[:1], Groups: spec.Groups, Life: &awssim.Life{}})
	spec.Subnets, spec.APILag, spec.AttachesAfter = spec.Subnets[:1], x.Lag, x.Unattached
	if x.Kind == awssim.Instance {
		spec.CNI = 1
	}
	var started atomic.Pointer[awssim.Owner]
	r.during(x.After, func() {
		if holder.State() == awssim.Alive { // a person may have cleared the place for a retry
			started.Store(r.Add(spec))
			holder.Delete()
		}
	})
	r.during(x.After+x.Unattached+time.Second, func() {
		if o := started.Load(); o != nil && x.Flip {
			o.Delete()
		}
	})
}

// plantStaticENI attaches somebody's ENI to an instance in another VPC, which is replaced during the teardown.
func (r *run) plantStaticENI(x external, eni awssim.ENI) {
	instance := func() *awssim.Owner {
		return r.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{r.otherSubnet}, Life: &awssim.Life{}})
	}
	id, old := r.AddENI(eni), instance()
	r.Attach(id, old)
	r.during(x.After, old.Delete)
	r.during(x.After+x.Unattached, func() { r.Attach(id, instance()) })
}

// plantFormerCluster leaves the security group, and any target group, of a load balancer whose cluster is gone.
func (r *run) plantFormerCluster(namedBy, cluster string, where awssim.Spec) {
	balancer := r.Add(awssim.Spec{Kind: cmp.Or(where.Kind, awssim.ClassicLB), Cluster: cluster, Subnets: where.Subnets, Life: &awssim.Life{}})
	balancer.Delete()
	switch namedBy {
	case "named by our group":
		r.AddRule(awssim.Rule{Group: where.Groups[0], Peer: balancer.Groups[0]})
	case "named by a live database's group":
		group := r.AddGroup(awssim.Group{VPC: r.physical(r.vpc)[0]})
		r.AddRule(awssim.Rule{Group: group, Peer: balancer.Groups[0]})
		r.Add(awssim.Spec{Kind: awssim.RDS, Subnets: where.Subnets, Groups: []string{group}})
	}
}

// mend does what a person would after a failure: remove all that only a person may.
func (r *run) mend() {
	for range 3 { // an owner's deletion can leave more behind
		for _, x := range r.Obstacles(r.toBeDeleted(r.network...)...) {
			if x.Prospect != awssim.Fixed {
				continue
			}
			for _, o := range x.Owners {
				o.SetLife(awssim.Life{})
				o.Delete()
			}
			r.Remove(x.ID)
		}
	}
}
