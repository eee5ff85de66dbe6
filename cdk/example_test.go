package cdk_test

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/jsii-runtime-go"

	"github.com/enisweep/enisweep/cdk"
)

func ExampleAttach() {
	stack := awscdk.NewStack(awscdk.NewApp(nil), jsii.String("App"), nil)
	cdk.Attach(stack, nil)
	awsec2.NewVpc(stack, jsii.String("Vpc"), nil)
}

func ExampleNewSweeper() {
	stack := awscdk.NewStack(awscdk.NewApp(nil), jsii.String("App"), nil)
	cdk.NewSweeper(stack, jsii.String("Sweep"), &cdk.SweeperProps{
		Vpc:      awsec2.NewVpc(stack, jsii.String("Vpc"), nil),
		MaxWait:  awscdk.Duration_Hours(jsii.Number(9)),
		Provider: cdk.Provider_FromServiceToken(awscdk.Fn_ImportValue(jsii.String("enisweep"))),
	})
}
