package awssim_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	. "github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

func TestBadAnswersFailTheResource(t *testing.T) {
	for want, spoil := range map[string]func(*event, map[string]string){
		"too long":                   func(_ *event, a map[string]string) { a["Reason"] = strings.Repeat("<", 700) },
		"Reason is required":         func(_ *event, a map[string]string) { a["Status"] = "FAILED" },
		"Invalid PhysicalResourceId": func(_ *event, a map[string]string) { a["PhysicalResourceId"] = "other" },
		"those of the request":       func(_ *event, a map[string]string) { a["RequestId"] = "other" },
		"did not receive a response": func(e *event, _ map[string]string) { e.ResponseURL = strings.ReplaceAll(e.ResponseURL, "%3A", ":") },
	} {
		run(t, func(l *lab) {
			l.Install(answering(l.World, func(_ context.Context, e *event, answer map[string]string) {
				if e.RequestType == "Delete" {
					spoil(e, answer)
				}
			}))
			s := l.MustDeploy(l.swept().Spec("app"))
			l.equal([]any{s.Delete(), len(l.Problems()) > 0, l.Exists(s.Physical("Group"))}, []any{"DELETE_FAILED", true, true})
			if got := s.Failures()[0].Reason; !strings.Contains(got, want) {
				l.t.Errorf("reason = %q, want %q", got, want)
			}
		})
	}
}

func TestRequestAndCancelledCreate(t *testing.T) {
	run(t, func(l *lab) {
		var got event
		l.onDelete(func(e event) { got = e })
		s, _ := l.Deploy(build.Stack{"Sweep": build.Sweeper(l.group).With("DryRun", true).With("ServiceTimeout", 60).Behaves(Behaviour{CancelCreate: true})}.Spec("app"))
		l.equal([]any{s.Status(), strings.HasPrefix(got.PhysicalResourceId, "app-Sweep-")}, []any{"ROLLBACK_COMPLETE", true})
		l.equal(got.ResourceProperties, map[string]any{"ServiceToken": FunctionARN, "ServiceTimeout": "60", "DryRun": "true", "SecurityGroupIds": []any{l.group}})
	})
}

func TestDeliveries(t *testing.T) {
	for name, want := range map[string]int{"no-retry": 1, "duplicates": 2, "resend": 3, "resend-new-id": 3} {
		run(t, func(l *lab) {
			l.onDelete(func(event) { time.Sleep(5 * time.Minute) })
			l.equal(l.MustDeploy(l.swept().Spec("app")).Delete(), "DELETE_COMPLETE")
			time.Sleep(time.Hour)
			l.equal([]any{len(l.Requests("Delete")[0].Responses), len(l.Problems())}, []any{want, 0})
		}, variant(name))
	}
}

func TestLambdaRetriesKilledAndTimedOutInvocations(t *testing.T) {
	run(t, func(l *lab) {
		l.onDelete(func(event) {})
		s := l.MustDeploy(l.swept().Spec("app"))
		l.Inject("s3:PutObject", Kill, 1)
		l.Inject("s3:PutObject", Hang, 2)
		start := time.Now()
		l.equal(s.Delete(), "DELETE_COMPLETE")
		l.took(start, 3*time.Minute+20*time.Second, 3*time.Minute+25*time.Second)
		l.equal(len(l.Invocations()), 4)
	}, func(s *Settings) { s.FunctionTimeout = 20 * time.Second })
}

func TestChainStopsAtSixteen(t *testing.T) {
	run(t, func(l *lab) {
		l.Install(FunctionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
			me, _ := lambdacontext.FromContext(ctx)
			_, err := lambda.NewFromConfig(l.cfg).Invoke(ctx, &lambda.InvokeInput{FunctionName: &me.InvokedFunctionArn, InvocationType: "Event", Payload: payload})
			return payload, err
		}))
		out := must(lambda.NewFromConfig(l.cfg).Invoke(l.ctx, &lambda.InvokeInput{FunctionName: new("enisweep"), Payload: []byte("{}")}))
		time.Sleep(time.Hour)
		l.equal([]any{string(out.Payload), len(l.Invocations()), len(l.Problems())}, []any{"{}", 16, 1})
		l.equal(slices.ContainsFunc(l.Invocations(), func(i Invocation) bool { return i.Err != nil }), false)

		l.Install(FunctionFunc(func(context.Context, []byte) ([]byte, error) { return nil, errors.New("no") }))
		l.equal(*must(lambda.NewFromConfig(l.cfg).Invoke(l.ctx, &lambda.InvokeInput{FunctionName: new("enisweep")})).FunctionError, "Unhandled")
	})
}

const providerTemplate = `
Resources:
  Role: {Type: "AWS::IAM::Role"}
  Policy:
    Type: AWS::IAM::Policy
    Properties: {Roles: [!Ref Role], PolicyDocument: {Statement: {Effect: Allow, Action: "ec2:DescribeVpcs", Resource: "*"}}}
  Function:
    Type: AWS::Lambda::Function
    Properties: {Role: !GetAtt Role.Arn, Timeout: 60, Environment: {Variables: {MODE: test}}}
  Sweep:
    Type: Custom::EniSweeper
    Properties: {ServiceToken: !GetAtt Function.Arn}
`

func TestFunctionHasItsRolesPolicyWhileItLasts(t *testing.T) {
	for edge, want := range map[string][]any{"    DependsOn: Policy": {"", 0}, "": {"UnauthorizedOperation", 1}} {
		run(t, func(l *lab) {
			var got string
			l.Install(answering(l.World, func(ctx context.Context, _ *event, _ map[string]string) {
				time.Sleep(5 * time.Second)
				got = code(l.ec2.DescribeVpcs(ctx, nil))
				l.equal([]string{code(l.ec2.DescribeSubnets(ctx, nil)), Environment(ctx)["MODE"]}, []string{"UnauthorizedOperation", "test"})
			}))
			l.equal(l.MustDeploy(StackSpec{Template: providerTemplate + edge}).Delete(), "DELETE_COMPLETE")
			l.equal([]any{got, len(l.Problems())}, want)
		})
	}
}

func TestCloseEndsEverything(t *testing.T) {
	run(t, func(l *lab) { // synctest fails a test that leaves a goroutine behind
		l.Install(FunctionFunc(func(ctx context.Context, _ []byte) ([]byte, error) { <-ctx.Done(); return nil, ctx.Err() }))
		s := must(l.StartDeploy(l.swept().Spec("app")))
		l.After(time.Minute, func() { l.orphan() })
		l.After(time.Hour, func() { l.t.Error("ran after Close") })
		time.Sleep(2 * time.Minute)
		l.equal([]any{s.Status(), len(l.Blockers(l.group))}, []any{"CREATE_IN_PROGRESS", 1})
	})
}
