package lookup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/directoryservice"
	"github.com/aws/aws-sdk-go-v2/service/directoryservice/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

func (p *pass) directory(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	out, err := once(p, "directory "+o.ID, func() (*directoryservice.DescribeDirectoriesOutput, error) {
		return cloud.Client(p.aws, directoryservice.NewFromConfig).DescribeDirectories(ctx, &directoryservice.DescribeDirectoriesInput{DirectoryIds: []string{o.ID}})
	})
	if err != nil {
		return fromError(err, "EntityDoesNotExistException")
	}
	if len(out.DirectoryDescriptions) == 0 {
		return unlisted, nil
	}
	d := out.DirectoryDescriptions[0]
	if d.Stage == types.DirectoryStageDeleted {
		return ended, nil
	}
	return found(o, owners.User{ID: o.ID, Deleting: d.Stage == types.DirectoryStageDeleting, Facts: owners.Facts{"domain": aws.ToString(d.Name)}})
}
