package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
)

// The simulator has no variant for some assumptions. These tests change the suite's own requests,
// or the responses to them, so that it meets a CloudFormation which behaves otherwise.

// onRequest has f see each of the suite's requests of one type. If f returns an error, that is the response.
func onRequest[Input any](f func(*Input) error) func(*world) {
	return intercept(func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		if input, ok := in.Parameters.(*Input); ok {
			if err := f(input); err != nil {
				return middleware.InitializeOutput{}, middleware.Metadata{}, err
			}
		}
		return next.HandleInitialize(ctx, in)
	})
}

// onResponse has f see each response of one type before the suite does.
func onResponse[Output any](f func(*Output)) func(*world) {
	return intercept(func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		if output, ok := out.Result.(*Output); ok && err == nil {
			f(output)
		}
		return out, metadata, err
	})
}

func intercept(f func(context.Context, middleware.InitializeInput, middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error)) func(*world) {
	return func(w *world) {
		w.apiOptions = append(w.apiOptions, func(s *middleware.Stack) error {
			return s.Initialize.Add(middleware.InitializeMiddlewareFunc("Difference", f), middleware.Before)
		})
	}
}

func onEvent(f func(*cfn.StackEvent)) func(*world) {
	return onResponse(func(out *cloudformation.DescribeStackEventsOutput) {
		for i := range out.StackEvents {
			f(&out.StackEvents[i])
		}
	})
}

// onCancelledStack has f see the stack of the scenario cancel once its deletion has been cancelled.
func onCancelledStack(f func(*cfn.Stack)) func(*world) {
	return onResponse(func(out *cloudformation.DescribeStacksOutput) {
		if st := &out.Stacks[0]; strings.Contains(aws.ToString(st.StackStatusReason), "in use by") {
			f(st)
		}
	})
}

// refuseOnce answers the first DeleteStack that matches with a ValidationError. The clean-up's later ones go through.
func refuseOnce(matches func(*cloudformation.DeleteStackInput) bool) func(*world) {
	refused := false
	return onRequest(func(in *cloudformation.DeleteStackInput) error {
		if refused || !matches(in) {
			return nil
		}
		refused = true
		return &smithy.GenericAPIError{Code: "ValidationError", Message: "refused by the test"}
	})
}

func retainsNetwork(in *cloudformation.DeleteStackInput) bool {
	return slices.Equal(in.RetainResources, retainedResources)
}

func TestADifferenceRefutesItsAssumption(t *testing.T) {
	for name, row := range map[string]struct {
		only    string
		refutes assumption
		seen    string
		differ  func(*world)
	}{
		"no event has the token": {"refusal", eventsCarryToken, "on 0 of the root stack's", onRequest(func(in *cloudformation.DeleteStackInput) error {
			in.ClientRequestToken = nil
			return nil
		})},
		"a nested stack's events lack the token": {"refusal", eventsCarryToken, "on 0 of the nested stack's", onEvent(func(e *cfn.StackEvent) {
			if strings.Contains(*e.StackName, "-Enisweep-") {
				e.ClientRequestToken = nil
			}
		})},

		"only a resource that has failed can be retained": {"retain", retainIsUnseen, "refused by the test", refuseOnce(retainsNetwork)},
		"the resources show at once what is retained": {"retain", retainIsUnseen, "what was retained: true", onResponse(func(out *cloudformation.ListStackResourcesOutput) {
			for i, r := range out.StackResourceSummaries {
				if *r.LogicalResourceId == "Subnet" {
					out.StackResourceSummaries[i].ResourceStatus = cfn.ResourceStatusDeleteSkipped
				}
			}
		})},
		"the events show at once what is retained": {"retain", retainIsUnseen, "its events did: true", onEvent(func(e *cfn.StackEvent) {
			if *e.LogicalResourceId == "Sweeper" && e.ResourceStatus == cfn.ResourceStatusDeleteInProgress {
				e.LogicalResourceId, e.ResourceStatus = new("Subnet"), cfn.ResourceStatusDeleteSkipped
			}
		})},

		"an import makes DeleteStack fail": {"cancel", importCancels, "refused by the test", refuseOnce(func(*cloudformation.DeleteStackInput) bool { return true })},
		"a resource's deletion begins before the cancellation": {"cancel", importCancels, "a resource had an event: true", onEvent(func(e *cfn.StackEvent) {
			if e.ResourceStatus == cfn.ResourceStatusDeleteInProgress {
				e.LogicalResourceId = new("Subnet")
			}
		})},
		"a cancelled deletion ends as DELETE_FAILED": {"cancel", importCancels, "it ended as DELETE_FAILED", onCancelledStack(func(st *cfn.Stack) {
			st.StackStatus = cfn.StackStatusDeleteFailed
		})},
		"the reason does not name the importer": {"cancel", importCancels, "is in use`", onCancelledStack(func(st *cfn.Stack) {
			st.StackStatusReason = new(*st.StackName + "-export is in use")
		})},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(t *testing.T, w *world) {
				row.differ(w)
				out, err := w.run(t.Context(), options{only: row.only})
				_, rest, _ := strings.Cut(out, fmt.Sprintf("| %s | REFUTED |", row.refutes))
				if seen, _, _ := strings.Cut(rest, "\n"); err == nil || !strings.Contains(seen, row.seen) || strings.Count(out, "| REFUTED |") != 1 {
					t.Errorf("%v\n%s", err, out)
				}
				w.isAsBefore()
			})
		})
	}
}

// The sweeper then takes the second attempt for a first, and removes an ENI from the retained subnet.
func TestAnInheritedTokenFailsTheRetainingRetry(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		var earlier string
		onRequest(func(in *cloudformation.DeleteStackInput) error {
			if retainsNetwork(in) {
				in.ClientRequestToken = new(earlier + "0") // The simulator refuses a token that it has seen.
			}
			earlier = aws.ToString(in.ClientRequestToken)
			return nil
		})(w)
		if out, err := w.run(t.Context(), options{only: "retain"}); err == nil || !strings.Contains(out, "was deleted, and should have been left") {
			t.Errorf("%v\n%s", err, out)
		}
		w.isAsBefore()
	})
}

func TestAnInterruptionDuringTheRetainingRetryLeavesNothing(t *testing.T) {
	inWorld(t, nil, func(t *testing.T, w *world) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		// The suite lists a stack's resources only while the second attempt is under way.
		onResponse(func(*cloudformation.ListStackResourcesOutput) { interrupt() })(w)
		if out, _ := w.run(ctx, options{only: "retain"}); !strings.Contains(out, "| retain | interrupted |") || !strings.Contains(out, "nothing is left") {
			t.Error(out)
		}
		w.isAsBefore()
	})
}
