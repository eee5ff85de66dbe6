package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/check"
)

// largestTemplate has CloudFormation's limit of 500 resources. Each group depends on a function, which is the most work to place.
func largestTemplate() []byte {
	var b strings.Builder
	b.WriteString(`Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Function0: {Type: AWS::Lambda::Function}
`)
	for i := 1; i <= 166; i++ {
		fmt.Fprintf(&b, `  Subnet%[1]d:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.%[1]d.0/24}
  Group%[1]d:
    Type: AWS::EC2::SecurityGroup
    DependsOn: Function%[2]d
    Properties: {VpcId: !Ref Vpc, GroupDescription: !Sub "${AWS::StackName} %[1]d"}
  Function%[1]d:
    Type: AWS::Lambda::Function
    Properties:
      VpcConfig: {SubnetIds: [!Ref Subnet%[1]d], SecurityGroupIds: [!Ref Group%[1]d]}
`, i, i-1)
	}
	return []byte(b.String())
}

// timeToCheck returns the median of 11 runs on a folder of the largest template.
func timeToCheck(files int) (time.Duration, error) {
	dir, err := os.MkdirTemp("", "check")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for i := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yaml")), largestTemplate(), 0o600); err != nil {
			return 0, err
		}
	}
	var runs []time.Duration
	for range 11 {
		began := time.Now()
		results := check.Paths([]string{dir}, check.Options{})
		runs = append(runs, time.Since(began))
		if len(results) != files || len(results[0].Findings) == 0 {
			return 0, fmt.Errorf("the templates were not checked: %+v", results)
		}
	}
	return median(runs), nil
}

func checkTemplates() ([]row, error) {
	var took []time.Duration
	for _, files := range []int{1, 10, 100} {
		d, err := timeToCheck(files)
		if err != nil {
			return nil, err
		}
		took = append(took, d)
	}
	ratio := float64(took[2]) / float64(took[1])
	return []row{
		{"`check` of 500 resources", "under 100 ms", took[0].Round(time.Millisecond).String(), took[0] < 100*time.Millisecond},
		{"`check` of 100 such files, against 10", "10 times", fmt.Sprintf("%.1f times", ratio), ratio <= 10},
	}, nil
}
