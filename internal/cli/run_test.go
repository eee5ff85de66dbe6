package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/policy"
	"github.com/enisweep/enisweep/test/rig"
)

// These run the simulator's Terraform, in virtual time. test/terraform has the real one, and test/worlds thousands of others.

type destroy struct {
	scene
	*rig.Terraform
	app *awssim.Stack

	stderr timedLines
	ended  time.Time
}

// timedLines remembers when each line was written.
type timedLines struct {
	lines []string
	times []time.Time
}

func (l *timedLines) Write(line []byte) (int, error) {
	l.lines, l.times = append(l.lines, string(line)), append(l.times, time.Now())
	return len(line), nil
}

func (l *timedLines) String() string { return strings.Join(l.lines, "") }

func (s scene) terraform(resources build.Stack, alsoDelete ...string) *destroy {
	s.OptIn(alsoDelete...)
	if err := s.Enforce(policy.Document(policy.Scope{CLI: true, Run: true, AlsoDelete: alsoDelete}).JSON()); err != nil {
		s.Fatal(err)
	}
	spec := resources.Spec("app")
	spec.Terraform = true
	app := s.MustDeploy(spec)
	return &destroy{scene: s, app: app, Terraform: &rig.Terraform{Terraform: &awssim.Terraform{Stack: app}, PullTakes: 3 * time.Second}}
}

// expect runs the destroy, and checks what must hold of every run.
func (d *destroy) expect(flags string, exit int, phrases ...string) {
	d.Helper()
	var stdout, printed bytes.Buffer
	d.Printed = &printed
	got := Run(d.ctx, Options{
		Args: strings.Fields("run " + flags + " -- terraform destroy"), Stdout: &stdout, Stderr: &d.stderr,
		HTTPClient: &http.Client{Transport: d.transport}, Programs: d.Terraform,
	})
	d.ended = time.Now()
	said := d.stderr.String()
	if got != exit || stdout.String() != printed.String() || strings.Contains(said, awssim.StateSecret) {
		d.Errorf("exit code %d, want %d; or the output is not Terraform's own; or a value was printed\n%s", got, exit, said)
	}
	if deletions := d.Deletions(); len(deletions) > 0 {
		last := slices.MaxFunc(deletions, func(a, b awssim.TerraformDeletion) int { return a.Ended.Compare(b.Ended) })
		if late := d.ended.Sub(last.Ended); late > 2*time.Second {
			d.Errorf("it ended %v after Terraform", late)
		}
	}
	for _, line := range d.stderr.lines {
		if !strings.HasPrefix(line, "enisweep: ") {
			d.Errorf("no prefix: %q", line)
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(said, phrase) {
			d.Errorf("it does not say %q\n%s", phrase, said)
		}
	}
}

// saidAfter returns how long after the deletion of the target had begun the phrase was first said.
func (d *destroy) saidAfter(target, phrase string) time.Duration {
	line := slices.IndexFunc(d.stderr.lines, func(line string) bool { return strings.Contains(line, phrase) })
	deletion := slices.IndexFunc(d.Deletions(), func(x awssim.TerraformDeletion) bool { return x.ID == target })
	if line < 0 || deletion < 0 {
		d.Fatalf("%q was not said, or %s not tried\n%s", phrase, target, &d.stderr)
	}
	return d.stderr.times[line].Sub(d.Deletions()[deletion].Began)
}

// leak returns the ENI that a node has left in the subnet and the group.
func (d *destroy) leak() string { return d.Leak(in(d.app, node)).ENIs()[1] }

func (d *destroy) warnings() int { return strings.Count(d.stderr.String(), "warning: ") }

func (d *destroy) expectNoWrite() {
	if d.Helper(); len(d.Writes()) > 0 {
		d.Errorf("it wrote: %v", d.Writes())
	}
}

func inEachFormat(t *testing.T, test func(scene, func(*destroy) *destroy)) {
	for _, format := range []string{"colour", "no colour", "JSON"} {
		t.Run(format, func(t *testing.T) {
			inScene(t, func(s scene) {
				test(s, func(d *destroy) *destroy {
					d.JSON, d.NoColour = format == "JSON", format == "no colour"
					return d
				})
			})
		})
	}
}

func TestADestroyThatNothingBlocksIsLeftAlone(t *testing.T) {
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		d := format(s.terraform(build.Network()))
		d.expect("", 0)
		if last := d.Deletions()[2].Ended; len(d.stderr.lines) > 0 || d.ended.After(last) {
			t.Errorf("it ended %v later, and said:\n%s", d.ended.Sub(last), &d.stderr)
		}
	})
}

