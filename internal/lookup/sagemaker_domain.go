package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) studioDomain(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	out, err := once(p, "sagemaker "+o.ID, func() (*sagemaker.DescribeDomainOutput, error) {
		return cloud.Client(p.aws, sagemaker.NewFromConfig).DescribeDomain(ctx, &sagemaker.DescribeDomainInput{DomainId: &o.ID})
	})
	if err != nil {
		return fromError(err, "ResourceNotFound")
	}
	return found(o, owners.User{ID: o.ID, Aliases: []string{aws.ToString(out.DomainArn)}, Deleting: out.Status == types.DomainStatusDeleting})
}
