package awssim

import (
	"cmp"
	"net/http"

	"github.com/enisweep/enisweep/internal/awssim/iam"
	"github.com/enisweep/enisweep/internal/awssim/template"
	"github.com/enisweep/enisweep/internal/awssim/wire"
)

var ownerAPIs = map[string]operation{
	"sts:GetCallerIdentity": {run: func(*World, *call) (wire.Object, *wire.Error) {
		return wire.Object{"Account": Account, "Arn": callerARN, "UserId": roleID + ":session"}, nil
	}},
	"fsx:DescribeFileSystems":  {run: describeFSx},
	"eks:DescribeCluster":      {run: describeCluster, resources: byARN("eks", func(c *call) string { return "cluster/" + c.label })},
	"es:DescribeDomain":        {run: describeSearchDomain, resources: byARN("es", func(c *call) string { return "domain/" + c.label })},
	"sagemaker:DescribeDomain": {run: describeStudio, resources: byARN("sagemaker", func(c *call) string { return "domain/" + member("DomainId")(c) })},

	"rds:DescribeDBInstances":           databases(RDS, "DBInstance", "DBInstanceIdentifier", "DBInstanceNotFound", "db:", renderDatabase),
	"rds:DescribeDBClusters":            databases(RDSCluster, "DBCluster", "DBClusterIdentifier", "DBClusterNotFoundFault", "cluster:", renderDatabaseCluster),
	"elasticache:DescribeCacheClusters": databases(ElastiCache, "CacheCluster", "CacheClusterId", "CacheClusterNotFound", "cluster:", renderCache),

	"elasticfilesystem:DescribeMountTargets": {run: describeMountTargets, resources: fileSystemResource},
	"elasticfilesystem:DescribeFileSystems":  {run: describeEFS, resources: fileSystemResource},
	"elasticfilesystem:DeleteMountTarget": {
		run: deleteMountTarget, resources: fileSystemResource, judge: judgeOwner(judgeMountTarget, MountTarget),
		ids: func(_ *World, c *call) []string { return []string{c.label} },
	},
}

func notFound(code, what, id string) *wire.Error {
	return wire.Errorf(code, "%s '%s' does not exist.", what, id).WithStatus(http.StatusNotFound)
}

func describeFSx(w *World, c *call) (wire.Object, *wire.Error) {
	found := w.listing(FSx)
	if len(template.Strings(c.members["FileSystemIds"])) > 0 {
		found = nil
	}
	for _, id := range template.Strings(c.members["FileSystemIds"]) {
		o := w.described(id, FSx)
		if o == nil {
			return nil, notFound("FileSystemNotFound", "File system", id).WithStatus(http.StatusBadRequest)
		}
		found = append(found, o)
	}
	return wire.Object{"FileSystems": each(found, func(o *Owner) wire.Object {
		return wire.Object{
			"FileSystemId": o.ID, "ResourceARN": o.ARN, "OwnerId": Account, "FileSystemType": cmp.Or(o.spec.Service, "LUSTRE"), "Lifecycle": o.status(),
			"VpcId": o.spec.VPC, "SubnetIds": o.spec.Subnets, "NetworkInterfaceIds": o.liveENIs(), "Tags": tagList(o.spec.Tags, "Key", "Value"),
		}
	})}, nil
}

func describeCluster(w *World, c *call) (wire.Object, *wire.Error) {
	o := w.described(c.label, EKS)
	if o == nil {
		return nil, notFound("ResourceNotFoundException", "Cluster", c.label)
	}
	return wire.Object{"cluster": wire.Object{
		"name": o.Name, "arn": o.ARN, "status": o.status(), "tags": o.spec.Tags,
		"resourcesVpcConfig": wire.Object{"vpcId": o.spec.VPC, "subnetIds": o.spec.Subnets, "securityGroupIds": o.spec.Groups, "clusterSecurityGroupId": first(o.Groups)},
	}}, nil
}