// The documented depends_on would be a cycle here.
func TestCaseModule(t *testing.T) {
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		leaky := build.Workload(awssim.Instance, "Subnet", "Group").As(node).Lives(awssim.Life{Deleting: time.Minute, Then: awssim.StayAvailable})
		d := format(s.terraform(build.Stack{"Cluster": build.Nested(build.Network().With(build.Stack{"Node": leaky}))}))
		began := time.Now()
		d.expect("", 0, "done ec2:DeleteNetworkInterface", "Removed 1 blocker: eni-")
		if took := time.Since(began); took > 90*time.Second {
			t.Errorf("it took %v", took)
		}
	})
}

func TestCaseSlowLambda(t *testing.T) {
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		const release = 18 * time.Minute
		function := build.Workload(awssim.Lambda, "Subnet", "Group").Lives(awssim.Life{Attached: release, Then: awssim.StayAvailable})
		d := format(s.terraform(build.Network().With(build.Stack{"Function": function})))
		// The provider's retries begin only after its wait for Lambda, so there is time for this too.
		s.AddENI(awssim.ENI{Subnet: d.app.Physical("Subnet"), Groups: []string{d.app.Physical("Group")}})
		began := time.Now()
		d.expect("", 0, "waits for eni-", "left by Lambda", "Removed 2 blockers")
		if late := time.Since(began) - release; late > 40*time.Second {
			t.Errorf("it ended %v after the release", late)
		}
	})
}

func TestCaseReplacedGroup(t *testing.T) {
	resources := build.Stack{"Vpc": build.VPC().Retained(), "Subnet": build.Subnet("Vpc").Retained(), "Group": build.Group("Vpc")}
	resources["Db"] = build.Workload(awssim.RDS, "Subnet", "Group").Retained()
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		d := format(s.terraform(resources))
		d.Targeted, d.Replaces = true, []string{"Group"}
		d.expect("", 1, "which Terraform keeps (aws_db_instance.Db)", "create_before_destroy", "Not deleted: aws_security_group.Group")
		d.expectNoWrite()
	})
	inScene(t, func(s scene) {
		group := s.terraform(resources).app.Physical("Group")
		s.run("explain aws_security_group.db: Still destroying... [id="+group+", 14m50s elapsed]", exitBlocked, "aws rds modify-db-instance", "create_before_destroy")
	})
}

func TestALiveOwnerIsNamedWhileTheToolRetries(t *testing.T) {
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		// The distribution keeps Terraform busy for as long as it retries the group.
		distribution := build.Of("AWS::CloudFront::Distribution").Behaves(awssim.Behaviour{DeleteTakes: 30 * time.Minute})
		d := format(s.terraform(build.Network().With(build.Stack{"Distribution": distribution})))
		instance := s.Add(in(d.app, awssim.Spec{Kind: awssim.Instance, Life: &awssim.Life{}}))
		spare := s.AddENI(awssim.ENI{Subnet: d.app.Physical("Subnet"), Groups: []string{d.app.Physical("Group")}})
		s.After(5*time.Minute, instance.Delete)
		d.expect("", 0, "is not in Terraform's state", "aws ec2 terminate-instances --instance-ids "+instance.ID, "Removed 1 blocker: "+spare)
		if after := d.saidAfter(d.app.Physical("Group"), instance.ID); after > 30*time.Second {
			t.Errorf("it was named after %v", after)
		}
		if n := strings.Count(d.stderr.String(), "terminate-instances"); n != 1 {
			t.Errorf("the fix was given %d times", n)
		}
	})
}

func TestTheSummarySaysWhatIsLeft(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.Leak(in(d.app, node))
		function := s.Add(in(d.app, awssim.Spec{Kind: awssim.RDS}))
		d.expect("", 1, "Removed 1 blocker")
		_, summary, _ := strings.Cut(d.stderr.String(), "Not deleted: ")
		for _, want := range []string{"aws_security_group.Group", "aws_subnet.Subnet", function.ID, "fix: ", "enisweep explain sg-"} {
			if !strings.Contains(summary, want) {
				t.Errorf("the summary lacks %q:\n%s", want, summary)
			}
		}
	})
}

// The provider tries to detach a live database's ENI, and fails before enisweep has read the state.
func TestADestroyThatFailsAtOnceIsExplained(t *testing.T) {
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		group := build.Group("Vpc").Behaves(awssim.Behaviour{FailDeletes: 1})
		d := format(s.terraform(build.Stack{"Vpc": build.VPC().Retained(), "Subnet": build.Subnet("Vpc").Retained(), "Group": group}))
		d.PullTakes = 500 * time.Millisecond
		database, orphan := s.Add(in(d.app, awssim.Spec{Kind: awssim.RDS})), d.leak()
		d.expect("", 1, "Not deleted: aws_security_group.Group", database.ID, orphan)
		d.expectNoWrite()
	})
}

