package owners

const (
	modifyInstance = "rds modify-db-instance --db-instance-identifier {instance} --apply-immediately "
	modifyCluster  = "rds modify-db-cluster --db-cluster-identifier {cluster} --apply-immediately "
	deleteInstance = "rds delete-db-instance --db-instance-identifier {instance}"
)

var storage = []*Kind{{
	// A file cache has no file system's id, so it is explained and never called gone.
	Service: "fsx", Name: "FSx file system", Description: `^.*Amazon FSx network interface for (?:(fs-[0-9a-f]+)|(?P<cache>fc-[0-9a-f]+))`, Tags: list("AmazonFSx.FileSystemId"), IDTag: "AmazonFSx.FileSystemId",
	Lookup: AskFSx, Leaks: true, Resources: list("AWS::FSx::FileSystem"), Find: "fsx describe-file-systems",
	Prerequisites: fixes(do("delete its volumes and storage virtual machines", "").when("ontap")),
	Fixes: fixes(
		ifDataUnneeded("delete the cache", "fsx delete-file-cache --file-cache-id {cache}"),
		ifDataUnneeded("delete it", "fsx delete-file-system --file-system-id {id}"),
	),
}, {
	Service: "s3files", Name: "S3 Files mount target", Description: `^S3 Files mount target for (?P<file_system>fs-[0-9a-f]+) \((fsmt-[0-9a-f]+)\)`,
	Resources: list("AWS::S3Files::MountTarget"),
	Fixes: fixes(
		otherGroups("s3files update-mount-target --mount-target-id {id} --security-groups {groups}"),
		do("if nothing mounts it, delete it (the files stay)", "s3files delete-mount-target --mount-target-id {id}"),
	),
}, {
	Service: "efs", Name: "EFS mount target", Types: list("efs"), Description: `^(?:EFS mount target for fs-[0-9a-f]+ \(|Mount target )(fsmt-[0-9a-f]+)`,
	Lookup: AskMountTarget, Managed: true,
	Resources: list("AWS::EFS::MountTarget"), Details: list("of {file-system}"), Find: "efs describe-file-systems",
	Fixes: fixes(
		otherGroups("efs modify-mount-target-security-groups --mount-target-id {id} --security-groups {groups}"),
		do("if nothing mounts it, delete it (the files stay)", "efs delete-mount-target --mount-target-id {id}"),
	),
}, {
	Service: "rds", Name: "RDS proxy", Description: `^Network interface for DBProxy ([-A-Za-z0-9]+)$`,
	Lookup: AskRDSProxy, Managed: true,
	Resources: list("AWS::RDS::DBProxy", "AWS::RDS::DBProxyEndpoint"), Details: list("through its endpoint {proxy-endpoint}"), Find: "rds describe-db-proxies",
	Fixes: fixes(
		otherGroups("rds modify-db-proxy-endpoint --db-proxy-endpoint-name {proxy-endpoint} --vpc-security-group-ids {groups}"),
		ifUnneeded("delete that endpoint", "rds delete-db-proxy-endpoint --db-proxy-endpoint-name {proxy-endpoint}"),
		otherGroups("rds modify-db-proxy --db-proxy-name {id} --security-groups {groups}"),
		ifUnneeded("delete it", "rds delete-db-proxy --db-proxy-name {id}"),
	),
}, {
	Service: "rds", Name: "RDS database", Description: `^RDSNetworkInterface$`,
	Lookup: AskRDSDatabase, Managed: true, Leaks: true,
	Resources: list("AWS::RDS::DBInstance", "AWS::RDS::DBCluster",
		"AWS::Neptune::DBInstance", "AWS::Neptune::DBCluster", "AWS::DocDB::DBInstance", "AWS::DocDB::DBCluster"), Find: "rds describe-db-instances",
	Prerequisites: fixes(unprotect(modifyInstance+"--no-deletion-protection"), unprotect(modifyCluster+"--no-deletion-protection").when("cluster-protected")),
	// A cluster has its members' security groups. RDS refuses a final snapshot of a member or of a read replica.
	Fixes: fixes(
		otherGroups(modifyCluster+"--vpc-security-group-ids {groups}"),
		otherGroups(modifyInstance+"--vpc-security-group-ids {groups}"),
		ifUnneeded("delete this member of cluster {cluster}, which keeps the data,", deleteInstance),
		ifUnneeded("delete this read replica", deleteInstance+" --skip-final-snapshot").when("replica"),
		ifDataUnneeded("delete it", deleteInstance+" --final-db-snapshot-identifier {instance}-final"),
		ifDataUnneeded("delete it", "rds delete-db-cluster --db-cluster-identifier {cluster} --final-db-snapshot-identifier {cluster}-final"),
	),
}, {
	Service: "rds", Name: "RDS Custom database", Tags: list("AWSRDSCustom"), Spares: true, Resources: list("AWS::RDS::DBInstance"), Find: "rds describe-db-instances",
	Fixes: fixes(ifDataUnneeded("delete the database", "")),
}, {
	Service: "elasticache", Name: "ElastiCache cluster", Description: `^ElastiCache[ +]([-A-Za-z0-9]+)$`, Requester: `^amazon-elasticache$`,
	Lookup: AskElastiCache, Managed: true,
	Resources: list("AWS::ElastiCache::CacheCluster", "AWS::ElastiCache::ReplicationGroup"), Find: "elasticache describe-cache-clusters",
	Fixes: fixes(
		otherGroups("elasticache modify-replication-group --replication-group-id {replication-group} --security-group-ids {groups} --apply-immediately"),
		otherGroups("elasticache modify-cache-cluster --cache-cluster-id {id} --security-group-ids {groups} --apply-immediately"),
		ifDataUnneeded("delete its replication group", "elasticache delete-replication-group --replication-group-id {replication-group}"),
		ifDataUnneeded("delete it", "elasticache delete-cache-cluster --cache-cluster-id {id}"),
	),
}, {
	Service: "elasticache", Name: "ElastiCache serverless cache", Tags: list("AmazonElastiCacheManaged"), CreatesEndpoints: true,
	Resources: list("AWS::ElastiCache::ServerlessCache"), Fixes: fixes(ifDataUnneeded("delete the cache", "")), Find: "elasticache describe-serverless-caches",
}, {
	Service: "memorydb", Name: "MemoryDB cluster", Tags: list("AmazonMemoryDBManaged"), Resources: list("AWS::MemoryDB::Cluster"),
	Fixes: fixes(ifDataUnneeded("delete the cluster", "")), Find: "memorydb describe-clusters",
}, {
	Service: "redshift", Name: "Redshift cluster", Description: `^RedshiftNetworkInterface$`, Requester: `^amazon-redshift$`,
	Resources: list("AWS::Redshift::Cluster", "AWS::RedshiftServerless::Workgroup"), Fixes: fixes(ifDataUnneeded("delete the cluster", "")), Find: "redshift describe-clusters",
}, {
	Service: "opensearch", Name: "OpenSearch domain", Description: `^ES ([a-z][-a-z0-9]{2,27})$`, Requester: `^amazon-elasticsearch$`, Tags: list("OpenSearchManaged"),
	Lookup: AskOpenSearch, Managed: true, Spares: true, CreatesEndpoints: true,
	Resources: list("AWS::OpenSearchService::Domain", "AWS::Elasticsearch::Domain", "AWS::OpenSearchServerless::VpcEndpoint"), Find: "opensearch list-domain-names",
	Fixes: fixes(
		otherGroups("opensearch update-domain-config --domain-name {id} --vpc-options SubnetIds={subnets,},SecurityGroupIds={groups,}"),
		ifUnneeded("delete OpenSearch's own VPC endpoint; find it", "opensearch list-vpc-endpoints").when("endpoint"),
		ifDataUnneeded("delete it", "opensearch delete-domain --domain-name {id}"),
	),
}, {
	Service: "dax", Name: "DAX cluster", Description: `^DAX\b`, Resources: list("AWS::DAX::Cluster"), Find: "dax describe-clusters",
}, {
	Service: "dms", Name: "DMS replication instance", Description: `^DMSNetworkInterface$`,
	Lookup:  AskDMS,
	Managed: true, Leaks: true, Resources: list("AWS::DMS::ReplicationInstance", "AWS::DMS::ReplicationConfig"), Find: "dms describe-replication-instances",
	Fixes: fixes(
		otherGroups("dms modify-replication-instance --replication-instance-arn {id} --vpc-security-group-ids {groups} --apply-immediately"),
		ifUnneeded("delete its replication tasks, then delete it", "dms delete-replication-instance --replication-instance-arn {id}"),
		ifUnneeded("delete the replication instance or serverless replication", ""),
	),
}, {
	Service: "datasync", Name: "DataSync task", Description: `^datasync (?:.*?(task-[0-9a-f]+))?`, Spares: true, Resources: list("AWS::DataSync::Task"), Find: "datasync list-tasks",
}}
