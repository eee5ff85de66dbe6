package awssim

import (
	"cmp"
	"slices"
	"strings"
)

// StateSecret is a value that every resource has in Terraform's state and plan.
const StateSecret = "s3cr3t-in-the-state"

// terraformTypes gives the provider's names. What is not here is a type of which nothing in the network could be a part.
var terraformTypes = map[string]string{
	"AWS::EC2::VPC": "aws_vpc", "AWS::EC2::Subnet": "aws_subnet", "AWS::EC2::SecurityGroup": "aws_security_group",
	"AWS::EC2::SecurityGroupIngress": "aws_vpc_security_group_ingress_rule", "AWS::EC2::RouteTable": "aws_route_table",
	"AWS::EC2::SecurityGroupVpcAssociation": "aws_vpc_security_group_vpc_association", "AWS::EC2::NetworkInterface": "aws_network_interface",
	"AWS::EC2::InternetGateway": "aws_internet_gateway", "AWS::EC2::VPCGatewayAttachment": "aws_internet_gateway_attachment",
	"AWS::IAM::Role": "aws_iam_role", "AWS::S3::Bucket": "aws_s3_bucket", "AWS::SNS::Topic": "aws_sns_topic",
	"Custom::SecurityGroup": "awscc_ec2_security_group", "Custom::NetworkInterface": "awscc_ec2_network_interface", "Custom::Fleet": "helm_release",

	"AWS::Lambda::Function": "aws_lambda_function", "AWS::Lambda::EventSourceMapping": "aws_lambda_event_source_mapping",
	"AWS::EC2::Instance": "aws_instance", "AWS::AutoScaling::AutoScalingGroup": "aws_autoscaling_group",
	"AWS::EKS::Cluster": "aws_eks_cluster", "AWS::EKS::Nodegroup": "aws_eks_node_group", "AWS::ECS::Service": "aws_ecs_service",
	"AWS::EC2::NatGateway": "aws_nat_gateway", "AWS::EC2::VPCEndpoint": "aws_vpc_endpoint",
	"AWS::EC2::TransitGatewayAttachment": "aws_ec2_transit_gateway_vpc_attachment", "AWS::EC2::InstanceConnectEndpoint": "aws_ec2_instance_connect_endpoint",
	"AWS::EC2::TransitGatewayVpcAttachment":       "aws_ec2_transit_gateway_vpc_attachment",
	"AWS::EC2::ClientVpnTargetNetworkAssociation": "aws_ec2_client_vpn_network_association",
	"AWS::ElasticLoadBalancing::LoadBalancer":     "aws_elb", "AWS::ElasticLoadBalancingV2::LoadBalancer": "aws_lb",
	"AWS::FSx::FileSystem": "aws_fsx_lustre_file_system", "AWS::EFS::MountTarget": "aws_efs_mount_target",
	"AWS::RDS::DBInstance": "aws_db_instance", "AWS::RDS::DBCluster": "aws_rds_cluster", "AWS::RDS::DBProxy": "aws_db_proxy",
	"AWS::ElastiCache::CacheCluster": "aws_elasticache_cluster", "AWS::ElastiCache::ReplicationGroup": "aws_elasticache_replication_group",
	"AWS::OpenSearchService::Domain": "aws_opensearch_domain", "AWS::DMS::ReplicationInstance": "aws_dms_replication_instance",
	"AWS::SageMaker::Domain": "aws_sagemaker_domain", "AWS::SageMaker::NotebookInstance": "aws_sagemaker_notebook_instance",
	"AWS::MSK::Cluster": "aws_msk_cluster", "AWS::AmazonMQ::Broker": "aws_mq_broker", "AWS::Glue::Connection": "aws_glue_connection",
	"AWS::KinesisFirehose::DeliveryStream": "aws_kinesis_firehose_delivery_stream", "AWS::ApiGatewayV2::VpcLink": "aws_apigatewayv2_vpc_link",
	"AWS::Route53Resolver::ResolverEndpoint": "aws_route53_resolver_endpoint", "AWS::DirectoryService::MicrosoftAD": "aws_directory_service_directory",
	"AWS::BedrockAgentCore::Runtime": "aws_bedrockagentcore_agent_runtime", "AWS::ElasticBeanstalk::Environment": "aws_elastic_beanstalk_environment",
}

func (r *resource) terraformType() string { return cmp.Or(terraformTypes[r.kind], "example_thing") }

func (r *resource) address() string {
	address := r.terraformType() + "." + r.logical
	for _, module := range slices.Backward(strings.Fields(strings.ReplaceAll(r.stack.path, "/", " "))) {
		address = "module." + module + "." + address
	}
	return address
}

// managed returns the resources of a stack and its nested stacks that are still in the state.
func (s *Stack) managed() (all []*resource) {
	for _, r := range s.sorted() {
		if r.nested != nil {
			all = append(all, r.nested.managed()...)
		} else if r.status != deleteComplete {
			all = append(all, r)
		}
	}
	return all
}

