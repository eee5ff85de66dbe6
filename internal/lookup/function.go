package lookup

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"golang.org/x/sync/semaphore"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/text"
)

const (
	latest = "$LATEST"
	// Each page after the first buys a listing this much life. Lambda allows
	// the whole account few calls, and many stacks may be listing at once.
	lifePerPage = 15 * time.Second
	// One live user settles the verdict; a few more make its reason accurate.
	maxRechecks = 10
)

// version is all that is kept of a function's configuration: the rest holds its secrets.
type version struct {
	name, number, arn string
	subnets           []string
}

// functionIndex says which versions use which subnet and set of groups. It is
// built across passes, so throttling never sends a long listing back to its start.
type functionIndex struct {
	turn         *semaphore.Weighted // the look-up of event source mappings uses it too
	pager        *lambda.ListFunctionsPaginator
	users        map[string][]version
	pages        int
	empty        bool // the listing held no function, in a VPC or not
	began, ended time.Time
}

// forget makes the next look-up start a new listing.
func (x *functionIndex) forget() { x.pager = nil }

func (x *functionIndex) finished() bool { return x.pager != nil && !x.pager.HasMorePages() }

// ListFunctionsAfter makes the next look-up list the functions again, if the last whole listing began before that time.
func (f *Finder) ListFunctionsAfter(t time.Time) {
	if f.lambda.finished() && f.lambda.began.Before(t) {
		f.lambda.forget()
	}
}

func placement(subnet string, groups []string) string {
	return subnet + " " + strings.Join(slices.Compact(slices.Sorted(slices.Values(groups))), " ")
}

// lambdaFunctions also asks about event source mappings, if the ENI is attached and no function uses
// it. Only the ENIs of mappings for self-managed Kafka are known to have a description of their own.
func (p *pass) lambdaFunctions(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	ofFunctions, err := p.functionsOf(ctx, e, o)
	if err != nil || e.Available() || ofFunctions == exists || ofFunctions == inconclusive {
		return ofFunctions, err
	}
	// Nothing can be done to an attached ENI of Lambda's, so only the explanation depends on this.
	mappings, _, err := p.mappingsOf(ctx, e, "")
	if withoutDetail(o, err, owners.EventSourceMapping.Lookup.Actions...); len(mappings) == 0 {
		return ofFunctions, nil
	}
	o.Kind, o.Users = owners.EventSourceMapping, mappings
	return exists, nil
}

// functionsOf finds every function and published version with the
// ENI's subnet and exact set of groups. The description names only the first.
func (p *pass) functionsOf(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	key := placement(e.Subnet, e.Groups)
	index := &p.lambda
	if err := index.turn.Acquire(ctx, 1); err != nil {
		return inconclusive, err
	}
	defer index.turn.Release(1)
	fresh, err := p.listFunctions(ctx)
	if err != nil {
		return inconclusive, err
	}
	if !fresh {
		if _, err := once(p, "recheck "+key, func() (bool, error) { return true, p.recheck(ctx, key) }); err != nil {
			return inconclusive, err
		}
	}
	if !index.finished() {
		o.Retry = true // the other look-up has begun a new listing since this pass read the last
		return inconclusive, nil
	}
	o.AsOf = index.began
	byName := map[string][]version{}
	for _, v := range index.users[key] {
		byName[v.name] = append(byName[v.name], v)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		o.Users = append(o.Users, functionUser(byName[name]))
	}
	switch {
	case len(o.Users) > 0:
		return exists, nil
	case index.empty:
		// Listing every function again is too dear to do as a rule, but one with no function at all may be a fault.
		return unlisted, nil
	}
	return notFound, nil
}

func (p *pass) listFunctions(ctx context.Context) (fresh bool, err error) {
	return once(p, "functions", func() (bool, error) { return p.lambda.refresh(ctx, p.aws.Lambda()) })
}

// refresh makes sure of a whole, recent listing, and reports whether all of it was read in this call.
func (x *functionIndex) refresh(ctx context.Context, client lambda.ListFunctionsAPIClient) (bool, error) {
	finished := x.finished()
	if finished && time.Since(x.ended) < time.Duration(x.pages-1)*lifePerPage {
		return false, nil
	}
	fresh := x.pager == nil || finished
	if fresh {
		x.users, x.pages, x.empty, x.began = map[string][]version{}, 0, true, time.Now()
		x.pager = lambda.NewListFunctionsPaginator(client, &lambda.ListFunctionsInput{FunctionVersion: types.FunctionVersionAll})
	}
	err := cloud.Pages(ctx, x.pager, func(page *lambda.ListFunctionsOutput) {
		x.pages++
		x.empty = x.empty && len(page.Functions) == 0
		for _, f := range page.Functions {
			for _, key := range placements(f.VpcConfig) {
				x.users[key] = append(x.users[key], version{aws.ToString(f.FunctionName), aws.ToString(f.Version), aws.ToString(f.FunctionArn), f.VpcConfig.SubnetIds})
			}
		}
	})
	if cloud.Refused(err) {
		x.forget() // the marker itself may be what was refused
	}
	x.ended = time.Now()
	return fresh, err
}

func placements(vpc *types.VpcConfigResponse) []string {
	if vpc == nil {
		return nil
	}
	var keys []string
	for _, subnet := range vpc.SubnetIds {
		keys = append(keys, placement(subnet, vpc.SecurityGroupIds))
	}
	return keys
}

// recheck drops the listed users that have since gone, which is cheaper than listing again.
func (p *pass) recheck(ctx context.Context, key string) error {
	index := &p.lambda
	listAgain := func() error {
		index.forget()
		delete(p.memo, "functions")
		_, err := p.listFunctions(ctx)
		return err
	}
	var still []version
	confirmed := 0
	for _, v := range index.users[key] {
		if confirmed == maxRechecks {
			still = append(still, v)
			continue
		}
		f, err := once(p, "function "+v.name+":"+v.number, func() (*lambda.GetFunctionConfigurationOutput, error) {
			return p.aws.Lambda().GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: &v.name, Qualifier: &v.number})
		})
		switch {
		case cloud.Is(err, "ResourceNotFoundException"):
		case cloud.Refused(err):
			return listAgain()
		case err != nil:
			return err
		case slices.Contains(placements(f.VpcConfig), key):
			still = append(still, v)
			confirmed++
		default:
			// It moved, and may have published a version on the way.
			return listAgain()
		}
	}
	index.users[key] = still
	return nil
}

// functionUser describes a function of which these versions use an ENI.
func functionUser(versions []version) owners.User {
	first := versions[0]
	u := owners.User{ID: first.name, Aliases: []string{strings.TrimSuffix(first.arn, ":"+first.number)}, Subnets: first.subnets, Facts: owners.Facts{}}
	var published []string
	for _, v := range versions {
		if v.number != latest && v.number != "" {
			published = append(published, v.number)
		}
	}
	slices.SortFunc(published, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	switch {
	case len(published) < len(versions): // the function itself uses it, so deleting versions would not be enough
		u.Facts.Set("unpublished", len(published) == 0)
	case len(published) == 1:
		u.Facts["version"] = published[0]
	default:
		u.Facts["first-version"], u.Facts["versions"] = published[0], text.List(published, 10)
	}
	return u
}
