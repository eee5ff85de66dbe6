package owners

const instanceID = `(i-[0-9a-f]{8,17})`

// cluster describes an owner that is a Kubernetes cluster.
func cluster(k Kind) *Kind {
	k.Service, k.Resources, k.Details, k.Find = "eks", list("AWS::EKS::Cluster"), list("still has node {node}"), "eks list-clusters"
	k.Fixes = fixes(
		ifUnneeded("terminate its nodes, the first", "ec2 terminate-instances --instance-ids {node}"),
		ifDataUnneeded("delete its node groups and Fargate profiles, then the cluster", "eks delete-cluster --name {id}"),
	)
	k.Prerequisites = fixes(unprotect("eks update-cluster-config --name {id} --no-deletion-protection"))
	return &k
}

// Cluster is the kind of a Kubernetes cluster that is known only by its name, in EKS or not.
var Cluster = cluster(Kind{Name: "Kubernetes cluster", Tags: list("cluster.k8s.amazonaws.com/name", "io.cilium/cluster-name"), Lookup: AskKubernetesCluster, Leaks: true})

var kubernetes = []*Kind{
	cluster(Kind{Name: "EKS Auto Mode cluster", Tags: list("eks:eks-cluster-name", "eks:kubernetes-cni-node-name"), Operator: `^eks\.`, Lookup: AskKubernetesCluster}),
	cluster(Kind{Name: "EKS cluster", Description: `^Amazon EKS ([-\w]+)$`, Requester: `:AmazonEKS$`, Lookup: AskEKSCluster}),
	// A pod's ENI may have its node's tag too. Its id is of the trunk ENI, and its user is the node that has the trunk.
	{
		Service: "eks", Name: "Kubernetes pod", Link: "on", Types: list("branch"), Description: `^aws-k8s-branch-eni$`, IDTag: "vpcresources.k8s.aws/trunk-eni-id",
		Lookup: AskPod, Leaks: true, Resources: instanceTypes,
		Details: list("a node of cluster {cluster}"),
		Fixes:   fixes(ifUnneeded("delete the pod whose annotation vpc.amazonaws.com/pod-eni names {eni}, and whatever would start it again", "")),
	},
	instance(Kind{
		Service: "vpc-cni", Name: "Kubernetes node", Description: `^aws-K8S-` + instanceID + `$`,
		Tags: list("node.k8s.amazonaws.com/instance_id"), IDTag: "node.k8s.amazonaws.com/instance_id", Leaks: true,
	}),
	instance(Kind{Service: "cilium", Name: "Cilium node", Description: `^Cilium-CNI \(` + instanceID + `\)$`, Leaks: true}),
	cluster(Kind{
		Name: "Kubernetes trunk", Link: "of cluster", Description: `^aws-k8s-trunk-eni$`, Tags: list("eks:eni:owner=eks-vpc-resource-controller"),
		Lookup: AskKubernetesCluster, Leaks: true,
	}),
	Cluster,
	{
		Service: "eks", Name: "Kubernetes network plugin", Tags: list("eks:eni:owner=amazon-vpc-cni", "io.cilium/cilium-managed"),
		Leaks: true, Resources: list("AWS::EKS::Nodegroup"), Fixes: fixes(ifUnneeded("terminate the cluster's nodes", "")),
	},
	{
		Service: "ecs", Name: "ECS container instance's trunk", Types: list("trunk"), Resources: list("AWS::ECS::CapacityProvider"),
		Fixes: fixes(ifUnneeded("deregister or terminate the container instance", "")), Find: "ecs list-clusters",
	},
}
