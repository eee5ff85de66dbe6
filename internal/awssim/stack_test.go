package awssim_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	. "github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

func failed(s *Stack) (names []string) {
	for _, e := range s.Failures() {
		names = append(names, e.Logical)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// seen is a stack as CloudFormation's API shows it.
type seen struct {
	Status, Template string
	Resources        []string
}

func (l *lab) look(id string) seen {
	client := cloudformation.NewFromConfig(l.cfg)
	s := seen{
		Status:   string(must(client.DescribeStacks(l.ctx, &cloudformation.DescribeStacksInput{StackName: &id})).Stacks[0].StackStatus),
		Template: *must(client.GetTemplate(l.ctx, &cloudformation.GetTemplateInput{StackName: &id})).TemplateBody,
	}
	for _, r := range must(client.ListStackResources(l.ctx, &cloudformation.ListStackResourcesInput{StackName: &id})).StackResourceSummaries {
		s.Resources = append(s.Resources, *r.LogicalResourceId+" "+string(r.ResourceStatus))
	}
	return s
}

// testdata/cdk.json is what aws-cdk-lib 2.277.0 synthesizes for a Vpc with a NAT gateway,
// a Function with a version, a LustreFileSystem and a DatabaseInstance, all with defaults.
func TestCDKTemplate(t *testing.T) {
	run(t, func(l *lab) {
		s := l.MustDeploy(StackSpec{Name: "app", Template: string(must(os.ReadFile("testdata/cdk.json")))})
		l.equal(len(l.list(query{})), 5) // the function has two
		files := s.Owner("Fs6C1AF03C")
		l.equal(s.Delete(), "DELETE_FAILED") // CDK retains the file system
		l.equal(l.Blockers(s.Physical("FsFsxLustreSecurityGroup1FC8BDFD")), files.ENIs())
		files.Delete()
		l.equal(s.Delete(), "DELETE_COMPLETE")
		l.equal(len(must(l.ec2.DescribeVpcs(l.ctx, nil)).Vpcs), 1)
	})
}

func TestDependencyViolationIsRetriedForFifteenMinutes(t *testing.T) {
	for attached, want := range map[time.Duration]string{14 * time.Minute: "DELETE_COMPLETE", 16 * time.Minute: "DELETE_FAILED"} {
		run(t, func(l *lab) {
			s := l.MustDeploy(build.Network().With(build.Stack{"Fn": build.Workload(Lambda, "Subnet", "Group").Lives(Life{Attached: attached})}).Spec("app"))
			start := time.Now()
			l.equal(s.Delete(), want)
			l.took(start, 14*time.Minute, 15*time.Minute+5*time.Second)
			if want == "DELETE_FAILED" {
				l.equal(failed(s), []string{"Group", "Subnet", "app"})
				l.equal(s.Delete(), "DELETE_COMPLETE")
			}
		}, variant("no-lambda-wait"))
	}
}

func TestLambdaLeaksWhenItsRoleGoesFirst(t *testing.T) {
	for noWait, want := range map[bool]string{false: "gone", true: "interface available"} {
		run(t, func(l *lab) {
			spec := build.Stack{"Role": build.Role(), "Fn": build.Workload(Lambda, l.subnet, l.group).With("Role", build.Ref("Role.Arn"))}.Spec("app")
			spec.NoLambdaWait = noWait
			s := l.MustDeploy(spec)
			l.equal(s.Delete(), "DELETE_COMPLETE")
			time.Sleep(time.Hour)
			l.equal(l.status(s.Owner("Fn").ENIs()[0]), want)
		})
	}
}

func TestEveryWorkloadComesAndGoes(t *testing.T) {
	for _, kind := range []Kind{
		Generic, Lambda, Instance, FSx, NAT, ClassicLB, ALB, NLB, GatewayLB, Endpoint, RDS, RDSCluster, EKS,
		MountTarget, ElastiCache, OpenSearch, TransitGateway, Glue, DMS, ECSTask, AgentCore,
	} {
		run(t, func(l *lab) {
			s := l.MustDeploy(build.Network().With(build.Stack{"Child": build.Nested(build.Stack{"It": build.Workload(kind, "Subnet", "Group").Lives(Life{Deleting: time.Hour})})}).Spec("app"))
			l.equal(l.Blockers(s.Physical("Subnet")), s.Owner("Child/It").ENIs())
			l.equal([]any{len(l.list(query{})), s.Delete()}, []any{1, "DELETE_COMPLETE"})
		})
	}
}

func TestExpressModeDoesNotWaitForOwners(t *testing.T) {
	run(t, func(l *lab) {
		s := l.MustDeploy(build.Stack{"Db": build.Workload(RDS, l.subnet)}.Spec("app"))
		l.equal(s.StartDelete(DeleteOptions{Express: true}), nil)
		l.equal([]any{s.Wait(), s.Owner("Db").State()}, []any{"DELETE_COMPLETE", Deleting})
	})
}

func TestRetainAndForceOverTheWire(t *testing.T) {
	for _, in := range []cloudformation.DeleteStackInput{{RetainResources: []string{"Db", "Subnet", "Vpc"}}, {DeletionMode: "FORCE_DELETE_STACK"}} {
		run(t, func(l *lab) {
			s := l.MustDeploy(build.Network().With(build.Stack{"Db": build.Workload(RDS, "Subnet").Behaves(Behaviour{FailDeletes: 9})}).Spec("app"))
			client := cloudformation.NewFromConfig(l.cfg)
			in.StackName = &s.Name
			l.equal(code(client.DeleteStack(l.ctx, &in)), "ValidationError")
			l.equal(s.Delete(), "DELETE_FAILED")
			owner := must(client.DescribeStackResources(l.ctx, &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: new(s.Physical("Vpc"))}))
			l.equal(*owner.StackResources[0].StackId, s.ID)
			must(client.DeleteStack(l.ctx, &in))
			l.equal(s.Wait(), "DELETE_COMPLETE")
			l.equal(l.look(s.ID).Resources, []string{"Db DELETE_SKIPPED", "Group DELETE_COMPLETE", "Subnet DELETE_SKIPPED", "Vpc DELETE_SKIPPED"})
			l.equal(code(client.DescribeStacks(l.ctx, &cloudformation.DescribeStacksInput{StackName: &s.Name})), "ValidationError")

			var statuses []string
			l.Tune(func(s *Settings) { s.PageSize = 3 })
			for pages := cloudformation.NewDescribeStackEventsPaginator(client, &cloudformation.DescribeStackEventsInput{StackName: &s.ID}); pages.HasMorePages(); {
				for _, e := range must(pages.NextPage(l.ctx)).StackEvents {
					statuses = append(statuses, string(e.ResourceStatus))
				}
			}
			l.equal([]any{len(statuses), statuses[0]}, []any{len(s.Events()), "DELETE_COMPLETE"})
		})
	}
}

func (l *lab) swept() build.Stack {
	return build.Stack{"Group": build.Group(l.vpc), "Sweep": build.Sweeper("Group")}
}

func TestWhatARemovedSweeperSees(t *testing.T) {
	for _, name := range []string{"no-retry", "removed-unlisted", "old-template"} {
		run(t, func(l *lab) {
			var got seen
			l.onDelete(func(e event) { got = l.look(e.StackId) })
			before, after := l.swept().Spec("app"), l.swept().Without("Sweep").Spec("app")
			s := l.MustDeploy(before)
			l.equal(s.Update(after), nil)
			want := seen{"UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", after.Template, []string{"Group CREATE_COMPLETE", "Sweep DELETE_IN_PROGRESS"}}
			switch name {
			case "removed-unlisted":
				want.Resources = want.Resources[:1]
			case "old-template":
				want.Template = before.Template
			}
			l.equal(got, want)
			l.equal(l.ToBeDeleted(s.Physical("Group")), false)
		}, variant(name))
	}
}

func TestReplacementAndItsRollback(t *testing.T) {
	for _, fail := range []bool{false, true} {
		run(t, func(l *lab) {
			var swept, status string
			l.onDelete(func(e event) {
				swept, status = e.ResourceProperties["SecurityGroupIds"].([]any)[0].(string), l.look(e.StackId).Status
				l.equal(l.ToBeDeleted(swept), true)
			})
			tree := func(child build.Stack) StackSpec {
				return build.Stack{"Child": build.Nested(child), "Last": build.Of("AWS::SNS::Topic").After("Child").Behaves(Behaviour{FailUpdate: fail})}.Spec("app")
			}
			s := l.MustDeploy(tree(l.swept()))
			old := s.Physical("Child/Group")
			err := s.Update(tree(l.swept().With(build.Stack{"Group": build.Group(l.vpc).With("GroupDescription", "new")})))
			l.equal([]any{err != nil, swept != old, s.Physical("Child/Group") == old, strings.Contains(status, "ROLLBACK")}, []any{fail, fail, fail, fail})
			l.equal([]any{l.Exists(swept), l.Exists(s.Physical("Child/Group")), s.Nested("Child").Status()}, []any{false, true, s.Status()})
			l.equal(s.Delete(), "DELETE_COMPLETE")
		})
	}
}

func TestCleanupGivesUpAfterThreeAttempts(t *testing.T) {
	run(t, func(l *lab) {
		s := l.MustDeploy(build.Network().Spec("app"))
		group := s.Physical("Group")
		l.AddENI(ENI{Subnet: s.Physical("Subnet"), Groups: []string{group}})
		l.equal(s.Update(build.Network().Without("Group").Spec("app")), nil)
		l.equal([]any{len(s.Failures()), l.Exists(group), len(l.look(s.ID).Resources)}, []any{3, true, 2})
	})
}

func TestCreateRollsBack(t *testing.T) {
	for name, want := range map[string]string{"no-retry": "DELETE_IN_PROGRESS", "nested-rollback": "ROLLBACK_IN_PROGRESS"} {
		run(t, func(l *lab) {
			var got string
			l.onDelete(func(e event) { got = l.look(e.StackId).Status })
			s, _ := l.Deploy(build.Stack{"Child": build.Nested(l.swept()), "Bad": build.Of("AWS::SNS::Topic").After("Child").Behaves(Behaviour{FailCreate: true})}.Spec("app"))
			l.equal([]any{s.Status(), got, l.Exists(s.Physical("Child/Group")), s.Delete()}, []any{"ROLLBACK_COMPLETE", want, false, "DELETE_COMPLETE"})
		}, variant(name))
	}
}

func TestStatusCanBeStale(t *testing.T) {
	run(t, func(l *lab) {
		s := l.MustDeploy(build.Network().Spec("app"))
		l.equal(s.StartDelete(DeleteOptions{}), nil)
		l.equal([]string{s.Status(), l.look(s.ID).Status}, []string{"DELETE_IN_PROGRESS", "CREATE_COMPLETE"})
	}, variant("stale-status"))
}

func TestPublicAddressBlocksTheGateway(t *testing.T) {
	run(t, func(l *lab) {
		s := l.MustDeploy(build.Gateway(l.vpc).Spec("app"))
		l.Add(l.spec(Spec{Kind: ALB, Public: true}))
		l.equal([]any{s.Delete(), failed(s)}, []any{"DELETE_FAILED", []string{"Attachment", "app"}})
	})
}

const yamlTemplate = `
Parameters: {Size: {Type: Number, Default: 2}, Names: {Type: CommaDelimitedList, Default: "a, b"}}
Mappings: {Zones: {us-east-1: {Index: 1}}}
Conditions:
  Big: !Equals [!Ref Size, 3]
  Small: !And [!Not [!Condition Big], !Or [!Condition Big, !Equals [x, x]]]
Resources:
  Vpc: {Type: "AWS::EC2::VPC"}
  Extra: {Type: "AWS::SNS::Topic", Condition: Big}
  Group:
    Type: AWS::EC2::SecurityGroup
    DeletionPolicy: !If [Small, Delete, Retain]
    Properties: {VpcId: !Sub "${Vpc}", GroupName: !If [Big, !Ref Extra, !Ref "AWS::NoValue"]}
Outputs:
  Text:
    Value: !Sub
      - "${AWS::StackName} ${Zone} ${List} ${!Literal}"
      - Zone: !Select [!FindInMap [Zones, !Ref "AWS::Region", Index], !GetAZs ""]
        List: !Join ["+", !Split [",", !Join [",", !Ref Names]]]
  Vpc: {Value: !GetAtt Group.VpcId, Export: {Name: vpc}}
`

func TestYAMLAndExports(t *testing.T) {
	run(t, func(l *lab) {
		s := l.MustDeploy(StackSpec{Name: "net", Template: yamlTemplate})
		l.equal([]string{s.Output("Text"), s.Output("Vpc")}, []string{"net us-east-1b a+b ${Literal}", s.Physical("Vpc")})
		user := l.MustDeploy(StackSpec{Template: `Resources: {Subnet: {Type: "AWS::EC2::Subnet", Properties: {VpcId: !ImportValue vpc}}}`})
		l.equal(s.Delete(), "CREATE_COMPLETE") // the deletion is accepted, and then cancelled
		events := s.Events()
		l.equal([]string{events[len(events)-2].Status, events[len(events)-1].Reason}, []string{"DELETE_IN_PROGRESS", "Export vpc cannot be deleted as it is in use by " + user.Name})
		l.equal([]string{user.Delete(), s.Delete()}, []string{"DELETE_COMPLETE", "DELETE_COMPLETE"})

		for body, want := range map[string]string{
			`Resources: {A: {Type: T, DependsOn: B}, B: {Type: T, Properties: {P: !Sub "${A.Arn}"}}}`: "circular",
			`Resources: {A: {Type: T, Properties: {P: !Ref B}}}`:                                      "unresolved",
		} {
			_, err := l.Deploy(StackSpec{Template: body})
			l.equal(strings.Contains(err.Error(), want), true)
		}
	})
}