func describeSearchDomain(w *World, c *call) (wire.Object, *wire.Error) {
	o := w.described(c.label, OpenSearch)
	if o == nil {
		return nil, notFound("ResourceNotFoundException", "Domain", c.label).WithStatus(http.StatusConflict)
	}
	deleting := o.reported() == Deleting
	return wire.Object{"DomainStatus": wire.Object{
		"DomainId": Account + "/" + o.Name, "DomainName": o.Name, "ARN": o.ARN, "Created": true, "Deleted": deleting, "Processing": deleting || o.spec.Phase != Running,
		"DomainProcessingStatus": choose(deleting, "Deleting", cmp.Or(map[Phase]string{Starting: "Creating", Updating: "Modifying"}[o.spec.Phase], "Active")), "ClusterConfig": wire.Object{},
		"VPCOptions": wire.Object{"VPCId": o.spec.VPC, "SubnetIds": o.spec.Subnets, "SecurityGroupIds": o.eniGroups()},
	}}, nil
}

func describeStudio(w *World, c *call) (wire.Object, *wire.Error) {
	o := w.described(member("DomainId")(c), SageMakerDomain)
	if o == nil {
		return nil, notFound("ResourceNotFound", "Domain", member("DomainId")(c)).WithStatus(http.StatusBadRequest)
	}
	return wire.Object{
		"DomainId": o.ID, "DomainArn": o.ARN, "DomainName": o.Name, "Status": o.status(),
		"HomeEfsFileSystemId": o.spec.parent, "VpcId": o.spec.VPC, "SubnetIds": o.spec.Subnets,
	}, nil
}

// databases serves the listings of RDS and ElastiCache, which have one form.
func databases(of Kind, item, idParam, missing, path string, render func(*Owner) wire.Object) operation {
	return operation{
		resources: byARN(kinds[of].service, func(c *call) string { return path + cmp.Or(c.form.Get(idParam), "*") }),
		run: func(w *World, c *call) (wire.Object, *wire.Error) {
			id := c.form.Get(idParam)
			if id != "" && w.described(id, of) == nil {
				return nil, notFound(missing, item, id)
			}
			items, next, err := page(w, w.ownerList, c.form.Get("Marker"), c.limit("MaxRecords", 100), func(o *Owner) wire.Object {
				if o.Kind != of || !o.listed() || id != "" && id != o.ID && id != o.ARN {
					return nil
				}
				return render(o)
			})
			return wire.Object{item + "s": wire.Named{Item: item, Items: items}, "Marker": next}, err
		},
	}
}

func (o *Owner) memberships(idName string) []wire.Object {
	return each(o.eniGroups(), func(id string) wire.Object { return wire.Object{idName: id, "Status": "active"} })
}

func (o *Owner) databaseFields() wire.Object {
	return wire.Object{
		"Engine":            "postgres",
		"VpcSecurityGroups": wire.Named{Item: "VpcSecurityGroupMembership", Items: o.memberships("VpcSecurityGroupId")},
		"TagList":           wire.Named{Item: "Tag", Items: tagList(o.spec.Tags, "Key", "Value")},
	}
}

func renderDatabase(o *Owner) wire.Object {
	db := o.databaseFields()
	subnets := each(o.spec.Subnets, func(id string) wire.Object { return wire.Object{"SubnetIdentifier": id, "SubnetStatus": "Active"} })
	db["DBInstanceIdentifier"], db["DBInstanceArn"], db["DBInstanceStatus"], db["DBClusterIdentifier"] = o.ID, o.ARN, o.status(), cmp.Or(o.spec.parent, o.spec.Cluster)
	db["DeletionProtection"], db["ReadReplicaSourceDBInstanceIdentifier"] = o.spec.Protected, o.spec.ReplicaOf
	db["DBSubnetGroup"] = wire.Object{"DBSubnetGroupName": o.ID + "-subnets", "VpcId": o.spec.VPC, "Subnets": wire.Named{Item: "Subnet", Items: subnets}}
	return db
}

