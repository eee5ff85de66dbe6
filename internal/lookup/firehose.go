package lookup

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/firehose"
	"github.com/aws/aws-sdk-go-v2/service/firehose/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) firehoseStream(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	out, err := once(p, "firehose "+o.ID, func() (*firehose.DescribeDeliveryStreamOutput, error) {
		return cloud.Client(p.aws, firehose.NewFromConfig).DescribeDeliveryStream(ctx, &firehose.DescribeDeliveryStreamInput{DeliveryStreamName: &o.ID})
	})
	if err != nil {
		return fromError(err, "ResourceNotFoundException")
	}
	s := out.DeliveryStreamDescription
	if s == nil {
		return inconclusive, nil
	}
	u := owners.User{ID: o.ID, Aliases: []string{aws.ToString(s.DeliveryStreamARN)}, Deleting: s.DeliveryStreamStatus == types.DeliveryStreamStatusDeleting}
	for _, d := range s.Destinations {
		vpc := cmp.Or(
			cmp.Or(d.AmazonopensearchserviceDestinationDescription, &types.AmazonopensearchserviceDestinationDescription{}).VpcConfigurationDescription,
			cmp.Or(d.AmazonOpenSearchServerlessDestinationDescription, &types.AmazonOpenSearchServerlessDestinationDescription{}).VpcConfigurationDescription,
			cmp.Or(d.ElasticsearchDestinationDescription, &types.ElasticsearchDestinationDescription{}).VpcConfigurationDescription,
		)
		if vpc != nil { // a stream's network cannot be changed
			return foundByName(e, o, u, location{vpc: aws.ToString(vpc.VpcId), subnets: vpc.SubnetIds, groups: vpc.SecurityGroupIds})
		}
	}
	// A stream that has no VPC is probably another of the same name, but its destination may be of a kind that is new.
	u.Doubtful = true
	return found(o, u)
}
