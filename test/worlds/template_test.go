package worlds

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

// layout names a plan's network as package build refers to it: by path, or by id if it is imported.
type layout struct {
	plan
	vpc             string
	subnets, groups []string
	// A second VPC, which stays, and a subnet of it.
	otherVPC, otherSubnet string
}

func (p plan) importInto(w *awssim.World) layout {
	l, net := layout{plan: p}, ""
	if p.NestedNet {
		net = "Net/"
	}
	l.otherVPC = w.AddVPC()
	l.otherSubnet = w.AddSubnet(l.otherVPC)
	l.vpc = net + "Vpc"
	if p.ImportedVPC {
		l.vpc = w.AddVPC()
	}
	for i, s := range p.Subnets {
		l.subnets = append(l.subnets, net+name("Subnet", i))
		if s.Imported {
			l.subnets[i] = w.AddSubnet(l.vpc)
		}
	}
	for i, g := range p.Groups {
		l.groups = append(l.groups, name("Group", i))
		if g.Imported {
			l.groups[i] = w.AddGroup(awssim.Group{VPC: l.vpc})
		} else if g.InApp {
			l.groups[i] = "App/" + l.groups[i]
		}
	}
	return l
}

func name(prefix string, i int) string { return prefix + strconv.Itoa(i) }

func imported(ref string) bool { return strings.Contains(ref, "-") }

// at returns the items with those numbers, once each.
func at(items []string, numbers []int) (chosen []string) {
	for _, n := range numbers {
		if item := items[n%len(items)]; !slices.Contains(chosen, item) {
			chosen = append(chosen, item)
		}
	}
	return chosen
}

// targets returns what a sweeper refers to.
func (l layout) targets(s sweeper) []string {
	refs := slices.Concat(l.subnets, l.groups)
	if s.Only != nil {
		refs = slices.Concat(at(l.subnets, s.Only.Subnets[1:]), at(l.groups, s.Only.Groups))
	}
	if s.In == "Net" {
		refs = slices.Clone(l.subnets)
	}
	if s.VPC {
		refs = append(refs, l.vpc)
	}
	if l.NamesOnlyDeleted {
		refs = slices.DeleteFunc(refs, l.stays)
	}
	return refs
}

// stays reports whether a target is outside the stack, or is a security group or a whole network that the stack retains.
func (l layout) stays(ref string) bool {
	i := slices.Index(l.groups, ref)
	return imported(ref) || l.RetainedNet || i >= 0 && (l.Groups[i].Retained || l.Groups[i].InApp && l.RetainedApp)
}

// managed reports whether CloudFormation itself, and not a custom resource, has the target in the stack.
func (l layout) managed(ref string) bool {
	i := slices.Index(l.groups, ref)
	return !imported(ref) && (i < 0 || !l.Groups[i].Custom)
}

// version says which of a stack's templates to make.
type version struct {
	changed    bool // the plan's Change is made
	noSweepers bool
	failing    bool // it has a resource that fails to be created, as the teardown is due
}

// drafts is a root stack and those nested in it while they are written.
type drafts struct {
	layout
	version
	stacks map[string]build.Stack
}

const topicExport = "topic"

func (l layout) spec(v version) awssim.StackSpec {
	d := drafts{l, v, map[string]build.Stack{"": {}, "App": {}, "Net": {}}}
	d.network()
	for i, s := range l.Sweepers {
		d.sweeper(i, s)
	}
	for i, w := range l.Workloads {
		d.workload(i, w)
	}
	root := d.stacks[""]
	root["Topic"] = build.Of("AWS::SNS::Topic").Exported(topicExport) // a stack cannot be empty
	if len(d.stacks["Net"]) > 0 {
		root["Net"] = build.Nested(d.stacks["Net"])
	}
	if len(d.stacks["App"]) > 0 {
		root["App"] = retained(build.Nested(d.stacks["App"]), l.RetainedApp)
		d.arrange("", "App", l.App)
	}
	for i := range l.Copies {
		root[name("Copy", i)] = build.Nested(d.copy(i))
	}
	if v.failing {
		root["Failure"] = build.Of("AWS::SQS::Queue").Behaves(awssim.Behaviour{FailCreate: true, CreateTakes: setUp - awssim.Defaults().ResourceDelay})
	}
	spec := root.Spec("app")
	spec.Terraform = l.Terraform != nil
	return spec
}