func TestNothingIsCalledBeforeTheToolDeletes(t *testing.T) {
	for _, declined := range []bool{true, false} {
		inScene(t, func(s scene) {
			d := s.terraform(build.Network())
			s.Leak(in(d.app, node))
			d.AnswerAfter, d.Declined = 10*time.Minute, declined
			s.After(10*time.Minute, func() {
				if s.TotalCalls() > 0 {
					t.Errorf("before the answer: %v", s.Calls())
				}
			})
			if d.expect("", map[bool]int{true: 1}[declined]); declined && s.TotalCalls()+len(d.stderr.lines) > 0 {
				t.Errorf("after a no: %v\n%s", s.Calls(), &d.stderr)
			}
		})
	}
}

func TestCtrlCEndsTheSweep(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.AddENI(awssim.ENI{Subnet: d.app.Physical("Subnet"), Groups: []string{d.app.Physical("Group")}})
		ctx, interrupt := context.WithCancel(s.ctx)
		d.ctx = ctx
		s.After(15*time.Second, interrupt)
		d.expect("", 1, "Not deleted: ")
		time.Sleep(time.Minute)
		d.expectNoWrite()
	})
}

func TestADryRunOnlySaysWhatItWouldRemove(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		eni := d.leak()
		d.expect("--dry-run", 1, "terraform itself runs as usual", "would delete "+eni, "would have removed 1 blocker: "+eni)
		d.expectNoWrite()
	})
}

func (d *destroy) leaveCluster() {
	subnets := []string{d.app.Physical("Subnet")}
	for range 3 {
		d.Leak(in(d.app, awssim.Spec{Kind: awssim.Instance, CNI: 2, Cluster: "shop"}))
	}
	for _, kind := range []awssim.Kind{awssim.ClassicLB, awssim.ALB} {
		balancer := d.Add(awssim.Spec{Kind: kind, Cluster: "shop", Subnets: subnets, Public: true, Life: &awssim.Life{Attached: 20 * time.Second}})
		d.AddRule(awssim.Rule{Group: d.app.Physical("Group"), Peer: balancer.Groups[0]})
	}
}

func TestWhatADeletedClusterLeaves(t *testing.T) {
	network := build.Network().With(build.Gateway("Vpc"))
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		d := format(s.terraform(network, "KubernetesLoadBalancers"))
		d.leaveCluster()
		d.expect("--also-delete KubernetesLoadBalancers", 0, "elasticloadbalancing:DeleteLoadBalancer", "ec2:DeleteSecurityGroup")
	})
	inScene(t, func(s scene) {
		d := s.terraform(network)
		d.leaveCluster()
		d.expect("", 1, "give enisweep run --also-delete KubernetesLoadBalancers")
	})
}

func TestWhatTheStateKeepsIsNeverTouched(t *testing.T) {
	for _, targeted := range []bool{true, false} {
		inScene(t, func(s scene) {
			inline := []any{map[string]any{"SourceSecurityGroupId": build.Ref("Group"), "IpProtocol": "-1"}}
			d := s.terraform(build.Stack{
				"Vpc": build.VPC().Retained(), "Subnet": build.Subnet("Vpc").Retained(), "Group": build.Group("Vpc"), "Other": build.Group("Vpc"),
				"Kept": build.Group("Vpc").With("SecurityGroupIngress", inline).Retained(), "Eni": build.ENI("Subnet", "Other").Retained(),
			}, "ForeignRules")
			d.Targeted = targeted
			d.expect("--also-delete ForeignRules", 1, "(aws_security_group.Kept)", "(aws_network_interface.Eni)")
			if d.expectNoWrite(); strings.Contains(d.stderr.String(), "enisweep explain") {
				t.Errorf("it suggests a command that does not know the state:\n%s", &d.stderr)
			}
		})
	}
}

func TestAFailureBeforeATargetHoldsWritesBack(t *testing.T) {
	bucket := build.Of("AWS::S3::Bucket").Behaves(awssim.Behaviour{FailDeletes: 1})
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		d := format(s.terraform(build.Network().With(build.Stack{"Bucket": bucket.After("Vpc")})))
		s.AddRule(awssim.Rule{Group: s.AddGroup(awssim.Group{VPC: d.app.Physical("Vpc")}), Peer: d.app.Physical("Group")})
		d.expect("", 1, "Terraform's error says why aws_s3_bucket.Bucket failed")
		d.expectNoWrite()
	})
	// Terraform goes on with all that does not wait for what has failed.
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		d := format(s.terraform(build.Network().With(build.Stack{"Bucket": bucket})))
		s.AddRule(awssim.Rule{Group: s.AddGroup(awssim.Group{VPC: d.app.Physical("Vpc")}), Peer: d.app.Physical("Group")})
		if d.expect("", 1, "Removed 2 blockers"); s.Exists(d.app.Physical("Vpc")) {
			t.Error("the VPC is still there")
		}
	})
}

