package owners

import "time"

var instanceTypes = list("AWS::EC2::Instance", "AWS::EC2::EC2Fleet", "AWS::EC2::SpotFleet", "AWS::AutoScaling::AutoScalingGroup", "AWS::EKS::Nodegroup", "AWS::EMR::Cluster")

// instance describes an owner that is an EC2 instance.
func instance(k Kind) *Kind {
	k.Lookup, k.Resources = AskInstance, instanceTypes
	k.Details = list(`named "{name-tag}"`, "a node of cluster {cluster}", "managed by {operator}")
	k.Fixes = fixes(
		ifUnneeded("remove the node pool or capacity provider for which {operator} runs it; EC2 lets nobody else terminate it", ""),
		otherGroups("ec2 modify-network-interface-attribute --network-interface-id {eni} --groups {groups}"),
		otherSubnets("ec2 detach-network-interface --attachment-id {attachment}").when("subnets"),
		ifUnneeded("take the subnet out of Auto Scaling group {auto-scaling-group} or delete that group, which would replace a terminated instance", ""),
		ifDataUnneeded("terminate it", "ec2 terminate-instances --instance-ids {id}"),
	)
	return &k
}

// Kinds that other packages name.
var (
	// Instance owns whatever is attached to it, so it needs no fingerprint.
	Instance = instance(Kind{Service: "ec2", Name: "EC2 instance"})

	Function = &Kind{
		Service: "lambda", Name: "Lambda function", Types: list("lambda"), Description: `^AWS Lambda VPC ENI[-:]`,
		Lookup: AskFunction,
		Leaks:  true, Resources: list("AWS::Lambda::Function"), Details: list("version {version}", "versions {versions}"),
		// A published version keeps the VPC configuration that it was published with. Lambda refuses to delete one that an alias references.
		Fixes: fixes(
			ifUnneeded("move any alias off that version, then delete it", "lambda delete-function --function-name {id} --qualifier {version}"),
			do("if they are no longer needed, move any aliases off those versions, then delete them, the first", "lambda delete-function --function-name {id} --qualifier {first-version}"),
			otherGroups(moveFunction+"SubnetIds={subnets,},SecurityGroupIds={groups,}").when("unpublished"),
			otherSubnets(moveFunction+"SubnetIds={subnets,},SecurityGroupIds={groups,}").when("unpublished"),
			do("if it no longer needs the VPC, take it out", moveFunction+"'SubnetIds=[],SecurityGroupIds=[]'").when("unpublished"),
			ifUnneeded("delete it, with its published versions,", "lambda delete-function --function-name {id}"),
			do("move the functions that use the ENI, and delete their published versions that do", ""),
		),
		Find: "lambda list-functions --function-version ALL",
	}

	EventSourceMapping = &Kind{
		Service: "lambda", Name: "Lambda event source mapping", Description: `^AWS Lambda VPC ENI-SMK-\d{12}-(?P<uuid>[-0-9a-f]{36})$`,
		Lookup: AskEventSourceMapping,
		Leaks:  true, Resources: list("AWS::Lambda::EventSourceMapping"), Details: list("of function {function}"), Find: "lambda list-event-source-mappings",
		Fixes: fixes(ifUnneeded("delete it", "lambda delete-event-source-mapping --uuid {id}")),
	}
	StudioDomain = &Kind{
		Service: "sagemaker", Name: "SageMaker domain", Description: `^\[DO NOT DELETE\] ENI managed by SageMaker for Studio Domain(?:\((d-[a-z0-9]+)\))?`,
		Lookup: AskSageMakerDomain, Resources: list("AWS::SageMaker::Domain"), Find: "sagemaker list-domains",
		Fixes: fixes(ifDataUnneeded("delete its apps, spaces and user profiles, then the domain", "sagemaker delete-domain --domain-id {id}")),
	}

	operated = &Kind{
		Service: "managed", Name: "managed instance", Operator: `.`, Resources: list("AWS::ECS::CapacityProvider", "AWS::Lambda::CapacityProvider", "AWS::WorkspacesInstances::WorkspaceInstance"),
		Fixes: fixes(ifUnneeded("delete the ECS or Lambda capacity provider, or the WorkSpaces Core instance, that uses the subnet", "")),
	}
)

const moveFunction = "lambda update-function-configuration --function-name {id} --vpc-config "

