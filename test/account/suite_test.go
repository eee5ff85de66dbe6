package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/enisweep/enisweep/internal/awssim"
)

// inWorld runs the suite's real calls through the simulator's HTTP transport, in virtual time.
func inWorld(t *testing.T, tune func(*awssim.Settings), test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		settings := awssim.Defaults()
		if tune != nil {
			tune(&settings)
		}
		w := newWorld(t, settings)
		defer w.Close()
		test(t, w)
	})
}

func (w *world) run(ctx context.Context, o options) (string, error) {
	var out output
	if o.account = awssim.Account; o.dist == "" {
		o.dist = releaseFolder(w.t)
	}
	cfg := w.AdminConfig()
	cfg.APIOptions = append(cfg.APIOptions, w.apiOptions...)
	err := run(ctx, cfg, o, &out)
	if strings.Contains(out.String(), awssim.Account) {
		w.t.Errorf("the output has the account's id:\n%s", &out)
	}
	return out.String(), err
}

func TestEverythingPassesAndIsRemoved(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		out, err := w.run(t.Context(), options{})
		t.Log(out)
		if err != nil {
			t.Error(err)
		}
		for _, s := range scenarios {
			if !strings.Contains(out, "| "+s.name+" | passed |") {
				t.Errorf("%s did not pass", s.name)
			}
			for _, a := range s.tries {
				if !strings.Contains(out, fmt.Sprintf("| %s | confirmed |", a)) {
					t.Errorf("not confirmed: %s", a)
				}
			}
		}
		if strings.Contains(out, "on AWS") {
			t.Error("the report passes for one from AWS")
		}
		w.isAsBefore()
		if problems := w.Problems(); len(problems) > 0 {
			t.Error(problems)
		}

		stacks := must(cloudformation.NewFromConfig(w.AdminConfig()).ListStacks(t.Context(), nil)).StackSummaries
		if want := fmt.Sprintf(" %d stacks ", len(stacks)-1); !strings.Contains(out, want) {
			t.Errorf("it did not announce%s", want)
		}
	})
}

func TestAllThatItMakesIsTagged(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		seen := map[string]bool{}
		for minute := range 10 {
			w.After(time.Duration(minute)*time.Minute+20*time.Second, func() {
				s := &suite{clients: newClients(w.AdminConfig())}
				for _, e := range must(s.enis(t.Context(), nil)) {
					seen[*e.NetworkInterfaceId] = e.InterfaceType == "lambda" || slices.Contains(tagKeys(e.TagSet), runTag)
				}
				for _, g := range must(s.groups(t.Context(), nil)) {
					seen[*g.GroupId] = *g.GroupName == "default" || slices.Contains(tagKeys(g.Tags), runTag)
				}
			})
		}
		if _, err := w.run(t.Context(), options{}); err != nil || len(seen) < 25 {
			t.Errorf("%v, with %d ENIs and groups seen", err, len(seen))
		}
		for id, tagged := range seen {
			if !tagged && !slices.Contains(w.before, id) {
				t.Errorf("%s had no tag", id)
			}
		}
	})
}

func TestABrokenReleaseFailsItsScenario(t *testing.T) {
	for name, edit := range map[string][2]string{
		"iam":     {"- HasAllowedVpcs\n", "- KeepsLogs\n"}, // so the role can write to any VPC
		"nested":  {"- ec2:DeleteNetworkInterface\n", "- ec2:DescribeTags\n"},
		"update":  {"ENISWEEP_READ_ONLY: !Ref ReadOnly", `ENISWEEP_READ_ONLY: "true"`},
		"refusal": {"ENISWEEP_READ_ONLY: !Ref ReadOnly", `ENISWEEP_READ_ONLY: "true"`},
		"watch":   {"ENISWEEP_WATCH: !Ref Watch\n", "ENISWEEP_WATCH: \"false\"\n"},
		"retain":  {"- ec2:DeleteNetworkInterface\n", "- ec2:DescribeTags\n"},
		"cancel":  {"ENISWEEP_WATCH: !Ref Watch\n", "ENISWEEP_WATCH: \"false\"\n"},
		"lambda":  {"Action: lambda:InvokeFunction\n                Resource", "Action: lambda:GetAlias\n                Resource"},
		"chain":   {"Action: lambda:InvokeFunction\n                Resource", "Action: lambda:GetAlias\n                Resource"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(t *testing.T, w *world) {
				out, err := w.run(t.Context(), options{only: name, dist: releaseFolder(t, edit[0], edit[1])})
				if err == nil || !strings.Contains(out, "| "+name+" | FAILED |") || name != "refusal" && !strings.Contains(out, "The end of the function's log") {
					t.Errorf("%v\n%s", err, out)
				}
				w.isAsBefore()
			})
		})
	}
}

