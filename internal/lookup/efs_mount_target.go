package lookup

import (
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/efs"
	"github.com/aws/aws-sdk-go-v2/service/efs/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

var domainID = regexp.MustCompile(`\bd-[a-z0-9]+$`)

func (p *pass) mountTarget(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	out, err := p.aws.EFS().DescribeMountTargets(ctx, &efs.DescribeMountTargetsInput{MountTargetId: &o.ID})
	if err != nil {
		return fromError(err, "MountTargetNotFound", "FileSystemNotFound")
	}
	if len(out.MountTargets) == 0 {
		return inconclusive, nil
	}
	target := out.MountTargets[0]
	if target.LifeCycleState == types.LifeCycleStateDeleted {
		return ended, nil
	}
	id := aws.ToString(target.FileSystemId)
	systems, err := once(p, "efs "+id, func() (*efs.DescribeFileSystemsOutput, error) {
		return p.aws.EFS().DescribeFileSystems(ctx, &efs.DescribeFileSystemsInput{FileSystemId: &id})
	})
	if err != nil {
		return inconclusive, err
	}
	u := owners.User{ID: o.ID, Deleting: target.LifeCycleState == types.LifeCycleStateDeleting, Facts: owners.Facts{"file-system": id}}
	for _, fs := range systems.FileSystems {
		tags := cloud.Tags(fs.Tags, func(t types.Tag) (*string, *string) { return t.Key, t.Value })
		// A mount target has no tags of its own, so its file system's protect it.
		if tags.Keep() {
			u.Tags = network.Tags{network.KeepTag: ""}
		}
		if !tags.Has(owners.SageMakerTag) {
			continue
		}
		domain := domainID.FindString(tags[owners.SageMakerTag])
		if domain == "" {
			domain = domainID.FindString(aws.ToString(fs.CreationToken))
		}
		o.Deletable = &owners.DeletableOwner{Kind: owners.SageMakerMountTarget, Creator: p.ask(ctx, &network.ENI{}, owners.Owner{Kind: owners.StudioDomain, ID: domain})}
	}
	return found(o, u)
}