var compute = []*Kind{{
	Service: "lambda", Name: "Lambda network connector", Tags: list("aws:lambda:networkConnectorId", "aws:lambda:networkConnectorName"),
	IDTag: "aws:lambda:networkConnectorId", Resources: list("AWS::Lambda::NetworkConnector"),
}, {
	Service: "bedrock-agentcore", Name: "Bedrock AgentCore runtime", Types: list("agentic_ai"), Tags: list("AmazonBedrockAgentCoreManaged"),
	Release: 8 * time.Hour, Resources: list("AWS::BedrockAgentCore::Runtime", "AWS::BedrockAgentCore::BrowserCustom", "AWS::BedrockAgentCore::CodeInterpreterCustom"), Find: "bedrock-agentcore-control list-agent-runtimes",
	Fixes: fixes(ifUnneeded("delete any runtime, browser or code interpreter that still uses the subnet", "")),
},
	EventSourceMapping,
	Function, {
		Service: "ecs", Name: "ECS task", Description: `^arn:[-a-z]+:ecs:[-a-z0-9]+:\d+:attachment/(?P<task_attachment>[-0-9a-f]+)`,
		Lookup:  AskECSTask,
		Managed: true, Resources: list("AWS::ECS::Service", "AWS::ECS::TaskSet"), Details: list("of service {service}", "in cluster {cluster}"), Find: "ecs list-clusters",
		Fixes: fixes(
			ifUnneeded("stop the service's tasks", "ecs update-service --cluster {cluster} --service {service} --desired-count 0"),
			ifUnneeded("stop it", "ecs stop-task --cluster {cluster} --task {name}"),
			ifUnneeded("stop the task or its service", ""),
		),
	}, {
		Service: "apprunner", Name: "App Runner VPC connector", Tags: list("AWSAppRunnerManaged"), Resources: list("AWS::AppRunner::VpcConnector"),
		Fixes: fixes(ifUnneeded("take the connector off its services, then delete it", "")), Find: "apprunner list-vpc-connectors",
	}, {
		Service: "codebuild", Name: "CodeBuild build", Requester: `:AWSCodeBuild-`, Leaks: true, Resources: list("AWS::CodeBuild::Project", "AWS::CodeBuild::Fleet"),
		Fixes: fixes(do("let the build finish, or stop it", "")), Find: "codebuild list-builds",
	}, {
		Service: "glue", Name: "Glue job", Link: "with role", Description: `^Attached to Glue using role: ?(arn:\S+)?`, Tags: list("aws-glue-service-resource"),
		Leaks: true, Resources: list("AWS::Glue::Connection", "AWS::Glue::Job", "AWS::Glue::Crawler", "AWS::Glue::DevEndpoint"), Find: "glue get-connections --hide-password",
		Fixes: fixes(do("let the job runs, crawlers and sessions that use the connection finish, or stop them", "")),
	}, {
		Service: "emr", Name: "EMR cluster", Description: `^AWS ElasticMapReduce(?:.*? for cluster (j-[0-9A-Z]+))?`, Tags: list("for-use-with-amazon-emr-managed-policies"),
		Resources: list("AWS::EMR::Cluster"), Find: "emr list-clusters --active",
		Fixes: fixes(ifDataUnneeded("terminate it", "emr terminate-clusters --cluster-ids {id}"), ifDataUnneeded("terminate the cluster", "")),
	},
	StudioDomain, {
		Service: "sagemaker", Name: "SageMaker notebook instance",
		Description: `^\[Do not delete\] Network Interface created to access resources in your VPC for SageMaker Notebook Instance (?:.*notebook-instance/([-A-Za-z0-9]+))?`,
		Lookup:      AskNotebook,
		Managed:     true, Resources: list("AWS::SageMaker::NotebookInstance"), Find: "sagemaker list-notebook-instances",
		Prerequisites: fixes(do("stop it", "sagemaker stop-notebook-instance --notebook-instance-name {id}").when("running")),
		Fixes:         fixes(ifDataUnneeded("delete it", "sagemaker delete-notebook-instance --notebook-instance-name {id}")),
	}, {
		Service: "sagemaker", Name: "SageMaker endpoint or job", Tags: list("AmazonSageMakerManaged"), Leaks: true,
		Resources: list("AWS::SageMaker::Endpoint", "AWS::SageMaker::Model"), Find: "sagemaker list-endpoints",
		Fixes: fixes(ifUnneeded("delete the endpoint or stop the job", "")),
	}, {
		Service: "comprehend", Name: "Comprehend job", Requester: `:Comprehend$`, Leaks: true, Resources: list("AWS::Comprehend::DocumentClassifier", "AWS::Comprehend::Flywheel"),
		Fixes: fixes(do("let the job or training finish, or stop it", "")),
	}, {
		Service: "workspaces", Name: "WorkSpace", Description: `^Created By Amazon Workspaces for AWS Account ID \d*`, Resources: list("AWS::WorkSpaces::Workspace"),
		Fixes: fixes(ifDataUnneeded("terminate the WorkSpace", "")), Find: "workspaces describe-workspaces",
	},
}
