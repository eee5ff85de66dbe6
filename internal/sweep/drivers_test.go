package sweep_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/memory"
	"github.com/enisweep/enisweep/internal/observe"
	"github.com/enisweep/enisweep/internal/permit"
	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/reread"
	"github.com/enisweep/enisweep/internal/resourcetype"
	"github.com/enisweep/enisweep/internal/source/named"
	"github.com/enisweep/enisweep/internal/sweep"
	"github.com/enisweep/enisweep/internal/teardown"
)

// tool deletes a security group and then its subnet. It is no stack: each reading of it is built by hand.
type tool struct {
	*awssim.World
	subnet, group string
	// state is that of the group's deletion, and first is a resource to delete before it.
	state      teardown.State
	first      *teardown.Resource
	began      time.Time
	retriesFor time.Duration
}

func (x *tool) Read(context.Context, observe.Request) (*teardown.Teardown, error) {
	subnet := &teardown.Resource{ID: x.subnet, Name: "subnet.main", Type: resourcetype.Subnet, Fate: teardown.WillBeDeleted}
	group := &teardown.Resource{
		ID: x.group, Name: "group.web", Type: resourcetype.SecurityGroup, Fate: teardown.WillBeDeleted,
		State: x.state, Changed: x.began, Dependable: true, RetriedFor: x.retriesFor, Then: []*teardown.Resource{subnet},
	}
	t := &teardown.Teardown{Account: awssim.Account, Resources: []*teardown.Resource{subnet, group}}
	if x.first != nil {
		first := *x.first
		first.Then, t.Resources = []*teardown.Resource{group}, append(t.Resources, &first)
	}
	t.Running, t.Began, t.LastChange, t.Read = x.state == teardown.Deleting, x.began, x.began, time.Now()
	switch x.state {
	case teardown.Failed:
		t.AtRest, t.GivenUp = true, []string{x.group}
	case teardown.Deleted:
		t.AtRest = true
	default:
		t.Targets = []teardown.Target{{ID: x.group, Depth: teardown.Full}, {ID: x.subnet, Depth: teardown.Full}}
	}
	return t, nil
}

func (x *tool) GivenUp(last *teardown.Teardown) observe.Source {
	return &named.Source{AWS: x.job().AWS, IDs: last.GivenUp}
}

func (x *tool) job() sweep.Job {
	return sweep.Job{AWS: cloud.New(x.Config(), nil), Started: time.Now(), Deadline: time.Now().Add(time.Hour)}
}

func (x *tool) orphan() string {
	return x.Leak(awssim.Spec{Kind: awssim.FSx, Subnets: []string{x.subnet}, Groups: []string{x.group}}).ENIs()[0]
}

func (x *tool) spare() string {
	return x.AddENI(awssim.ENI{Subnet: x.subnet, Groups: []string{x.group}})
}

func (x *tool) instance() *awssim.Owner {
	return x.Add(awssim.Spec{Kind: awssim.Instance, Subnets: []string{x.subnet}, Groups: []string{x.group}})
}

// giveUpAfter lets the tool retry the group's deletion for that long.
func (x *tool) giveUpAfter(long time.Duration) observe.Source {
	x.state, x.retriesFor = teardown.Deleting, long
	return sourceFunc(func(ctx context.Context, req observe.Request) (*teardown.Teardown, error) {
		if len(x.Blockers(x.group)) == 0 {
			x.state = teardown.Deleted
		} else if time.Since(x.began) > long {
			x.state = teardown.Failed
		}
		return x.Read(ctx, req)
	})
}

type sourceFunc func(context.Context, observe.Request) (*teardown.Teardown, error)

func (f sourceFunc) Read(ctx context.Context, req observe.Request) (*teardown.Teardown, error) {
	return f(ctx, req)
}

func (x *tool) follow(ctx context.Context, job sweep.Job, retriesFor time.Duration) sweep.Result {
	type givenUp interface {
		GivenUp(*teardown.Teardown) observe.Source
	}
	return sweep.Follow(ctx, job, struct {
		observe.Source
		givenUp
	}{x.giveUpAfter(retriesFor), x})
}

func withTool(t *testing.T, name string, test func(*testing.T, *tool)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			x := &tool{World: awssim.New(awssim.Defaults()), began: time.Now()}
			defer x.Close()
			vpc := x.AddVPC()
			x.subnet, x.group = x.AddSubnet(vpc), x.AddGroup(awssim.Group{VPC: vpc, Name: "web"})
			x.Name(x.subnet, x.group)
			test(t, x)
			if harm, problems := x.Harm(), x.Problems(); len(harm)+len(problems) > 0 {
				t.Errorf("harm: %v\nproblems: %v", harm, problems)
			}
		})
	})
}

func (x *tool) expect(t *testing.T, r sweep.Result, status report.Status, left ...string) {
	t.Helper()
	if got := x.Blockers(x.group); r.Status != status || len(got) != len(left) || slices.ContainsFunc(left, func(id string) bool { return !x.Exists(id) }) {
		t.Errorf("got %s with %v left, want %s with %v\n%+v", r.Status, got, status, left, r.Report())
	}
}

var anything = permit.Consent{Any: true}