// copy returns one of many nested stacks, each with its own sweeper, as the CDK construct makes them.
func (d drafts) copy(i int) build.Stack {
	s := build.Stack{"Own": build.Group(d.vpc)}
	if d.CopiesLeak {
		life := awssim.Life{Attached: 20 * time.Second, Then: awssim.StayAvailable}
		s["Function"] = build.Workload(awssim.Lambda, d.subnets[0], "Own").Lives(life)
	}
	if !d.noSweepers {
		s[name("CopySweeper", i)] = d.withGrace(build.Sweeper("Own"))
	}
	return s
}

func (p plan) withGrace(sweeper build.Resource) build.Resource {
	if p.Grace == nil {
		return sweeper
	}
	return sweeper.With("GraceSeconds", int(p.Grace.Seconds()))
}

func retained(r build.Resource, yes bool) build.Resource {
	if yes {
		return r.Retained()
	}
	return r
}

// dropped reports whether the change takes a resource out of the template.
func (d drafts) dropped(ref string) bool {
	return d.changed && (d.Change == dropGroup && ref == d.groups[0] || d.Change == dropApp && strings.HasPrefix(ref, "App/") ||
		d.Change == dropNetwork && (ref == d.vpc || slices.Contains(d.subnets, ref) || slices.Contains(d.groups, ref)))
}

// seenFrom rewrites references for use in a nested stack, and leaves out those that are dropped.
func (d drafts) seenFrom(stack string, refs ...string) (seen []string) {
	for _, ref := range refs {
		if !d.dropped(ref) {
			seen = append(seen, strings.TrimPrefix(ref, stack+"/"))
		}
	}
	return seen
}

// add puts a resource at a path, with references as its own stack sees them.
func (d drafts) add(path string, resource func(refs ...string) build.Resource, refs ...string) {
	stack, logical, nested := strings.Cut(path, "/")
	if !nested {
		stack, logical = "", path
	}
	if !imported(path) && !d.dropped(path) {
		d.stacks[stack][logical] = resource(d.seenFrom(stack, refs...)...)
	}
}

func pathOf(stack, logical string) string { return strings.TrimPrefix(stack+"/"+logical, "/") }

func (d drafts) network() {
	d.add(d.vpc, func(...string) build.Resource { return retained(build.VPC(), d.RetainedNet) })
	if d.Bucket != nil {
		behaviour := awssim.Behaviour{DeleteTakes: d.Bucket.Takes}
		if d.Bucket.Fails {
			behaviour.FailDeletes = math.MaxInt
		}
		d.stacks[""]["Bucket"] = build.Of("AWS::S3::Bucket").With("Vpc", build.Ref(d.vpc)).Behaves(behaviour)
	}
	for i, s := range d.Subnets {
		d.add(d.subnets[i], func(vpc ...string) build.Resource { return retained(build.Subnet(vpc[0]), s.Retained) }, d.vpc)
	}
	for i, g := range d.Groups {
		description := fmt.Sprint("Replaced: ", i == 0 && d.changed && d.Change == replaceGroup)
		d.add(d.groups[i], func(vpc ...string) build.Resource {
			r := build.Group(vpc[0])
			if g.Custom {
				r = build.CustomGroup(vpc[0])
			}
			r = r.With("GroupDescription", description)
			if d.Bucket != nil {
				r = r.With("Bucket", build.Ref("Bucket"))
			}
			if g.Keep {
				r = r.Tagged(awssim.KeepTag, "true")
			}
			return retained(r, g.Retained)
		}, d.vpc)
		if d.Associated && !d.dropped(d.groups[i]) {
			d.add(name("Association", i), func(group ...string) build.Resource { return build.Association(group[0], d.otherVPC) }, d.groups[i])
		}
	}
	if d.Gateway && !d.dropped(d.vpc) {
		net := strings.TrimSuffix(strings.TrimSuffix(d.vpc, "Vpc"), "/")
		d.stacks[net] = d.stacks[net].With(build.Gateway("Vpc"))
	}
	for i, r := range d.Rules {
		if ends := at(d.groups, []int{r.Group, r.Peer}); !slices.ContainsFunc(ends, d.dropped) {
			d.add(name("Rule", i), func(g ...string) build.Resource { return build.Ingress(g[0], g[len(g)-1]) }, ends...)
		}
	}
}

