// An app whose VPC and workloads are in different nested stacks, with a wait of 9 hours.
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/jsii-runtime-go"

	"github.com/enisweep/enisweep/cdk"
)

func main() {
	defer jsii.Close()
	app := awscdk.NewApp(&awscdk.AppProps{Context: &map[string]any{"aws:cdk:bundling-stacks": []string{}}})
	stack := awscdk.NewStack(app, jsii.String("Root"), nil)
	cdk.Attach(stack, &cdk.SweeperProps{MaxWait: awscdk.Duration_Hours(jsii.Number(9))})

	vpc := awsec2.NewVpc(awscdk.NewNestedStack(stack, jsii.String("Network"), nil), jsii.String("Vpc"), nil)
	service := awscdk.NewNestedStack(stack, jsii.String("Service"), nil)
	group := awsec2.NewSecurityGroup(service, jsii.String("Group"), &awsec2.SecurityGroupProps{Vpc: vpc})
	awscdk.NewCfnResource(service, jsii.String("Agent"), &awscdk.CfnResourceProps{
		Type: jsii.String("AWS::BedrockAgentCore::Runtime"),
		Properties: &map[string]any{
			"AgentRuntimeName": "agent",
			"RoleArn":          "arn:aws:iam::123456789012:role/agent",
			"AgentRuntimeArtifact": map[string]any{
				"ContainerConfiguration": map[string]any{"ContainerUri": "123456789012.dkr.ecr.us-east-1.amazonaws.com/agent:1"},
			},
			"NetworkConfiguration": map[string]any{"NetworkMode": "VPC", "NetworkModeConfig": map[string]any{
				"SecurityGroups": []any{group.SecurityGroupId()},
				"Subnets":        []any{(*vpc.PrivateSubnets())[0].SubnetId()},
			}},
		},
	})
	app.Synth(nil)
}
