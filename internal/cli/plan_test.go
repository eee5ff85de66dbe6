package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/policy"
)

func (s scene) omits(out string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if strings.Contains(out, phrase) {
			s.Errorf("the output says %q\n%s", phrase, out)
		}
	}
}

// paste runs the command with which the output ends.
func (s scene) paste(out, more string, exit int, phrases ...string) {
	s.Helper()
	lines := strings.Split(strings.TrimSpace(out), "\n")
	command, ok := strings.CutPrefix(strings.TrimSpace(lines[len(lines)-1]), "enisweep ")
	if !ok {
		s.Fatalf("the output does not end with a command\n%s", out)
	}
	s.run(command+" "+more, exit, phrases...)
}

func TestThePlanHoldsOnlyWhatWillHappen(t *testing.T) {
	inScene(t, func(s scene) {
		vpc := s.AddVPC()
		subnet, web := s.AddSubnet(vpc), s.AddGroup(awssim.Group{VPC: vpc, Name: "web"})
		s.Name(vpc, subnet)
		instance := s.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{subnet}, Groups: []string{web}, Life: &awssim.Life{}})
		s.AddENI(awssim.ENI{Subnet: subnet, Groups: []string{web}})
		out := s.run("sweep --yes "+vpc+" "+subnet, exitBlocked, "WAIT    "+web, "it waits for "+instance.ENIs()[0], "1 blocked, 2 sweepable after that")
		s.omits(out, "DELETE", "Removing")

		instance.Delete()
		s.paste(out, "--yes", exitClear, "2 changes")
	})
}

func TestLeftoverLoadBalancersTakeOneCommand(t *testing.T) {
	inScene(t, func(s scene) {
		s.OptIn("KubernetesLoadBalancers")
		if err := s.Enforce(policy.Document(policy.Scope{CLI: true, AlsoDelete: []string{policy.KubernetesLoadBalancers}}).JSON()); err != nil {
			t.Fatal(err)
		}
		app := s.MustDeploy(build.Network().Spec("app"))
		s.Add(awssim.Spec{Kind: awssim.ClassicLB, Cluster: "gone", Subnets: []string{app.Physical("Subnet")}})
		app.Delete()
		out := s.run("explain app", exitBlocked)
		if n := strings.Count(out, "enisweep sweep app --region us-east-1 --also-delete KubernetesLoadBalancers --retry-delete"); n != strings.Count(out, "enisweep sweep") {
			t.Errorf("not every command is complete\n%s", out)
		}
		s.paste(out, "--yes", exitClear, "Stack app is deleted")
	})
}

func TestAFailureThatIsNotTheNetworks(t *testing.T) {
	inScene(t, func(s scene) {
		bucket := build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{FailDeletes: 2})
		app := s.MustDeploy(build.Network().With(build.Stack{"Bucket": bucket}).Spec("app"))
		app.Delete()
		said := []string{"The failure is not the network's. Bucket (AWS::S3::Bucket)", "cannot be deleted in its present state", "aws cloudformation delete-stack --stack-name app"}
		s.omits(s.run("explain app", exitBlocked, said...), "--retry-delete")
		s.omits(s.run(rescueApp, exitBlocked, said...), "enisweep explain")
		s.run(rescueApp, exitClear, "Stack app is deleted")
	})
}

func TestWhatNeedsAPersonComesFirst(t *testing.T) {
	inScene(t, func(s scene) {
		vpc := s.AddVPC()
		group := s.AddGroup(awssim.Group{VPC: vpc})
		instance := awssim.Spec{Kind: awssim.Instance, Subnets: []string{s.AddSubnet(vpc)}, Groups: []string{group}}
		add := func(n int) (ids []string) {
			for range n {
				ids = append(ids, s.Add(instance).ID)
			}
			return ids
		}
		ending := s.Add(instance)
		ending.SetLife(awssim.Life{Deleting: time.Hour})
		ending.Delete()
		live := add(16)
		s.run("explain "+group, exitBlocked, live...)

		live = append(live, add(14)...)
		s.omits(s.run("explain "+group, exitBlocked, "5 more with the verdict blocked; --all shows them", "1 more with the verdict wait"), ending.ID)
		s.run("explain --all "+group, exitBlocked, append(live, ending.ID)...)
	})
}

