package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/decide"
	"github.com/enisweep/enisweep/internal/lookup"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/props"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
)

// stackBudget is how long one pass spends on reading stacks. The next pass goes on where it stopped.
const stackBudget = 10 * time.Second

// observer reads what a decision wants, and keeps the rest of the snapshot from earlier passes.
type observer struct {
	aws       *cloud.Clients
	job       *Job
	scope     *scopeReader
	enis      observe.ENIs
	inventory observe.Inventory
	finder    *lookup.Finder
	history   readHistory

	snap decide.Snapshot
	own  *stack.Stack
	// fault is the first call of this pass that failed.
	fault                      error
	stackAsked, inventoryAsked time.Time
	everythingAsked, vpcsAsked time.Time
	// These are the ids that the last listing of everything covered, and those of them that were at orphans depth.
	scopeListed, listedAsOrphans []string
	tooManyENIs                  bool
}

func newObserver(aws *cloud.Clients, job *Job) *observer {
	limit := observe.MaxENIs
	if job.wholeRegion {
		limit = maxScannedENIs
	}
	return &observer{
		aws: aws, job: job, scope: newScopeReader(aws, job), inventory: observe.Inventory{AWS: aws},
		enis:    observe.ENIs{Client: aws.EC2(), Limit: limit},
		history: readHistory{byPerson: job.ByPerson, byKind: map[network.Kind]*readState{}},
	}
}

// read makes one pass. The snapshot that it returns is not changed by later passes.
func (o *observer) read(ctx context.Context, wants decide.Wants, attempts map[decide.Key]*decide.Attempt) *decide.Snapshot {
	o.fault, o.snap.Fresh = nil, decide.Fresh{Stack: o.job.Stack == ""}
	wants.Everything = wants.Everything || wants.EverythingEvery > 0 && time.Since(o.everythingAsked) >= wants.EverythingEvery
	if o.stackIsDue(wants) {
		o.readScope(ctx, wants.Everything)
	}
	o.snap.Began = time.Now()
	// If the targets turn out to be empty, CloudFormation can be answered without knowing which of them it will delete.
	if o.snap.ScopeRead && len(o.listedTargets()) > 0 || !o.snap.ScopeRead && o.job.Awaited {
		o.readNetwork(ctx, wants)
	}
	o.snap.Ended = time.Now()
	o.fault = cmp.Or(o.fault, o.scope.resolver.Ask(ctx, wants.Memberships, wants.Everything))

	snap := o.snap
	snap.Memberships, snap.ReadErrors = maps.Clone(o.scope.resolver.Known), o.history.errors()
	if o.tooManyENIs {
		snap.ReadErrors = append(snap.ReadErrors, decide.ReadError{Of: network.KindENI, Partial: true,
			Problem: fmt.Sprintf("the targets hold more than %d ENIs, and only that many are looked at", o.enis.Limit)})
	}
	dropRemoved(&snap, attempts)
	return &snap
}

func (o *observer) record(ctx context.Context, of network.Kind, err error) {
	if ctx.Err() == nil { // the end of the run is no fault of the read's
		o.history.record(of, err)
		o.fault = cmp.Or(o.fault, err)
	}
}

func (o *observer) stackIsDue(wants decide.Wants) bool {
	if !o.snap.ScopeRead {
		// The pass that confirms empty targets does not try again: a hundred nested stacks' sweepers may be asking at once.
		return o.stackAsked.IsZero() || !wants.Everything || !o.job.Awaited
	}
	if o.scope.stacks == nil {
		return false
	}
	o.scope.stacks.Include(wants.AllStacks, wants.NestedStacks...)
	due := !wants.DueAt.IsZero() && !time.Now().Before(wants.DueAt)
	return wants.AllStacks || len(wants.NestedStacks) > 0 || due || time.Since(o.stackAsked) >= wants.StackEvery
}

func (o *observer) readScope(ctx context.Context, statuses bool) {
	budgeted, cancel := context.WithTimeout(ctx, stackBudget)
	defer cancel()
	if o.job.ByPerson {
		budgeted = ctx // nothing can be done for them without the whole stack
	}
	o.stackAsked = time.Now()
	scope, err := o.scope.read(budgeted, statuses)
	if err == nil && o.finder == nil {
		o.snap.Account, err = o.scope.account(ctx, scope.Tree)
	}
	o.record(ctx, decide.OfStack, err)
	if err != nil {
		return
	}
	if o.finder == nil {
		o.finder = lookup.New(o.aws, o.snap.Account)
		if o.job.wholeRegion {
			o.finder.Budget, o.finder.OnlyLikelyOrphans = o.job.PlanFor, true
		}
	}
	o.snap.ScopeRead, o.snap.Fresh.Stack = true, true
	o.snap.Stack, o.snap.Targets, o.own = scope.Tree, scope.Targets, scope.Own
}

// listedTargets returns the targets that may be deleted, which are all of them until the stack has been read.
func (o *observer) listedTargets() []string {
	if !o.snap.ScopeRead {
		return o.job.Targets
	}
	return o.targetsAt(decide.Orphans, decide.Full)
}