func TestATeardownBuiltByHandIsSwept(t *testing.T) {
	withTool(t, "Plan writes nothing", func(t *testing.T, x *tool) {
		orphan, spare := x.orphan(), x.spare()
		r := sweep.Plan(t.Context(), x.job(), x)
		if x.expect(t, r, report.Planned, orphan, spare); !r.Removable()[orphan] || !r.Removable()[spare] {
			t.Errorf("the plan removes only %v", r.Removable())
		}
	})
	withTool(t, "Apply removes an orphan and a last blocker", func(t *testing.T, x *tool) {
		x.orphan()
		x.spare()
		x.expect(t, sweep.Apply(t.Context(), x.job(), x, anything), report.Clear)
	})
	withTool(t, "without consent it removes only the orphan", func(t *testing.T, x *tool) {
		x.orphan()
		spare := x.spare()
		x.expect(t, sweep.Apply(t.Context(), x.job(), x, permit.Consent{}), report.Blocked, spare)
	})
	withTool(t, "a dry run of Apply is a plan", func(t *testing.T, x *tool) {
		orphan, job := x.orphan(), x.job()
		job.DryRun = true
		x.expect(t, sweep.Apply(t.Context(), job, x, anything), report.Planned, orphan)
	})
	withTool(t, "a resource that may fail comes first", func(t *testing.T, x *tool) {
		x.first = &teardown.Resource{ID: "logs", Name: "bucket.logs", Type: "AWS::S3::Bucket", Fate: teardown.WillBeDeleted}
		spare := x.spare()
		r := sweep.Apply(t.Context(), x.job(), x, anything)
		if x.expect(t, r, report.Clear, spare); !strings.Contains(r.Blockers[0].Reason, "bucket.logs must be deleted first") {
			t.Errorf("the reason is %q", r.Blockers[0].Reason)
		}
	})
	for fate, want := range map[teardown.Fate]report.Code{teardown.WillBeDeleted: report.StackWillDelete, teardown.Retained: report.RetainedByStack} {
		withTool(t, "an instance of the tool's own is "+string(want), func(t *testing.T, x *tool) {
			x.first = &teardown.Resource{ID: x.instance().ID, Name: "instance.web", Type: "AWS::EC2::Instance", Fate: fate, Workload: true}
			if r := sweep.Plan(t.Context(), x.job(), x); len(r.Blockers) != 1 || r.Blockers[0].Code != want {
				t.Errorf("got %+v", r.Blockers)
			}
		})
	}
}

func TestFollow(t *testing.T) {
	withTool(t, "sweeps while the tool retries", func(t *testing.T, x *tool) {
		x.orphan()
		x.spare()
		x.expect(t, x.follow(t.Context(), x.job(), 15*time.Minute), report.Clear)
	})
	withTool(t, "removes only orphans if the tool would give up first", func(t *testing.T, x *tool) {
		x.orphan()
		spare := x.spare()
		x.expect(t, x.follow(t.Context(), x.job(), 2*time.Minute), report.Blocked, spare)
	})
	withTool(t, "says why the tool has given up", func(t *testing.T, x *tool) {
		eni := x.instance().ENIs()[0]
		r := x.follow(t.Context(), x.job(), 15*time.Minute)
		if x.expect(t, r, report.Blocked, eni); !slices.Equal(r.Blocking, []string{eni}) || time.Since(x.began) < 15*time.Minute {
			t.Errorf("it blames %v after %v", r.Blocking, time.Since(x.began))
		}
	})
	withTool(t, "a dry run lists what has since gone by itself", func(t *testing.T, x *tool) {
		orphan, job := x.orphan(), x.job()
		job.DryRun = true
		x.After(5*time.Minute, func() { x.Remove(orphan) })
		r := x.follow(t.Context(), job, 15*time.Minute)
		if x.expect(t, r, report.Planned); !r.Removable()[orphan] || len(x.Writes()) > 0 {
			t.Errorf("it would have removed %v, and wrote %v", r.Removable(), x.Writes())
		}
	})
}

func TestARunGoesOnFromAnother(t *testing.T) {
	withTool(t, "with its timers", func(t *testing.T, x *tool) {
		x.orphan() // whose owner is only not found, and so gets 15 s
		ctx, cancel := context.WithTimeout(t.Context(), 12*time.Second)
		defer cancel()
		first, job := sweep.Apply(ctx, x.job(), x, anything), x.job()
		job.Earlier.Memory = memory.Decode(first.Memory.Encode(100))
		x.expect(t, sweep.Apply(t.Context(), job, x, anything), report.Clear)
		if took := x.Writes()[0].At.Sub(x.began); !first.Unfinished || first.Status != report.Timeout || took < 15*time.Second || took > 20*time.Second {
			t.Errorf("the first run ended as %+v, and the ENI was deleted after %v", first.Outcome, took)
		}
	})
}

func TestASourceThatFailsForGoodEndsTheSweep(t *testing.T) {
	withTool(t, "at once", func(t *testing.T, x *tool) {
		const broken = reread.PermanentError("the state cannot be read")
		orphan := x.orphan()
		r := sweep.Apply(t.Context(), x.job(), sourceFunc(func(context.Context, observe.Request) (*teardown.Teardown, error) { return nil, broken }), anything)
		if x.expect(t, r, report.Skipped, orphan); !errors.Is(r.Err, broken) || time.Since(x.began) > 0 {
			t.Errorf("got %v after %v", r.Err, time.Since(x.began))
		}
	})
}
