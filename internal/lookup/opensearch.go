package lookup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/opensearch"
	"github.com/aws/aws-sdk-go-v2/service/opensearch/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) searchDomain(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	out, err := once(p, "opensearch "+o.ID, func() (*opensearch.DescribeDomainOutput, error) {
		return cloud.Client(p.aws, opensearch.NewFromConfig).DescribeDomain(ctx, &opensearch.DescribeDomainInput{DomainName: &o.ID})
	})
	if err != nil {
		return fromError(err, "ResourceNotFoundException")
	}
	domain := out.DomainStatus
	if domain == nil {
		return inconclusive, nil
	}
	if domain.VPCOptions == nil && !aws.ToBool(domain.Processing) {
		return namesake, nil // a domain is in a VPC from its creation, or never
	}
	vpc := cmp.Or(domain.VPCOptions, &types.VPCDerivedInfo{})
	settled := []types.DomainProcessingStatusType{types.DomainProcessingStatusTypeCreating, types.DomainProcessingStatusTypeDeleting}
	u := owners.User{ID: o.ID, Aliases: []string{aws.ToString(domain.ARN)}, Deleting: aws.ToBool(domain.Deleted), Subnets: vpc.SubnetIds}
	return foundByName(e, o, u, location{
		vpc: aws.ToString(vpc.VPCId), subnets: vpc.SubnetIds, groups: vpc.SecurityGroupIds,
		changing: aws.ToBool(domain.Processing) && !slices.Contains(settled, domain.DomainProcessingStatus),
	})
}
