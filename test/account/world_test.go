package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/bundle"
	"github.com/enisweep/enisweep/internal/handler"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// releaseFolder has a release's template, changed by the pairs of old and new text. The simulator does not run the zip.
func releaseFolder(t *testing.T, edits ...string) string {
	dir, zipName := t.TempDir(), bundle.ZipName(nil)
	released := must(bundle.Template(zipName, "v1.2.3"))
	for name, content := range map[string]string{"enisweep.yaml": strings.NewReplacer(edits...).Replace(released), zipName: "code"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// world is a simulated account in which somebody else already has a stack, an orphan, a stray group and another run's tag.
type world struct {
	*awssim.World
	t      *testing.T
	before []string
	// apiOptions apply to the calls of the suite, and not to those of the function.
	apiOptions []func(*middleware.Stack) error
}

func newWorld(t *testing.T, settings awssim.Settings) *world {
	w := &world{World: awssim.New(settings), t: t}
	w.Install(awssim.FunctionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		environment, _ := handler.ReadSettings(func(name string) string { return awssim.Environment(ctx)[name] })
		return handler.New(handler.Options{AWS: w.Config(), Transport: w, Log: w.FunctionLog(ctx), Settings: environment}).Invoke(ctx, payload)
	}))
	spec := build.Network().Spec(namePrefix + "anotherrun" + networkSuffix)
	spec.Tags = awssim.Tags{runTag: "anotherrun"}
	other := w.MustDeploy(spec)
	w.Leak(awssim.Spec{Kind: awssim.Lambda, Subnets: []string{other.Physical("Subnet")}, Groups: []string{other.Physical("Group")}})
	w.AddGroup(awssim.Group{VPC: other.Physical("Vpc"), Name: strayPrefix + "theirs"})
	w.before = w.contents()
	return w
}

// contents lists the account's buckets, stacks, VPCs, subnets, security groups and ENIs.
func (w *world) contents() []string {
	ctx, all := context.Background(), w.Buckets()
	network := ec2.NewFromConfig(w.AdminConfig())
	for _, s := range must(cloudformation.NewFromConfig(w.AdminConfig()).DescribeStacks(ctx, nil)).Stacks {
		all = append(all, *s.StackName+" "+string(s.StackStatus))
	}
	for _, v := range must(network.DescribeVpcs(ctx, nil)).Vpcs {
		all = append(all, *v.VpcId)
	}
	for _, s := range must(network.DescribeSubnets(ctx, nil)).Subnets {
		all = append(all, *s.SubnetId)
	}
	for _, g := range must(network.DescribeSecurityGroups(ctx, nil)).SecurityGroups {
		all = append(all, *g.GroupId)
	}
	for _, e := range must(network.DescribeNetworkInterfaces(ctx, nil)).NetworkInterfaces {
		all = append(all, *e.NetworkInterfaceId)
	}
	return all
}

func (w *world) isAsBefore() {
	w.t.Helper()
	if now := w.contents(); !slices.Equal(now, w.before) {
		w.t.Errorf("the account had %v\nand has %v", w.before, now)
	}
}

// output can be read while the suite writes it.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func tagKeys(tags []types.Tag) (keys []string) {
	for _, tag := range tags {
		keys = append(keys, *tag.Key)
	}
	return keys
}
