package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53resolver"
	"github.com/aws/aws-sdk-go-v2/service/route53resolver/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) resolverEndpoint(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	out, err := once(p, "resolver "+o.ID, func() (*route53resolver.GetResolverEndpointOutput, error) {
		return cloud.Client(p.aws, route53resolver.NewFromConfig).GetResolverEndpoint(ctx, &route53resolver.GetResolverEndpointInput{ResolverEndpointId: &o.ID})
	})
	if err != nil {
		return fromError(err, "ResourceNotFoundException")
	}
	r := out.ResolverEndpoint
	if r == nil {
		return inconclusive, nil
	}
	u := owners.User{ID: o.ID, Aliases: []string{aws.ToString(r.Arn)}, Deleting: r.Status == types.ResolverEndpointStatusDeleting, Facts: owners.Facts{}}
	u.Facts.Set("over-two-addresses", aws.ToInt32(r.IpAddressCount) > 2) // Resolver refuses to leave an endpoint fewer than two
	return found(o, u)
}
