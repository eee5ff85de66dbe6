// This command stands in for two of Pulumi's plugins, so that test/pulumi can run the real Pulumi against the simulator.
// Named pulumi-resource-aws it is the AWS provider, and named pulumi-language-list it runs a program that is a list in JSON.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

func main() {
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		if filepath.Base(os.Args[0]) == "pulumi-resource-aws" {
			pulumirpc.RegisterResourceProviderServer(s, provider{})
		} else {
			pulumirpc.RegisterLanguageRuntimeServer(s, language{})
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.Port) // which is how Pulumi finds a plugin
	if err := <-server.Done; err != nil {
		log.Fatal(err)
	}
}
