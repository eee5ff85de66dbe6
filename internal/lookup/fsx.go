package lookup

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/fsx"
	"github.com/aws/aws-sdk-go-v2/service/fsx/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
)

// fileSystem guards the one kind of live ENI that EC2 lets an account
// detach, which breaks the file system for good.
func (p *pass) fileSystem(ctx context.Context, e *network.ENI, o *owners.Owner) (result, error) {
	if tagged := e.Tags[o.Kind.IDTag]; !strings.HasPrefix(o.ID, "fs-") || tagged != "" && tagged != o.ID {
		return inconclusive, nil
	}
	out, err := once(p, "fsx "+o.ID, func() (*fsx.DescribeFileSystemsOutput, error) {
		return cloud.Client(p.aws, fsx.NewFromConfig).DescribeFileSystems(ctx, &fsx.DescribeFileSystemsInput{FileSystemIds: []string{o.ID}})
	})
	if err != nil {
		return fromError(err, "FileSystemNotFound")
	}
	if len(out.FileSystems) == 0 {
		return inconclusive, nil
	}
	fs := out.FileSystems[0]
	u := owners.User{
		ID: o.ID, Aliases: []string{aws.ToString(fs.ResourceARN)}, Deleting: fs.Lifecycle == types.FileSystemLifecycleDeleting,
		Tags: cloud.Tags(fs.Tags, func(t types.Tag) (*string, *string) { return t.Key, t.Value }), Facts: owners.Facts{},
	}
	u.Facts.Set("ontap", fs.FileSystemType == types.FileSystemTypeOntap)
	return found(o, u)
}
