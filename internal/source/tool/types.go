package tool

import (
	"cmp"
	"regexp"

	"github.com/enisweep/enisweep/internal/resourcetype"
)

// resourceType is one of the AWS provider's types that a rule or an owner's row knows by its name in AWS's registry.
type resourceType struct {
	registry  string // without AWS:: before it
	terraform string // without aws_ before it
	pulumi    string // the module and the class of its token
	idIn      string // the attribute that has the id by which enisweep knows it, if that is not id
}

// resourceTypes holds the parts of a network, and the owners of ENIs. Any other type counts as one that may fail to be deleted.
var resourceTypes = []resourceType{
	{"EC2::VPC", "vpc", "ec2/Vpc", ""},
	{"EC2::VPC", "default_vpc", "ec2/DefaultVpc", ""},
	{"EC2::Subnet", "subnet", "ec2/Subnet", ""},
	{"EC2::Subnet", "default_subnet", "ec2/DefaultSubnet", ""},
	{"EC2::SecurityGroup", "security_group", "ec2/SecurityGroup", ""},
	{"EC2::SecurityGroup", "default_security_group", "ec2/DefaultSecurityGroup", ""},
	{"EC2::SecurityGroupIngress", "security_group_rule", "ec2/SecurityGroupRule", "security_group_rule_id"},
	{"EC2::SecurityGroupIngress", "vpc_security_group_ingress_rule", "vpc/SecurityGroupIngressRule", ""},
	{"EC2::SecurityGroupEgress", "vpc_security_group_egress_rule", "vpc/SecurityGroupEgressRule", ""},
	{"EC2::SecurityGroupVpcAssociation", "vpc_security_group_vpc_association", "vpc/SecurityGroupVpcAssociation", ""},
	{"EC2::VPCGatewayAttachment", "internet_gateway", "ec2/InternetGateway", ""},
	{"EC2::VPCGatewayAttachment", "internet_gateway_attachment", "ec2/InternetGatewayAttachment", ""},
	{"EC2::VPCGatewayAttachment", "vpn_gateway", "ec2/VpnGateway", ""},
	{"EC2::VPCGatewayAttachment", "vpn_gateway_attachment", "ec2/VpnGatewayAttachment", ""},
	{"EC2::VPNGatewayRoutePropagation", "vpn_gateway_route_propagation", "ec2/VpnGatewayRoutePropagation", ""},
	{"EC2::EgressOnlyInternetGateway", "egress_only_internet_gateway", "ec2/EgressOnlyInternetGateway", ""},
	{"EC2::CarrierGateway", "ec2_carrier_gateway", "ec2/CarrierGateway", ""},
	{"EC2::RouteTable", "route_table", "ec2/RouteTable", ""},
	{"EC2::RouteTable", "default_route_table", "ec2/DefaultRouteTable", ""},
	{"EC2::Route", "route", "ec2/Route", ""},
	{"EC2::SubnetRouteTableAssociation", "route_table_association", "ec2/RouteTableAssociation", ""},
	{"EC2::SubnetRouteTableAssociation", "main_route_table_association", "ec2/MainRouteTableAssociation", ""},
	{"EC2::NetworkAcl", "network_acl", "ec2/NetworkAcl", ""},
	{"EC2::NetworkAcl", "default_network_acl", "ec2/DefaultNetworkAcl", ""},
	{"EC2::NetworkAclEntry", "network_acl_rule", "ec2/NetworkAclRule", ""},
	{"EC2::SubnetNetworkAclAssociation", "network_acl_association", "ec2/NetworkAclAssociation", ""},
	{"EC2::VPCCidrBlock", "vpc_ipv4_cidr_block_association", "ec2/VpcIpv4CidrBlockAssociation", ""},
	{"EC2::VPCCidrBlock", "vpc_ipv6_cidr_block_association", "ec2/VpcIpv6CidrBlockAssociation", ""},
	{"EC2::DHCPOptions", "vpc_dhcp_options", "ec2/VpcDhcpOptions", ""},
	{"EC2::VPCDHCPOptionsAssociation", "vpc_dhcp_options_association", "ec2/VpcDhcpOptionsAssociation", ""},
	{"EC2::FlowLog", "flow_log", "ec2/FlowLog", ""},
	{"EC2::EIP", "eip", "ec2/Eip", ""},
	{"EC2::EIPAssociation", "eip_association", "ec2/EipAssociation", ""},
	{"EC2::VPCPeeringConnection", "vpc_peering_connection", "ec2/VpcPeeringConnection", ""},
	{"EC2::NetworkInterface", "network_interface", "ec2/NetworkInterface", ""},
	{"EC2::NetworkInterfaceAttachment", "network_interface_attachment", "ec2/NetworkInterfaceAttachment", ""},
	{"EC2::NetworkInterfaceAttachment", "network_interface_sg_attachment", "ec2/NetworkInterfaceSecurityGroupAttachment", ""},

	{"EC2::NatGateway", "nat_gateway", "ec2/NatGateway", ""},
	{"EC2::VPCEndpoint", "vpc_endpoint", "ec2/VpcEndpoint", ""},
	{"EC2::TransitGatewayVpcAttachment", "ec2_transit_gateway_vpc_attachment", "ec2transitgateway/VpcAttachment", ""},
	{"EC2::InstanceConnectEndpoint", "ec2_instance_connect_endpoint", "ec2transitgateway/InstanceConnectEndpoint", ""},
	{"EC2::ClientVpnEndpoint", "ec2_client_vpn_endpoint", "ec2clientvpn/Endpoint", ""},
	{"EC2::ClientVpnTargetNetworkAssociation", "ec2_client_vpn_network_association", "ec2clientvpn/NetworkAssociation", ""},
	{"ElasticLoadBalancing::LoadBalancer", "elb", "elb/LoadBalancer", ""},
	{"ElasticLoadBalancingV2::LoadBalancer", "lb", "lb/LoadBalancer", ""},
	{"ElasticLoadBalancingV2::LoadBalancer", "alb", "alb/LoadBalancer", ""},
	{"ElasticLoadBalancingV2::TargetGroup", "lb_target_group", "lb/TargetGroup", ""},
	{"ElasticLoadBalancingV2::TargetGroup", "alb_target_group", "alb/TargetGroup", ""},
	{"NetworkFirewall::Firewall", "networkfirewall_firewall", "networkfirewall/Firewall", ""},
	{"Route53Resolver::ResolverEndpoint", "route53_resolver_endpoint", "route53/ResolverEndpoint", ""},
	{"ApiGatewayV2::VpcLink", "apigatewayv2_vpc_link", "apigatewayv2/VpcLink", ""},
	{"CloudFront::VpcOrigin", "cloudfront_vpc_origin", "cloudfront/VpcOrigin", ""},
	{"GlobalAccelerator::EndpointGroup", "globalaccelerator_endpoint_group", "globalaccelerator/EndpointGroup", ""},
	{"VpcLattice::ResourceGateway", "vpclattice_resource_gateway", "vpclattice/ResourceGateway", ""},

	{"EC2::Instance", "instance", "ec2/Instance", ""},
	{"EC2::Instance", "spot_instance_request", "ec2/SpotInstanceRequest", "spot_instance_id"},
	{"EC2::EC2Fleet", "ec2_fleet", "ec2/Fleet", ""},
	{"EC2::SpotFleet", "spot_fleet_request", "ec2/SpotFleetRequest", ""},
	{"AutoScaling::AutoScalingGroup", "autoscaling_group", "autoscaling/Group", ""},
	{"EKS::Cluster", "eks_cluster", "eks/Cluster", ""},
	{"EKS::Nodegroup", "eks_node_group", "eks/NodeGroup", ""},
	{"ECS::Service", "ecs_service", "ecs/Service", ""},
	{"ECS::TaskSet", "ecs_task_set", "ecs/TaskSet", ""},
	{"ECS::CapacityProvider", "ecs_capacity_provider", "ecs/CapacityProvider", ""},
	{"Lambda::Function", "lambda_function", "lambda/Function", ""},
	{"Lambda::EventSourceMapping", "lambda_event_source_mapping", "lambda/EventSourceMapping", ""},
	{"Lambda::CapacityProvider", "lambda_capacity_provider", "lambda/CapacityProvider", "name"},
	{"AppRunner::VpcConnector", "apprunner_vpc_connector", "apprunner/VpcConnector", ""},
	{"BedrockAgentCore::Runtime", "bedrockagentcore_agent_runtime", "bedrock/AgentcoreAgentRuntime", "agent_runtime_id"},
	{"BedrockAgentCore::BrowserCustom", "bedrockagentcore_browser", "bedrock/AgentcoreBrowser", "browser_id"},
	{"BedrockAgentCore::CodeInterpreterCustom", "bedrockagentcore_code_interpreter", "bedrock/AgentcoreCodeInterpreter", "code_interpreter_id"},
	{"CodeBuild::Project", "codebuild_project", "codebuild/Project", ""},
	{"CodeBuild::Fleet", "codebuild_fleet", "codebuild/Fleet", ""},
	{"Glue::Connection", "glue_connection", "glue/Connection", ""},
	{"Glue::Job", "glue_job", "glue/Job", ""},
	{"Glue::Crawler", "glue_crawler", "glue/Crawler", ""},
	{"Glue::DevEndpoint", "glue_dev_endpoint", "glue/DevEndpoint", ""},
	{"EMR::Cluster", "emr_cluster", "emr/Cluster", ""},
	{"SageMaker::Domain", "sagemaker_domain", "sagemaker/Domain", ""},
	{"SageMaker::NotebookInstance", "sagemaker_notebook_instance", "sagemaker/NotebookInstance", ""},
	{"SageMaker::Endpoint", "sagemaker_endpoint", "sagemaker/Endpoint", ""},
	{"SageMaker::Model", "sagemaker_model", "sagemaker/Model", ""},
	{"Comprehend::DocumentClassifier", "comprehend_document_classifier", "comprehend/DocumentClassifier", ""},
	{"WorkSpaces::Workspace", "workspaces_workspace", "workspaces/Workspace", ""},

	{"FSx::FileSystem", "fsx_lustre_file_system", "fsx/LustreFileSystem", ""},
	{"FSx::FileSystem", "fsx_windows_file_system", "fsx/WindowsFileSystem", ""},
	{"FSx::FileSystem", "fsx_ontap_file_system", "fsx/OntapFileSystem", ""},
	{"FSx::FileSystem", "fsx_openzfs_file_system", "fsx/OpenZfsFileSystem", ""},
	{"EFS::MountTarget", "efs_mount_target", "efs/MountTarget", ""},
	{"S3Files::MountTarget", "s3files_mount_target", "s3/FilesMountTarget", ""},
	{"RDS::DBInstance", "db_instance", "rds/Instance", "identifier"},
	{"RDS::DBInstance", "rds_cluster_instance", "rds/ClusterInstance", ""},
	{"RDS::DBCluster", "rds_cluster", "rds/Cluster", ""},
	{"RDS::DBProxy", "db_proxy", "rds/Proxy", ""},
	{"RDS::DBProxyEndpoint", "db_proxy_endpoint", "rds/ProxyEndpoint", "db_proxy_endpoint_name"},
	{"Neptune::DBInstance", "neptune_cluster_instance", "neptune/ClusterInstance", ""},
	{"Neptune::DBCluster", "neptune_cluster", "neptune/Cluster", ""},
	{"DocDB::DBInstance", "docdb_cluster_instance", "docdb/ClusterInstance", ""},
	{"DocDB::DBCluster", "docdb_cluster", "docdb/Cluster", ""},
	{"ElastiCache::CacheCluster", "elasticache_cluster", "elasticache/Cluster", ""},
	{"ElastiCache::ReplicationGroup", "elasticache_replication_group", "elasticache/ReplicationGroup", ""},
	{"ElastiCache::ServerlessCache", "elasticache_serverless_cache", "elasticache/ServerlessCache", ""},
	{"MemoryDB::Cluster", "memorydb_cluster", "memorydb/Cluster", ""},
	{"Redshift::Cluster", "redshift_cluster", "redshift/Cluster", ""},
	{"RedshiftServerless::Workgroup", "redshiftserverless_workgroup", "redshiftserverless/Workgroup", ""},
	{"OpenSearchService::Domain", "opensearch_domain", "opensearch/Domain", ""},
	{"Elasticsearch::Domain", "elasticsearch_domain", "elasticsearch/Domain", ""},
	{"OpenSearchServerless::VpcEndpoint", "opensearchserverless_vpc_endpoint", "opensearch/ServerlessVpcEndpoint", ""},
	{"DAX::Cluster", "dax_cluster", "dax/Cluster", ""},
	{"DMS::ReplicationInstance", "dms_replication_instance", "dms/ReplicationInstance", "replication_instance_arn"},
	{"DMS::ReplicationConfig", "dms_replication_config", "dms/ReplicationConfig", ""},
	{"DataSync::Task", "datasync_task", "datasync/Task", ""},

	{"MSK::Cluster", "msk_cluster", "msk/Cluster", ""},
	{"MSK::ServerlessCluster", "msk_serverless_cluster", "msk/ServerlessCluster", ""},
	{"MSK::VpcConnection", "msk_vpc_connection", "msk/VpcConnection", ""},
	{"KafkaConnect::Connector", "mskconnect_connector", "mskconnect/Connector", ""},
	{"AmazonMQ::Broker", "mq_broker", "mq/Broker", ""},
	{"KinesisFirehose::DeliveryStream", "kinesis_firehose_delivery_stream", "kinesis/FirehoseDeliveryStream", ""},
	{"IoT::TopicRuleDestination", "iot_topic_rule_destination", "iot/TopicRuleDestination", ""},
	{"DirectoryService::MicrosoftAD", "directory_service_directory", "directoryservice/Directory", ""},
	{"QuickSight::VPCConnection", "quicksight_vpc_connection", "quicksight/VpcConnection", "vpc_connection_id"},
}

