package scenarios

// Reported teardowns that only a person can finish.

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

// Lambda names a shared ENI after the function that first needed it, which is long gone.
func TestSharedByOtherFunctions(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownGroup(nil)
		first := s.add(spec{Kind: awssim.Lambda, Name: "first-comer"})
		names, billing := []string{"audit", "export", "invoice", "refund", "remind"}, build.Stack{}
		for _, name := range names {
			billing[name] = build.Workload(awssim.Lambda, s.subnet, s.group).With("FunctionName", name)
		}
		s.MustDeploy(billing.Spec("billing"))
		first.Delete()

		s.fails(append(names, "stack billing")...)
		s.failedAfterGrace(s.request().At, "stack billing")
		s.wroteNothing()
		s.reads("shared-by-other-functions")
	})
}

// The function has moved to another group. Two of its published versions have not.
func TestOldVersion(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownGroup(nil)
		function := s.add(spec{Kind: awssim.Lambda, Name: "billing-export"})
		function.Publish()
		function.Publish()
		function.Move([]string{s.subnet}, []string{s.otherGroup("newer")})
		function.Publish()

		s.fails("billing-export (versions 1, 2)", "--qualifier 1")
		s.wroteNothing()
		s.reads("old-version")
	})
}

// A database's attachment id starts with eni-attach-, like one that may be detached.
func TestRetainedDatabase(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownGroup(build.Stack{"Database": build.Workload(awssim.RDS, s.subnet, "Group").With("DBInstanceIdentifier", "orders").Retained()})

		s.fails("orders", "retains")
		s.wroteNothing()
		s.reads("retained-database")
	})
}

// Karpenter's nodes and the controller's load balancers outlive the cluster. A watch must say the same.
func TestLeftoverNodes(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownNetwork(build.Stack{"Cluster": build.Workload(awssim.EKS, "Subnet", "Group").With("Name", "prod")})
		var nodes []string
		for range 2 {
			nodes = append(nodes, s.add(spec{Kind: awssim.Instance, Cluster: "prod", CNI: 1, Tags: tags{"karpenter.sh/nodepool": "default"}}).ID)
		}
		s.Add(spec{Kind: awssim.ALB, Cluster: "prod", Subnets: []string{s.subnet}})
		slices.Sort(nodes)

		s.fails("EKS cluster prod, which is gone", "terminate-instances --instance-ids "+strings.Join(nodes, " "), "KubernetesLoadBalancers")
		s.wroteNothing()
	})
}

// An autoscaler started a node that nothing terminates with the cluster.
func TestStrayNode(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownNetwork(build.Stack{"Cluster": build.Workload(awssim.EKS, "Subnet", "Group").With("Name", "prod")})
		node := s.add(spec{Kind: awssim.Instance, Cluster: "prod", CNI: 2, Tags: tags{"karpenter.sh/nodepool": "default"}})

		s.fails(node.ID, "terminate-instances")
		s.wroteNothing()
		s.failedAfterGrace(s.reached("Cluster", "DELETE_COMPLETE"), node.ID)
		s.reads("stray-node")
	})
}

// Somebody added a NAT gateway by hand.
func TestStrayNAT(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownNetwork(nil)
		nat := s.add(spec{Kind: awssim.NAT, ElasticIP: true})

		s.fails("delete-nat-gateway --nat-gateway-id " + nat.ID)
		s.wroteNothing()
		s.reads("stray-nat")
	})
}

func TestStrayNATBeingDeleted(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownNetwork(nil)
		s.ending(spec{Kind: awssim.NAT, ElasticIP: true}, life{Deleting: 3 * minute})

		s.deletes()
		s.wroteNothing()
		s.took(3*minute-2*second, 3*minute+10*second)
	})
}

// A database's group, which stays, admits the group to be deleted.
func TestForeignRule(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownGroup(nil)
		database := s.otherGroup("shared-database")
		rule := s.AddRule(awssim.Rule{Group: database, Peer: s.group, Port: 5432})

		s.fails(database, rule, "--also-delete ForeignRules")
		s.wroteNothing()
		s.reads("foreign-rule")
	})
}

func TestForeignRuleAlsoDeleted(t *testing.T) {
	rescue(t, func(s *scene) {
		s.OptIn("ForeignRules")
		s.ownGroup(build.Stack{"Sweep": sweepGroup.With("AlsoDelete", "ForeignRules")})
		database := s.otherGroup("shared-database")
		rule := s.AddRule(awssim.Rule{Group: database, Peer: s.group, Port: 5432})
		other := s.AddRule(awssim.Rule{Group: database, Peer: s.otherGroup("reports"), Port: 5432})

		s.deletes()
		s.wrote(revokeIngress, rule)
		s.remain(database, other)
	})
}

// The stack's own database refuses its first deletion. Had the sweeper succeeded, the retry would have had none.
func TestWorkloadFailed(t *testing.T) {
	fieldCase(t, func(s *scene) {
		s.ownGroup(build.Stack{"Database": build.Workload(awssim.RDS, s.subnet, "Group").With("DBInstanceIdentifier", "orders").
			Lives(life{Deleting: 5 * minute, Then: awssim.StayAvailable}).Behaves(awssim.Behaviour{FailDeletes: 1})})

		s.fails("orders", "Database")
		s.wroteNothing()
		s.reads("workload-failed")

		time.Sleep(10 * minute)
		s.deletes()
		s.wrote(deleteENI, s.app.Owner("Database").ENIs()...)
	})
}
