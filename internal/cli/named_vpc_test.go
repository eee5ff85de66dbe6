package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/policy"
)

// namedVPC is a network that no stack has, as a failed destroy leaves it.
type namedVPC struct {
	scene
	vpc, subnet, gateway, routeTable string
}

func inNamedVPC(t *testing.T, test func(namedVPC)) {
	inScene(t, func(s scene) {
		n := namedVPC{scene: s, vpc: s.AddVPC()}
		n.subnet, n.gateway, n.routeTable = s.AddSubnet(n.vpc), s.AddVPCDependency(awssim.InternetGateway, n.vpc), s.AddVPCDependency(awssim.RouteTable, n.vpc)
		s.OptIn("KubernetesLoadBalancers")
		if err := s.Enforce(policy.Document(policy.Scope{CLI: true, AlsoDelete: []string{"KubernetesLoadBalancers"}}).JSON()); err != nil {
			t.Fatal(err)
		}
		test(n)
	})
}

func (n namedVPC) balancer(kind awssim.Kind) *awssim.Owner {
	return n.Add(awssim.Spec{Kind: kind, Cluster: "shop", Subnets: []string{n.subnet}, Public: true})
}

// follow runs the last command of enisweep's that the output gives.
func (n namedVPC) follow(out string, exit int, phrases ...string) string {
	n.Helper()
	commands := regexp.MustCompile(`(?m)^ +enisweep (.*)$`).FindAllStringSubmatch(out, -1)
	if len(commands) == 0 {
		n.Fatalf("no command in\n%s", out)
	}
	n.Name(n.vpc, n.subnet)
	return n.run(commands[len(commands)-1][1]+" --yes", exit, phrases...)
}

// expectOnlyParts checks that the person can now delete the VPC.
func (n namedVPC) expectOnlyParts() {
	n.Helper()
	for _, id := range []string{n.subnet, n.gateway, n.routeTable, n.vpc} {
		if !n.Remove(id) {
			n.Errorf("%s is blocked by %v", id, n.Blockers(id))
		}
	}
}

func TestCaseGatewayOnly(t *testing.T) {
	inNamedVPC(t, func(n namedVPC) {
		balancer := n.balancer(awssim.ALB)
		n.Add(awssim.Spec{Kind: awssim.RDS, Subnets: []string{n.subnet}}).Delete()
		pasted := fmt.Sprintf("Error: deleting EC2 Internet Gateway (%s): detaching EC2 Internet Gateway (%[1]s) from VPC (%s): DependencyViolation", n.gateway, n.vpc)
		var out string
		for _, named := range []string{n.gateway, pasted, "arn:aws:ec2:us-east-1:" + awssim.Account + ":internet-gateway/" + n.gateway} {
			if out = n.run("explain "+named, exitBlocked, balancer.Name, n.gateway); strings.Contains(out, "RDS") {
				t.Errorf("an ENI with no public address is blamed:\n%s", out)
			}
		}
		n.follow(out, exitClear)
		n.expectOnlyParts()
		n.run("explain "+n.gateway, exitClear, "it does not exist")
	})
}

func TestCaseCircle(t *testing.T) {
	inNamedVPC(t, func(n namedVPC) {
		n.balancer(awssim.ALB)
		n.Name(n.subnet, n.vpc)
		n.run("sweep --yes --also-delete KubernetesLoadBalancers "+n.subnet+" "+n.vpc, exitClear, "DeleteLoadBalancer")
		n.expectOnlyParts()
	})
}

func TestCaseVPCAlone(t *testing.T) {
	inNamedVPC(t, func(n namedVPC) {
		out := n.run("explain "+n.vpc, exitClear, "LEAVE   "+n.subnet, "LEAVE   "+n.routeTable, "Yours to delete before the VPC")
		if strings.Contains(out, "BLOCKED") {
			t.Error(out)
		}
	})
}

func TestAClaimedPartOfANamedVPCHoldsWritesBack(t *testing.T) {
	for claim, plant := range map[string]func(namedVPC){
		"is tagged enisweep:keep": func(n namedVPC) { n.Tag(n.routeTable, awssim.KeepTag, "") },
		"belongs to stack other":  func(n namedVPC) { n.MustDeploy(build.Stack{"Subnet": build.Subnet(n.vpc)}.Spec("other")) },
		"belongs to stack custom": func(n namedVPC) {
			subnet := build.Of("Custom::Subnet").With("VpcId", n.vpc).Behaves(awssim.Behaviour{Makes: "AWS::EC2::Subnet"})
			n.MustDeploy(build.Stack{"Subnet": subnet}.Spec("custom"))
		},
		"a VPC endpoint": func(n namedVPC) {
			n.Add(awssim.Spec{Kind: awssim.Endpoint, VPC: n.vpc, Service: "com.amazonaws.us-east-1.s3"})
		},
	} {
		inNamedVPC(t, func(n namedVPC) {
			plant(n)
			n.AddGroup(awssim.Group{VPC: n.vpc})
			n.Name(n.vpc)
			if n.run("sweep --yes "+n.vpc, exitBlocked, claim); len(n.Writes()) > 0 {
				t.Errorf("%s: %v", claim, n.Writes())
			}
		})
	}
}

