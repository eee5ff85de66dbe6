package cloud

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/enisweep/enisweep/internal/reread"
)

// ErrNoStack says that the stack does not exist in this account and Region.
const ErrNoStack = reread.PermanentError("no such stack")

// ValidationError is CloudFormation's code also for something that does not exist, which has none of its own.
const ValidationError = "ValidationError"

// EmptyAnswer is the error for an answer with nothing in it, where CloudFormation always has something to list or else gives an error.
func EmptyAnswer(operation string) error {
	return fmt.Errorf("cloudformation:%s gave an empty answer", operation)
}

// DescribeStack describes the stack with that name or id.
func DescribeStack(ctx context.Context, client *cloudformation.Client, name string) (types.Stack, error) {
	out, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	switch {
	case Is(err, ValidationError):
		return types.Stack{}, fmt.Errorf("%w: %s", ErrNoStack, name)
	case err != nil:
		return types.Stack{}, err
	case len(out.Stacks) == 0:
		return types.Stack{}, EmptyAnswer("DescribeStacks")
	}
	return out.Stacks[0], nil
}