func (o *observer) targetsAt(depths ...decide.Depth) []string {
	var ids []string
	for _, t := range o.snap.Targets {
		if slices.Contains(depths, t.Depth) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func (o *observer) readNetwork(ctx context.Context, wants decide.Wants) {
	// Others stay in view once they have been wanted, or what was found there would be forgotten and wanted again.
	others := sortedUnion(o.snap.Others, wants.Others)
	ids := slices.Sorted(slices.Values(slices.Concat(o.listedTargets(), others)))
	everything := wants.Everything || !slices.Equal(ids, o.scopeListed) || !slices.Equal(o.targetsAt(decide.Orphans), o.listedAsOrphans)

	kinds := o.history.worthRetrying()
	if everything {
		kinds, o.everythingAsked = observe.Kinds(), time.Now()
	} else if time.Since(o.inventoryAsked) >= wants.InventoryEvery {
		kinds = append(kinds, wants.Kinds...)
	}
	if len(kinds) > 0 {
		o.readInventory(ctx, ids, kinds)
	}

	enis, more, err := o.enis.List(ctx, o.eniScope(ids), everything)
	o.record(ctx, network.KindENI, err)
	if err != nil {
		return
	}
	o.snap.ENIs, o.snap.Others, o.tooManyENIs = enis, others, more
	o.snap.Fresh.ENIs, o.snap.Fresh.Everything = true, everything
	if everything {
		o.scopeListed, o.listedAsOrphans = ids, o.targetsAt(decide.Orphans)
	}
	if o.snap.ScopeRead {
		o.finder.ListFunctionsAfter(wants.OwnersAfter)
		o.lookUpOwners(ctx, everything)
		o.readVPCTags(ctx, everything)
	}
}

func (o *observer) readInventory(ctx context.Context, ids []string, kinds []network.Kind) {
	mayStay := o.targetsAt(decide.Orphans)
	scope := observe.Scope{
		Deleted:      slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(mayStay, id) }),
		VPCs:         network.OfKind(mayStay, network.KindVPC),
		TargetGroups: slices.Contains(o.job.AlsoDelete, props.KubernetesLoadBalancers),
	}
	o.inventoryAsked = time.Now()
	inventory, results := o.inventory.Read(ctx, scope, kinds)
	o.snap.Inventory = inventory
	for _, kind := range slices.Sorted(maps.Keys(results)) {
		o.record(ctx, kind, results[kind])
	}
}

// eniScope returns what to list ENIs by. A VPC's listing covers its subnets and security groups,
// except for a group that is associated with another VPC and so may have ENIs there.
func (o *observer) eniScope(ids []string) []string {
	vpcs, covered := network.OfKind(ids, network.KindVPC), map[string]bool{}
	for _, g := range o.snap.SecurityGroups {
		covered[g.ID] = slices.Contains(vpcs, g.VPC) && o.history.err(network.KindAssociation) == nil
	}
	scope := slices.Clone(ids)
	for _, x := range o.snap.Dependencies {
		switch {
		case x.Kind == network.KindSubnet:
			covered[x.ID] = slices.Contains(vpcs, x.VPC)
		case x.Kind == network.KindAssociation && covered[x.ID]:
			covered[x.ID], scope = false, append(scope, x.ID)
		}
	}
	slices.Sort(scope)
	return slices.DeleteFunc(slices.Compact(scope), func(id string) bool { return covered[id] })
}

func (o *observer) lookUpOwners(ctx context.Context, everything bool) {
	o.snap.Owners = o.finder.Owners(ctx, o.snap.ENIs, everything)
	var clusters []network.Cluster
	for _, g := range o.snap.SecurityGroups {
		if owners.CreatorOf(g).OfCluster {
			clusters = append(clusters, g.Cluster())
		}
	}
	for _, tg := range o.snap.TargetGroups {
		clusters = append(clusters, tg.Cluster())
	}
	o.snap.Clusters = o.finder.Clusters(ctx, clusters, everything)
}

// dropRemoved leaves out what the sweeper has removed, and a listing that lags behind still shows.
func dropRemoved(s *decide.Snapshot, attempts map[decide.Key]*decide.Attempt) {
	removed := map[string]bool{}
	for key, attempt := range attempts {
		immediate := key.Op == decide.DeleteENI || key.Op == decide.DeleteSecurityGroup || key.Op == decide.RevokeIngress || key.Op == decide.RevokeEgress
		if immediate && (attempt.Result == report.Done || attempt.Result == report.AlreadyGone) {
			removed[key.ID] = true
		}
	}
	if len(removed) == 0 {
		return
	}
	s.ENIs = slices.DeleteFunc(slices.Clone(s.ENIs), func(e *network.ENI) bool { return removed[e.ID] })
	s.Rules = slices.DeleteFunc(slices.Clone(s.Rules), func(r network.Rule) bool { return removed[r.ID] || removed[r.GroupID] })
	s.SecurityGroups = slices.DeleteFunc(slices.Clone(s.SecurityGroups), func(g network.SecurityGroup) bool { return removed[g.ID] })
}
