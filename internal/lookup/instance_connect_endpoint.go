package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) instanceConnectEndpoint(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	r, listed, err := batch(p, owners.AskInstanceConnectEndpoint, o.ID, func(ids []string, into map[string]resource) error {
		return cloud.Filtered(ctx, "instance-connect-endpoint-id", ids, func(f []types.Filter) *ec2.DescribeInstanceConnectEndpointsPaginator {
			return ec2.NewDescribeInstanceConnectEndpointsPaginator(p.aws.EC2(), &ec2.DescribeInstanceConnectEndpointsInput{Filters: f})
		}, func(page *ec2.DescribeInstanceConnectEndpointsOutput) {
			for _, endpoint := range page.InstanceConnectEndpoints {
				r := newResource(endpoint.InstanceConnectEndpointId, string(endpoint.State), endpoint.Tags)
				into[r.ID] = r
			}
		})
	})
	return fromListing(o, r, listed, err)
}