func TestAnInterruptionAtAnyTimeLeavesNothing(t *testing.T) {
	for _, after := range []time.Duration{0, 300 * time.Millisecond, 2 * time.Second, 8 * time.Second, 15 * time.Second, 25 * time.Second, 45 * time.Second, 90 * time.Second, 3 * time.Minute, 14 * time.Minute} {
		t.Run(after.String(), func(t *testing.T) {
			inWorld(t, func(s *awssim.Settings) { s.Latency = 100 * time.Millisecond }, func(t *testing.T, w *world) {
				ctx, interrupt := context.WithCancel(t.Context())
				w.After(after+time.Millisecond, interrupt)
				if out, err := w.run(ctx, options{}); err == nil || err.Error() != "interrupted" || strings.Contains(out, "| FAILED |") || strings.Contains(out, "REFUTED") {
					t.Errorf("%v\n%s", err, out)
				}
				w.isAsBefore()
			})
		})
	}
}

// The write takes effect each time, so the suite never learns the ids of what it has made.
func TestLostRepliesLeaveNothing(t *testing.T) {
	for _, action := range []string{"s3:CreateBucket", "s3:PutObject", "cloudformation:CreateStack", "ec2:CreateNetworkInterface", "ec2:CreateSecurityGroup"} {
		t.Run(action, func(t *testing.T) {
			inWorld(t, nil, func(t *testing.T, w *world) {
				w.Inject(action, awssim.LoseReply, 100)
				if out, err := w.run(t.Context(), options{only: "lookup"}); err == nil || !strings.Contains(out, "| FAILED |") {
					t.Errorf("%v\n%s", err, out)
				}
				w.isAsBefore()
			})
		})
	}
}

func TestWhatCannotBeRemovedIsSaidAndCanBeRemovedLater(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.Inject("cloudformation:DeleteStack", awssim.Deny, maxFailedRounds)
		out, err := w.run(t.Context(), options{only: " Lookup, "})
		hint := regexp.MustCompile(`CLEAN=(\w+)`).FindStringSubmatch(fmt.Sprint(err))
		if hint == nil || !strings.Contains(out, "| lookup | passed |") || !strings.Contains(err.Error(), "CALLER") || strings.Contains(err.Error(), "assumed-role") {
			t.Fatalf("%v\n%s", err, out)
		}
		if out, err := w.run(t.Context(), options{clean: hint[1]}); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		w.isAsBefore()
	})
}

func TestMistakesAreRefusedBeforeAnyWrite(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		w.Hook(func(c awssim.Call) awssim.Fault {
			if c.Action != "sts:GetCallerIdentity" {
				t.Errorf("it called %s", c.Action)
			}
			return awssim.NoFault
		})
		dist := releaseFolder(t)
		for want, o := range map[string]options{
			"name the account":                     {dist: dist},
			"expected the 12 digits":               {dist: dist, account: "production"},
			"the credentials are for account 1234": {dist: dist, account: awssim.OtherAccount},
			"ACCOUNT is 210987654321, and":         {account: "2109-8765-4321 ", clean: "anotherrun"},
			"expected a run's id":                  {account: awssim.Account, clean: "*"},
			`CLEAN is "enisweep-test-"`:            {account: awssim.Account, clean: namePrefix},
			"expected any of refusal, lambda":      {dist: dist, account: awssim.Account, only: "lamda"},
			"DIST must hold a release's files":     {dist: t.TempDir(), account: awssim.Account},
		} {
			var out output
			if err := run(t.Context(), w.AdminConfig(), o, &out); err == nil || !strings.Contains(err.Error(), want) || out.String() != "" {
				t.Errorf("%+v gives %v\n%s", o, err, &out)
			}
		}
	})
}

func TestAnIAMUserIsToldWhyAScenarioWithAnOrphanIsNotRun(t *testing.T) {
	for _, run := range []func(context.Context, *trial) error{updateCleanup, retainingRetry} {
		user := &trial{suite: &suite{caller: "arn:aws:iam::" + awssim.Account + ":user/someone"}}
		if user.err = run(t.Context(), user); user.result() != "not run" || user.failed() || !strings.Contains(user.err.Error(), "role") {
			t.Errorf("%s: %v", user.result(), user.err)
		}
	}
}