func renderDatabaseCluster(o *Owner) wire.Object {
	db := o.databaseFields()
	db["DBClusterIdentifier"], db["DBClusterArn"], db["Status"], db["DBSubnetGroup"] = o.ID, o.ARN, o.status(), o.ID+"-subnets"
	return db
}

func renderCache(o *Owner) wire.Object {
	return wire.Object{
		"CacheClusterId": o.ID, "ARN": o.ARN, "CacheClusterStatus": o.status(), "Engine": "redis",
		"ReplicationGroupId": o.spec.parent, "SecurityGroups": o.memberships("SecurityGroupId"),
	}
}

func fileSystemResource(w *World, c *call) []iam.Resource {
	id := c.form.Get("FileSystemId")
	if o := w.described(cmp.Or(c.label, c.form.Get("MountTargetId")), MountTarget); o != nil {
		id = o.spec.parent
	}
	n := w.find(fileSystemNode, id)
	switch {
	case n != nil:
		return []iam.Resource{tagged("elasticfilesystem", arn("elasticfilesystem", "file-system/"+id), n.tags, nil)}
	case c.name == "DeleteMountTarget":
		return []iam.Resource{unresolved}
	}
	return []iam.Resource{{ARN: arn("elasticfilesystem", "file-system/"+cmp.Or(id, "*"))}}
}

func describeMountTargets(w *World, c *call) (wire.Object, *wire.Error) {
	id, fileSystem := c.form.Get("MountTargetId"), c.form.Get("FileSystemId")
	found := where(w.listing(MountTarget), func(o *Owner) bool { return o.ID == id || o.spec.parent == fileSystem })
	switch {
	case (id == "") == (fileSystem == ""):
		return nil, wire.Errorf("BadRequest", "Specify one of FileSystemId and MountTargetId.")
	case id != "" && len(found) == 0:
		return nil, notFound("MountTargetNotFound", "Mount target", id)
	case id == "" && w.find(fileSystemNode, fileSystem) == nil:
		return nil, notFound("FileSystemNotFound", "File system", fileSystem)
	}
	return wire.Object{"MountTargets": each(found, func(o *Owner) wire.Object {
		return wire.Object{
			"MountTargetId": o.ID, "FileSystemId": o.spec.parent, "OwnerId": Account, "LifeCycleState": o.status(),
			"VpcId": o.spec.VPC, "SubnetId": first(o.spec.Subnets), "NetworkInterfaceId": first(o.liveENIs()),
		}
	})}, nil
}

func describeEFS(w *World, c *call) (wire.Object, *wire.Error) {
	id := c.form.Get("FileSystemId")
	found := where(w.nodeList[fileSystemNode], func(n *node) bool { return !n.gone && (id == "" || id == n.id) })
	if id != "" && len(found) == 0 {
		return nil, notFound("FileSystemNotFound", "File system", id)
	}
	return wire.Object{"FileSystems": each(found, func(n *node) wire.Object {
		return wire.Object{
			"FileSystemId": n.id, "FileSystemArn": arn("elasticfilesystem", "file-system/"+n.id), "OwnerId": Account,
			"LifeCycleState": "available", "Tags": tagList(n.tags, "Key", "Value"),
		}
	})}, nil
}

func deleteMountTarget(w *World, c *call) (wire.Object, *wire.Error) {
	o := w.described(c.label, MountTarget)
	if o == nil {
		return nil, notFound("MountTargetNotFound", "Mount target", c.label)
	}
	// EFS documents that the caller must also be allowed to delete the mount target's ENI.
	if err := w.permit(c, "ec2:DeleteNetworkInterface", each(o.liveENIs(), w.eniResource)); err != nil {
		return nil, err
	}
	o.delete()
	c.raw = &wire.Response{Status: http.StatusNoContent, Header: http.Header{}}
	return nil, nil
}
