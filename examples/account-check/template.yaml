AWSTemplateFormatVersion: "2010-09-09"
Description: An empty VPC with a sweeper, for docs/account-check.md. Nothing in it is billed by the hour.

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.255.0.0/24

  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.255.0.0/25

  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: enisweep check
      VpcId: !Ref Vpc

  Sweeper:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: ../../template.yaml
      Parameters:
        VpcId: !Ref Vpc
        SubnetIds: !Ref Subnet
        SecurityGroupIds: !Ref Group

Outputs:
  VpcId:
    Value: !Ref Vpc
  SubnetId:
    Value: !Ref Subnet
  GroupId:
    Value: !Ref Group