func (d drafts) sweeper(i int, s sweeper) {
	targets := d.targets(s)
	if d.noSweepers || len(d.seenFrom(s.In, targets...)) == 0 {
		return
	}
	d.add(pathOf(s.In, name("Sweeper", i)), func(refs ...string) build.Resource {
		// A sweeper that owns none of its targets is refused on Create without this.
		assume := s.AssumeDeleted || !slices.ContainsFunc(targets, func(ref string) bool { return d.managed(ref) && !d.dropped(ref) })
		r := build.Sweeper(refs...).With("AssumeDeleted", assume).With("DryRun", s.Dry).With("AlsoDelete", strings.Join(d.AlsoDelete, ",")).
			With("OnBlocked", continueIf(s.ContinueOnBlocked)).With("OnTimeout", continueIf(s.ContinueOnTimeout)).
			With("TimeoutSeconds", int(s.timeout().Seconds()))
		if _, here := d.stacks[s.In]["Attachment"]; here && s.VPC {
			r = r.After("Attachment")
		}
		return d.withGrace(r)
	}, targets...)
}

func continueIf(yes bool) string {
	if yes {
		return "Continue"
	}
	return "Fail"
}

// cluster is the name of the Kubernetes cluster that a stack's first EKS workload makes.
const cluster = "ours"

func (o owner) spec() awssim.Spec {
	return awssim.Spec{
		Kind: o.Kind, Life: &o.Life, Count: o.Count, Spares: o.Spares, CNI: o.CNI,
		KeepPrimary: o.KeepPrimary, Public: o.Public, ElasticIP: o.ElasticIP, Hidden: o.Hidden, Phase: o.Phase, Cluster: o.ECSCluster,
	}
}

func (d drafts) workload(i int, w workload) {
	stack, logical, refs := d.stacks[w.stack()], name("Workload", i), slices.Concat(at(d.subnets, w.Subnets), at(d.groups, w.Groups))
	misplaced := slices.ContainsFunc(refs, d.dropped)
	switch {
	case w.Omitted, misplaced && w.Kind != awssim.Lambda:
		return
	case misplaced:
		refs = nil // a function only leaves its VPC
	case w.Form == customGroup:
		refs = []string{d.vpc}
	}
	d.add(pathOf(w.stack(), logical), func(refs ...string) build.Resource {
		spec := w.spec()
		spec.Name = name("workload", i)
		if i == slices.IndexFunc(d.Workloads, func(w workload) bool { return w.Kind == awssim.EKS }) {
			spec.Name = cluster
		}
		r := w.resource(spec, refs)
		// Workloads keep their order whether or not a sweeper is deleted beside them.
		behaviour := awssim.Behaviour{DeleteTakes: time.Duration(i+1) * 7 * time.Millisecond}
		if w.Fails {
			behaviour.FailDeletes = 1
		}
		r = r.Behaves(behaviour)
		if w.Keep {
			r = r.Tagged(awssim.KeepTag, "true")
		}
		if w.Role {
			stack[name("Role", i)], r = retained(build.Role(), w.Retained), r.With("Role", build.Ref(name("Role", i)+".Arn"))
		}
		if w.Version {
			stack[name("Version", i)] = retained(build.Version(logical), w.Retained)
		}
		if _, ok := stack[name("Workload", w.Needs-1)]; ok {
			r = r.After(name("Workload", w.Needs-1))
		}
		return retained(r, w.Retained)
	}, refs...)
	d.arrange(w.stack(), logical, w.Order)
}

func (w workload) resource(spec awssim.Spec, refs []string) build.Resource {
	switch w.Form {
	case declaredENI:
		return build.ENI(refs...)
	case customENI:
		return build.CustomENI(refs...)
	case customGroup:
		return build.CustomGroup(refs[0])
	case endsLate:
		return build.EndsLate(w.EndsAfter, refs...).As(spec)
	case beanstalk:
		return build.Beanstalk(refs...).Lives(w.Life)
	}
	return build.Workload(w.Kind, refs...).As(spec)
}

// arrange orders a resource's deletion against that of its stack's first sweeper.
func (d drafts) arrange(in, logical string, o order) {
	stack, sweeper := d.stacks[in], name("Sweeper", d.firstSweeper(in))
	_, hasSweeper := stack[sweeper]
	switch _, ok := stack[logical]; {
	case !ok || !hasSweeper:
	case o == before:
		stack[logical] = stack[logical].After(sweeper)
	case o == after:
		stack[sweeper] = stack[sweeper].After(logical)
	}
}

func (s sweeper) timeout() time.Duration { return cmp.Or(s.Timeout, longestTimeout) }
