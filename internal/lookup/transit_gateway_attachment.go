package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) transitAttachment(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	r, listed, err := batch(p, owners.AskTransitGatewayAttachment, o.ID, func(ids []string, into map[string]resource) error {
		return cloud.Filtered(ctx, "transit-gateway-attachment-id", ids, func(f []types.Filter) *ec2.DescribeTransitGatewayVpcAttachmentsPaginator {
			return ec2.NewDescribeTransitGatewayVpcAttachmentsPaginator(p.aws.EC2(), &ec2.DescribeTransitGatewayVpcAttachmentsInput{Filters: f, MaxResults: pageSize})
		}, func(page *ec2.DescribeTransitGatewayVpcAttachmentsOutput) {
			for _, a := range page.TransitGatewayVpcAttachments {
				r := newResource(a.TransitGatewayAttachmentId, string(a.State), a.Tags)
				// One that has failed cannot be deleted, and goes by itself.
				r.Deleting = r.Deleting || a.State == types.TransitGatewayAttachmentStateFailed || a.State == types.TransitGatewayAttachmentStateFailing
				r.Subnets = a.SubnetIds
				into[r.ID] = r
			}
		})
	})
	return fromListing(o, r, listed, err)
}
