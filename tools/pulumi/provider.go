package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// provider creates nothing, and takes a resource's id from its input existing. It deletes as the real one does, by retrying.
type provider struct {
	pulumirpc.UnimplementedResourceProviderServer
}

func (provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "7.0.0"}, nil
}

func (provider) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{}, nil
}

func (provider) Check(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: r.News}, nil
}

func (provider) Diff(_ context.Context, r *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	if r.Id == r.News.Fields["existing"].GetStringValue() {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	}
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Replaces: []string{"existing"}}, nil
}

func (provider) Create(_ context.Context, r *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	return &pulumirpc.CreateResponse{Id: r.Properties.Fields["existing"].GetStringValue(), Properties: r.Properties}, nil
}

func (provider) Delete(ctx context.Context, r *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	kind, _, _ := strings.Cut(r.Id, "-")
	form := map[string]url.Values{
		"vpc":    {"Action": {"DeleteVpc"}, "VpcId": {r.Id}},
		"subnet": {"Action": {"DeleteSubnet"}, "SubnetId": {r.Id}},
		"sg":     {"Action": {"DeleteSecurityGroup"}, "GroupId": {r.Id}},
	}[kind]
	deadline := time.Now().Add(3 * time.Minute)
	if r.Timeout > 0 {
		deadline = time.Now().Add(time.Duration(r.Timeout) * time.Second)
	}
	for ; form != nil; time.Sleep(time.Second) {
		err := callEC2(ctx, form)
		if err == nil {
			break
		} else if time.Now().After(deadline) {
			return nil, err
		}
	}
	return &emptypb.Empty{}, nil
}

// callEC2 calls the simulator as its administrator. That checks no signature.
func callEC2(ctx context.Context, form url.Values) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("AWS_ENDPOINT_URL"), strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Credential=AKIAAWSSIMADMIN/20260101/us-east-1/ec2/aws4_request")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s (%v)", form.Get("Action"), body, err)
	}
	return nil
}