// dependencies returns all that a resource depends on, directly or not, as the state does. A module's are also its resources'.
func (r *resource) dependencies() (all []*resource) {
	seen := map[*resource]bool{}
	var visit func(*resource)
	visit = func(user *resource) {
		for _, name := range user.needs {
			needed := user.stack.resources[name]
			if needed == nil || seen[needed] {
				continue
			}
			seen[needed] = true
			if visit(needed); needed.nested != nil {
				all = append(all, needed.nested.managed()...)
			} else {
				all = append(all, needed)
			}
		}
	}
	for ; r != nil; r = r.stack.parentResource() {
		visit(r)
	}
	return all
}

func (s *Stack) parentResource() *resource {
	if s.parent == nil {
		return nil
	}
	return cmp.Or(where(s.parent.all(), func(r *resource) bool { return r.nested == s })...)
}

// willBeDeleted is markedForDeletion before the deletion has begun.
func (r *resource) willBeDeleted() bool {
	return r == nil || !strings.HasPrefix(r.deletionPolicy, "Retain") && r.stack.parentResource().willBeDeleted()
}

// terraformID is the attribute id, which is not always CloudFormation's physical id.
func (r *resource) terraformID() string {
	switch r.terraformType() {
	case "aws_db_instance":
		return "db-" + strings.ToUpper(r.logical)
	case "aws_eks_node_group":
		return strings.Replace(r.physical, "/", ":", 1)
	case "aws_internet_gateway_attachment":
		return r.text("InternetGatewayId") + ":" + r.text("VpcId")
	case "aws_opensearch_domain", "aws_kinesis_firehose_delivery_stream":
		return r.owner.ARN
	case "aws_sagemaker_notebook_instance", "aws_dms_replication_instance":
		return r.owner.Name
	}
	return r.physical
}

func (r *resource) terraformValues() map[string]any {
	subnets, groups := r.placement()
	values := map[string]any{
		"id": r.terraformID(), "region": Region, "password": StateSecret, "vpc_id": r.text("VpcId"),
		"internet_gateway_id": r.text("InternetGatewayId"), "security_group_id": r.text("GroupId"),
	}
	switch r.terraformType() {
	case "aws_db_instance":
		values["identifier"] = r.physical
	case "aws_dms_replication_instance":
		values["replication_instance_arn"] = r.physical
	}
	if n := r.stack.w.nodes[r.physical]; n != nil {
		values["owner_id"], values["arn"] = n.account, arn("ec2", string(n.kind)+"/"+n.id)
		values["ingress"] = each(r.rules, func(rule *node) any { return map[string]any{"security_groups": []string{rule.rule.Peer}} })
	} else {
		values["vpc_config"] = []any{map[string]any{"subnet_ids": subnets, "security_group_ids": groups}}
	}
	return values
}

func (t *Terraform) priorState() map[string]any {
	resources := each(t.Stack.managed(), func(r *resource) any {
		return map[string]any{
			"address": r.address(), "mode": "managed", "type": r.terraformType(), "name": r.logical,
			"values": r.terraformValues(), "depends_on": each(r.dependencies(), (*resource).address),
		}
	})
	return map[string]any{"format_version": "1.0", "values": map[string]any{"root_module": map[string]any{"resources": resources}}}
}

// State returns what "terraform state pull" prints now.
func (t *Terraform) State() []byte {
	defer t.Stack.w.lock()()
	resources := each(t.Stack.managed(), func(r *resource) any {
		module := strings.TrimSuffix(strings.TrimSuffix(r.address(), r.terraformType()+"."+r.logical), ".")
		instance := map[string]any{"attributes": r.terraformValues(), "dependencies": each(r.dependencies(), (*resource).address)}
		return map[string]any{"module": module, "mode": "managed", "type": r.terraformType(), "name": r.logical, "instances": []any{instance}}
	})
	return toJSON(map[string]any{"version": 4, "lineage": "awssim", "resources": resources})
}

// Plan returns what "terraform show -json" prints for the saved plan of the destroy.
func (t *Terraform) Plan() []byte {
	defer t.Stack.w.lock()()
	changes := each(where(t.Stack.managed(), func(r *resource) bool { return t.actions(r) != nil }), func(r *resource) any {
		change := map[string]any{"actions": t.actions(r), "before": r.terraformValues()}
		return map[string]any{"address": r.address(), "mode": "managed", "type": r.terraformType(), "change": change}
	})
	return toJSON(map[string]any{"format_version": "1.2", "planned_values": struct{}{}, "resource_changes": changes, "prior_state": t.priorState()})
}

func (t *Terraform) actions(r *resource) []string {
	switch {
	case slices.Contains(t.Replaces, r.logical):
		return []string{"delete", "create"}
	case r.willBeDeleted():
		return []string{"delete"}
	case t.Targeted:
		return nil
	}
	return []string{"forget"}
}