func TestCaseSubnetAlone(t *testing.T) {
	inNamedVPC(t, func(n namedVPC) {
		n.balancer(awssim.ALB)
		command := "enisweep sweep " + n.subnet + " " + n.vpc + " --region us-east-1 --also-delete KubernetesLoadBalancers"
		n.run("explain --json "+n.subnet, exitBlocked, command)
		n.follow(n.run("explain "+n.subnet, exitBlocked, "If "+n.vpc+" is to be deleted too", command), exitClear)
		n.expectOnlyParts()
	})
}

func TestCaseHalfClear(t *testing.T) {
	inNamedVPC(t, func(n namedVPC) {
		n.Leak(awssim.Spec{Kind: awssim.Instance, CNI: 1, Subnets: []string{n.subnet}})
		group := n.AddGroup(awssim.Group{VPC: n.vpc, Name: "eks-cluster-sg-shop-1", Tags: awssim.Tags{"aws:eks:cluster-name": "shop"}})
		n.Name(n.subnet)
		out := n.run("sweep --yes "+n.subnet, exitClear, "Clear. 1 change", "this will block it next", group)
		if !n.Exists(group) {
			t.Fatal("it was deleted for a VPC that nobody named")
		}
		n.follow(out, exitClear)
		n.expectOnlyParts()
	})
}

func (n namedVPC) leaveNodes(tags awssim.Tags) (nodes []*awssim.Owner) {
	group := n.AddGroup(awssim.Group{VPC: n.vpc, Name: "nodes"})
	for range 2 {
		life := &awssim.Life{Deleting: time.Minute, Then: awssim.StayAvailable}
		nodes = append(nodes, n.Add(awssim.Spec{Kind: awssim.Instance, CNI: 1, Cluster: "shop", Subnets: []string{n.subnet}, Groups: []string{group}, Tags: tags, Life: life}))
		n.AddRule(awssim.Rule{Group: group, Peer: n.balancer(awssim.ALB).Groups[0]})
	}
	n.AddGroup(awssim.Group{VPC: n.vpc, Name: "k8s-traffic-shop-1", Tags: awssim.Tags{"elbv2.k8s.aws/cluster": "shop"}})
	return nodes
}

func TestCaseLeftoverNodes(t *testing.T) {
	for evidence, tags := range map[string]awssim.Tags{"Karpenter's tag": {"karpenter.sh/nodepool": "default"}, "EKS's security group": nil} {
		t.Run(evidence, func(t *testing.T) {
			inNamedVPC(t, func(n namedVPC) {
				nodes := n.leaveNodes(tags)
				if tags == nil {
					n.AddGroup(awssim.Group{VPC: n.vpc, Name: "eks-cluster-sg-shop-1", Tags: awssim.Tags{"aws:eks:cluster-name": "shop"}})
				}
				ids := slices.Sorted(slices.Values([]string{nodes[0].ID, nodes[1].ID}))
				out := n.run("explain "+n.vpc, exitBlocked, "EKS cluster shop, which is gone", "terminate-instances --instance-ids "+strings.Join(ids, " "))
				if strings.Count(out, "terminate-instances") != 1 || strings.Contains(out, "still exists") || strings.Contains(out, "Kubernetes Service") {
					t.Error(out)
				}
				if n.follow(out, exitBlocked); len(n.Writes()) > 0 {
					t.Errorf("while the nodes run: %v", n.Writes())
				}
				nodes[0].Delete()
				nodes[1].Delete()
				n.follow(out, exitClear)
				n.expectOnlyParts()
			})
		})
	}
}

func TestASelfManagedClusterExistsWhileItHasANode(t *testing.T) {
	inNamedVPC(t, func(n namedVPC) {
		n.leaveNodes(awssim.Tags{"karpenter.sh/nodepool": "default"})
		n.Add(awssim.Spec{Kind: awssim.Instance, Cluster: "shop", Subnets: []string{n.subnet}}) // its control plane
		if out := n.run("explain "+n.vpc, exitBlocked, "delete the Kubernetes Service"); strings.Contains(out, "which is gone") {
			t.Error(out)
		}
	})
}
