package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// language registers the resources of program.json.
type language struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
}

type resource struct {
	Type, Name    string
	Inputs        map[string]any
	DependsOn     []string // names
	DeletedWith   string
	DeleteTimeout string

	RetainOnDelete bool
	// NotInPreview is like a resource that a program creates inside apply, which the preview then shows as deleted.
	NotInPreview bool
}

func (language) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (language) GetRequiredPackages(context.Context, *pulumirpc.GetRequiredPackagesRequest) (*pulumirpc.GetRequiredPackagesResponse, error) {
	return &pulumirpc.GetRequiredPackagesResponse{}, nil
}

func (language) Run(ctx context.Context, r *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	var program []resource
	content, err := os.ReadFile(filepath.Join(r.Info.ProgramDirectory, "program.json"))
	if err == nil {
		err = json.Unmarshal(content, &program)
	}
	if err != nil {
		return nil, err
	}
	connection, err := grpc.NewClient(r.MonitorAddress, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	monitor := pulumirpc.NewResourceMonitorClient(connection)
	stack, err := monitor.RegisterResource(ctx, &pulumirpc.RegisterResourceRequest{Type: "pulumi:pulumi:Stack", Name: r.Project + "-" + r.Stack})
	if err != nil {
		return nil, err
	}
	urns := map[string]string{}
	for _, x := range program {
		if x.NotInPreview && r.DryRun {
			continue
		}
		request := &pulumirpc.RegisterResourceRequest{
			Type: x.Type, Name: x.Name, Custom: true, Parent: stack.Urn, RetainOnDelete: &x.RetainOnDelete, DeletedWith: urns[x.DeletedWith],
			CustomTimeouts: &pulumirpc.RegisterResourceRequest_CustomTimeouts{Delete: x.DeleteTimeout},
		}
		for _, name := range x.DependsOn {
			request.Dependencies = append(request.Dependencies, urns[name])
		}
		if request.Object, err = structpb.NewStruct(x.Inputs); err != nil {
			return nil, err
		}
		registered, err := monitor.RegisterResource(ctx, request)
		if err != nil {
			return nil, err
		}
		urns[x.Name] = registered.Urn
	}
	_, err = monitor.RegisterResourceOutputs(ctx, &pulumirpc.RegisterResourceOutputsRequest{Urn: stack.Urn, Outputs: &structpb.Struct{}})
	return &pulumirpc.RunResponse{}, err
}