var byTerraformType, byPulumiType = func() (terraform, pulumi map[string]resourceType) {
	terraform, pulumi = map[string]resourceType{}, map[string]resourceType{}
	for _, t := range resourceTypes {
		terraform["aws_"+t.terraform], pulumi[t.pulumi] = t, t
	}
	return terraform, pulumi
}()

var pulumiToken = regexp.MustCompile(`^aws:(\w+)/\w+:(\w+)$`)

// TypeOfPulumi returns Terraform's name for a type such as aws:ec2/vpc:Vpc, since Pulumi's AWS provider wraps Terraform's.
// For a type that enisweep does not know it returns the token.
func TypeOfPulumi(token string) string {
	if m := pulumiToken.FindStringSubmatch(token); m != nil {
		if t, known := byPulumiType[m[1]+"/"+m[2]]; known {
			return "aws_" + t.terraform
		}
	}
	return token
}

// KnownTypes returns Terraform's name for each type that enisweep knows, with the attribute that gives its id.
func KnownTypes() map[string]string {
	known := map[string]string{}
	for name, t := range byTerraformType {
		known[name] = cmp.Or(t.idIn, "id")
	}
	return known
}

// MayBeTarget reports whether a resource of Terraform's type can be a target.
func MayBeTarget(terraformType string) bool {
	registry := "AWS::" + byTerraformType[terraformType].registry
	return resourcetype.Targets.Has(registry) || registry == resourcetype.GatewayAttachment
}
