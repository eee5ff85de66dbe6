package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) vpcLink(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	link, err := once(p, "vpc link "+o.ID, func() (*apigatewayv2.GetVpcLinkOutput, error) {
		return cloud.Client(p.aws, apigatewayv2.NewFromConfig).GetVpcLink(ctx, &apigatewayv2.GetVpcLinkInput{VpcLinkId: &o.ID})
	})
	if err != nil {
		return fromError(err, "NotFoundException")
	}
	if link.VpcLinkId == nil {
		return inconclusive, nil
	}
	return found(o, owners.User{ID: o.ID, Deleting: link.VpcLinkStatus == types.VpcLinkStatusDeleting, Tags: link.Tags})
}
