package lookup

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/mq"
	"github.com/aws/aws-sdk-go-v2/service/mq/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) mqBroker(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	b, err := once(p, "mq "+o.ID, func() (*mq.DescribeBrokerOutput, error) {
		return cloud.Client(p.aws, mq.NewFromConfig).DescribeBroker(ctx, &mq.DescribeBrokerInput{BrokerId: &o.ID})
	})
	if err != nil {
		return fromError(err, "NotFoundException")
	}
	if b.BrokerId == nil {
		return inconclusive, nil
	}
	u := owners.User{
		ID: o.ID, Aliases: []string{aws.ToString(b.BrokerArn)}, Deleting: b.BrokerState == types.BrokerStateDeletionInProgress, Tags: b.Tags,
		Subnets: b.SubnetIds, Groups: b.SecurityGroups, Facts: owners.Facts{"broker-name": aws.ToString(b.BrokerName)},
	}
	// A RabbitMQ broker's security groups cannot be changed.
	u.Facts.Set("activemq", strings.EqualFold(string(b.EngineType), string(types.EngineTypeActivemq)))
	return found(o, u)
}
