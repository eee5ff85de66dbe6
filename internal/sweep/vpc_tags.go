package sweep

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/observe"
)

// reuseVPCTags is how old a VPC's tags may be in a pass that could write.
const reuseVPCTags = 5 * time.Second

// readVPCTags reads the tags of the VPCs that hold something which could be removed, since enisweep:keep on a VPC protects all in it.
func (o *observer) readVPCTags(ctx context.Context, everything bool) {
	ids := o.vpcsOfRemovable()
	unread := slices.ContainsFunc(ids, func(id string) bool {
		_, read := o.snap.VPCTags[id]
		return !read
	})
	// Any other write is made only in a pass that reads everything.
	couldWrite := len(ids) > 0 && (everything || slices.ContainsFunc(o.snap.ENIs, (*network.ENI).Available))
	due := unread || couldWrite && time.Since(o.vpcsAsked) >= reuseVPCTags
	if state := o.history.byKind[network.KindVPC]; state != nil && state.err != nil {
		due = everything || !o.history.final(state)
	}
	if !due {
		return
	}
	var err error
	o.vpcsAsked = time.Now()
	o.snap.VPCTags, err = observe.VPCTags(ctx, o.aws.EC2(), ids)
	o.record(ctx, network.KindVPC, err)
}

func (o *observer) vpcsOfRemovable() []string {
	vpcs := map[string]bool{}
	for _, e := range o.snap.ENIs {
		vpcs[e.VPC] = true
	}
	for _, g := range o.snap.SecurityGroups {
		if len(g.References) > 0 || !g.Default() && !slices.Contains(o.scopeListed, g.ID) {
			vpcs[g.VPC] = true
		}
	}
	for _, tg := range o.snap.TargetGroups {
		vpcs[tg.VPC] = true
	}
	return slices.Sorted(maps.Keys(vpcs))
}