func TestAServiceRoleThatWasDeleted(t *testing.T) {
	inScene(t, func(s scene) {
		spec := build.Network().Spec("app")
		spec.DeletedRole = "arn:aws:iam::123456789012:role/deploy"
		app := s.MustDeploy(spec)
		s.Leak(in(app, node))
		app.Delete()
		s.run(rescueApp, exitError, "service role "+spec.DeletedRole, "--retry-delete --role-arn ROLE_ARN")
		s.run(rescueApp+" --role-arn admin", exitUsage, "expected arn:aws:iam::ACCOUNT:role/NAME")
		s.run(rescueApp+" --role-arn arn:aws:iam::123456789012:role/admin", exitClear, "Stack app is deleted")
	})
}

func TestThePlanNamesTheHealthyStackOfAnID(t *testing.T) {
	inScene(t, func(s scene) {
		group := s.MustDeploy(build.Network().Spec("shop")).Physical("Group")
		s.run("sweep --dry-run "+group, exitClear, group+" belongs to stack shop, which is not being deleted")
		s.run("explain --json "+group, exitClear, `"stack": "shop"`)
	})
}

func TestAGatewayAttachmentToAVPCThatStays(t *testing.T) {
	inScene(t, func(s scene) {
		vpc := s.AddVPC()
		app := s.MustDeploy(build.Gateway(vpc).Spec("app"))
		subnets := []string{s.AddSubnet(vpc)}
		public, private := s.Add(awssim.Spec{Kind: awssim.Instance, Subnets: subnets, Public: true}), s.Add(awssim.Spec{Kind: awssim.Instance, Subnets: subnets})
		s.run("explain app", exitBlocked, public.ID, "the DeletionPolicy Retain")
		app.Delete()
		out := s.run("explain app", exitBlocked, public.ID, "its public address 198.51.100.", "delete-stack --stack-name app --retain-resources Attachment Gateway")
		s.omits(out, private.ID, "terminate", "enisweep sweep")

		if err := app.StartDelete(awssim.DeleteOptions{Retain: []string{"Attachment", "Gateway"}}); err != nil || app.Wait() != "DELETE_COMPLETE" {
			t.Errorf("the fix does not delete the stack: %v %v", err, app.Failures())
		}
	})
}

func TestAPersonMayConfirmAFreeENIOfAServiceThatCannotBeAsked(t *testing.T) {
	inScene(t, func(s scene) {
		app := s.MustDeploy(build.Network().Spec("app"))
		warehouse := s.Leak(in(app, awssim.Spec{Kind: awssim.Generic, Shape: &awssim.ENI{Description: "RedshiftNetworkInterface"}})).ENIs()[0]
		spare := s.Leak(in(app, awssim.Spec{Kind: awssim.Generic, Shape: &awssim.ENI{Description: "datasync client for task-0a1b"}})).ENIs()[0]
		app.Delete()
		s.run(rescueApp, exitBlocked, "check that its DataSync task no longer exists", "delete-network-interface --network-interface-id "+spare)
		s.run("sweep --yes "+spare, exitClear, "1 change")
		// Only whoever reads the plan can vouch for it, and --yes says that nobody will.
		s.run(rescueApp, exitBlocked, "check that its Redshift cluster no longer exists")
		s.run("sweep app --dry-run", exitSweepable, "a Redshift cluster, which cannot be looked up")
		s.run("sweep --yes "+warehouse, exitClear, "1 change")
		s.run(rescueApp, exitClear, "Stack app is deleted")
	})
}

func TestVersionCommand(t *testing.T) {
	inScene(t, func(s scene) {
		if got, want := s.run("version", exitClear), s.run("--version", exitClear); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
