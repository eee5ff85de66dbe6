package lookup

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

// clientVPN asks about the association with the ENI's subnet, since the endpoint may live on without that.
func (p *pass) clientVPN(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	networks, err := once(p, "client vpn "+o.ID, func() ([]types.TargetNetwork, error) {
		pages := ec2.NewDescribeClientVpnTargetNetworksPaginator(p.aws.EC2(), &ec2.DescribeClientVpnTargetNetworksInput{ClientVpnEndpointId: &o.ID})
		return cloud.Collect(ctx, pages, func(page *ec2.DescribeClientVpnTargetNetworksOutput) []types.TargetNetwork {
			return page.ClientVpnTargetNetworks
		})
	})
	if err != nil {
		return fromError(err, "InvalidClientVpnEndpointId.NotFound")
	}
	for _, n := range networks {
		status := cmp.Or(n.Status, &types.AssociationStatus{}).Code
		if aws.ToString(n.TargetNetworkId) == e.Subnet && status != types.AssociationStatusCodeDisassociated {
			association := aws.ToString(n.AssociationId)
			return found(o, owners.User{
				ID: o.ID, Resource: association, Deleting: status == types.AssociationStatusCodeDisassociating, Facts: owners.Facts{"association": association},
			})
		}
	}
	return unlisted, nil
}