type panicking struct{}

func (panicking) RoundTrip(*http.Request) (*http.Response, error) { panic("a bug") }

func TestWhateverFailsTheCommandGoesOnWithOneWarning(t *testing.T) {
	for cause, spoil := range map[string]func(*destroy){
		"no AWS credentials were found": func(d *destroy) { d.Setenv("AWS_ACCESS_KEY_ID", "") },
		"there is no AWS profile":       func(d *destroy) { d.Setenv("AWS_PROFILE", "missing") },
		"cannot reach 127.0.0.1:5555": func(d *destroy) {
			d.transport = broken{&net.OpError{Op: "dial", Net: "tcp", Err: errors.New("connection refused")}}
		},
		`ec2:DescribeNetworkInterfaces is denied; "enisweep policy --run"`: func(d *destroy) { d.Inject("ec2:*", awssim.Deny, -1) },
		"may remove less, because ec2:DescribeRouteTables is denied":       func(d *destroy) { d.Inject("ec2:DescribeRouteTables", awssim.Deny, -1) },
		"gave no answer in time":                              func(d *destroy) { d.Inject("ec2:*", awssim.Hang, -1) },
		`"terraform state pull" failed: Failed to load state`: func(d *destroy) { d.PullFails = errors.New("Failed to load state") },
		"a fault of its own, which is worth reporting: a bug": func(d *destroy) { d.transport = panicking{} },
	} {
		t.Run(cause, func(t *testing.T) {
			inScene(t, func(s scene) {
				d := s.terraform(build.Network())
				s.After(3*time.Minute, s.Add(in(d.app, awssim.Spec{Kind: awssim.Lambda, Life: &awssim.Life{}})).Delete)
				spoil(d)
				if d.expect("", 0, cause); d.warnings() != 1 {
					t.Errorf("%d warnings", d.warnings())
				}
			})
		})
	}
}

func TestAnOutageOfSTSOnlyDelaysTheSweep(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.Leak(in(d.app, node))
		s.Inject("sts:*", awssim.ServerError, 20)
		d.expect("", 0, "Removed 1 blocker")
	})
}

// changedState gives another state than the one that Terraform works on.
type changedState struct {
	*rig.Terraform
	*strings.Replacer
}

func (c changedState) Read(_ context.Context, _, _ []string, read func(io.Reader) error) error {
	return read(strings.NewReader(c.Replace(string(c.State()))))
}

func (d *destroy) withState(exit int, replacements ...string) string {
	got := Run(d.ctx, Options{
		Args: strings.Fields("run terraform destroy -auto-approve"), Stdout: io.Discard, Stderr: &d.stderr,
		HTTPClient: &http.Client{Transport: d.transport}, Programs: changedState{d.Terraform, strings.NewReplacer(replacements...)},
	})
	if got != exit {
		d.Errorf("exit code %d, want %d\n%s", got, exit, &d.stderr)
	}
	return d.stderr.String()
}

func TestAnotherAccountIsReportedAndNotSwept(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.Leak(in(d.app, node))
		said := d.withState(1, awssim.Account, awssim.OtherAccount)
		if d.expectNoWrite(); d.warnings() != 1 || !strings.Contains(said, "are in account "+awssim.OtherAccount) ||
			!strings.Contains(said, "with credentials for account "+awssim.OtherAccount) {
			t.Error(said)
		}
	})
}

func TestTheStateGivesTheRegion(t *testing.T) {
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.Leak(in(d.app, node))
		s.Setenv("AWS_REGION", "eu-west-1")
		d.withState(0)
	})
	inScene(t, func(s scene) {
		d := s.terraform(build.Network())
		s.Leak(in(d.app, node))
		s.Setenv("AWS_REGION", "")
		s.Setenv("AWS_DEFAULT_REGION", "")
		d.withState(0)
	})
}

func TestAStateThatDisagreesEndsTheSweep(t *testing.T) {
	inEachFormat(t, func(s scene, format func(*destroy) *destroy) {
		d := format(s.terraform(build.Network()))
		s.Leak(in(d.app, node))
		said := d.withState(1, d.app.Physical("Group"), s.AddGroup(awssim.Group{VPC: s.AddVPC()}))
		if d.expectNoWrite(); len(d.stderr.lines) != 1 || !strings.Contains(said, "another resource at aws_security_group.Group") {
			t.Error(said)
		}
	})
}
