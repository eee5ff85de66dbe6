package lookup

import (
	"context"
	"maps"
	"slices"

	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

// cluster also asks EC2 for nodes, because EKS knows nothing of self-managed clusters.
func (p *pass) cluster(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	// A cluster's nodes and load balancers may be anywhere in its VPC.
	inEKS, err := p.controlPlane(ctx, &network.ENI{VPC: e.VPC}, o)
	if inEKS != notFound && inEKS != namesake {
		return inEKS, err
	}
	nodes, err := once(p, "nodes "+o.ID, func() (map[string]resource, error) {
		into := map[string]resource{}
		if err := p.instances(ctx, "tag-key", []string{network.ClusterTagPrefix + o.ID}, into); err != nil {
			return nil, err
		}
		return into, p.instances(ctx, "tag:KubernetesCluster", []string{o.ID}, into)
	})
	if err != nil {
		return inconclusive, err
	}
	var ids []string
	deleting := true
	for id, node := range nodes {
		if !node.ended && !elsewhere(e, node.vpc) {
			ids, deleting = append(ids, id), deleting && node.Deleting
		}
	}
	// With no namesake in EKS to explain them, nodes in another VPC may be a self-managed cluster's that
	// spans several. Its ENIs are in its nodes' VPC, but its load balancers need not be.
	runsElsewhere := inEKS == notFound && slices.ContainsFunc(slices.Collect(maps.Values(nodes)), func(node resource) bool { return !node.ended })
	if len(ids) == 0 && runsElsewhere && e.ID == "" {
		return inconclusive, nil
	}
	if len(ids) == 0 {
		o.Namesake = inEKS == namesake
		return unlisted, nil
	}
	return found(o, owners.User{ID: o.ID, Deleting: deleting, Facts: owners.Facts{"node": slices.Min(ids)}})
}
