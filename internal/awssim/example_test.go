package awssim_test

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

// A node leaks an ENI that holds the stack's group, and another stack's file system
// shares the subnet. The function here is reckless: it deletes every ENI that it sees.
//
// An example runs in real time. A test uses Defaults, inside synctest.Test.
func Example() {
	for _, without := range []bool{true, false} {
		settings := awssim.Quick()
		settings.NoSweepers, settings.RetryWindow = without, 0
		w := awssim.New(settings)
		w.Install(answering(w, func(ctx context.Context, e *event, _ map[string]string) {
			if e.RequestType != "Delete" {
				return
			}
			client := ec2.NewFromConfig(w.Config())
			for _, eni := range must(client.DescribeNetworkInterfaces(ctx, nil)).NetworkInterfaces {
				_, _ = client.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: eni.NetworkInterfaceId})
			}
		}))

		vpc := w.AddVPC()
		subnet := w.AddSubnet(vpc)
		w.MustDeploy(build.Stack{"Files": build.Workload(awssim.FSx, subnet)}.Spec("storage"))
		app := w.MustDeploy(build.Stack{"Group": build.Group(vpc), "Sweep": build.Sweeper("Group")}.Spec("app"))
		w.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 1, Subnets: []string{subnet}, Groups: []string{app.Physical("Group")}})

		fmt.Println(app.Delete(), "writes:", len(w.Writes()), "harmful:", len(w.Harm()))
		w.Close()
	}
	// Output:
	// DELETE_FAILED writes: 0 harmful: 0
	// DELETE_COMPLETE writes: 2 harmful: 1
}
