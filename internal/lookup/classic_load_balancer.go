package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) classicLoadBalancer(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	names := []string{o.ID}
	out, err := once(p, "elb "+o.ID, func() (*elb.DescribeLoadBalancersOutput, error) {
		return p.aws.ELB().DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerNames: names})
	})
	if err != nil {
		return fromError(err, noLoadBalancer)
	}
	if len(out.LoadBalancerDescriptions) == 0 {
		return unlisted, nil
	}
	described := out.LoadBalancerDescriptions[0]
	where := location{vpc: aws.ToString(described.VPCId), subnets: described.Subnets, groups: described.SecurityGroups}
	if !where.covers(e) {
		return namesake, nil
	}
	tagged, err := once(p, "elb tags "+o.ID, func() (*elb.DescribeTagsOutput, error) {
		return p.aws.ELB().DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: names})
	})
	if err != nil {
		return fromError(err, noLoadBalancer)
	}
	u := owners.User{ID: o.ID, Subnets: described.Subnets, Doubtful: where.lacksGroup(e)}
	for _, d := range tagged.TagDescriptions {
		u.Tags = cloud.Tags(d.Tags, func(t types.Tag) (*string, *string) { return t.Key, t.Value })
	}
	o.Deletable = p.ofKubernetes(ctx, e.VPC, u.Tags)
	return found(o, u)
}
