AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A function in an existing VPC, with enisweep as a nested application.

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>

Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: For the function
      VpcId: !Ref VpcId

  Api:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: nodejs24.x
      Handler: index.handler
      InlineCode: exports.handler = async () => "hello"
      VpcConfig:
        SubnetIds: !Ref SubnetIds
        SecurityGroupIds: [!Ref Group]

  Sweeper:
    Type: AWS::Serverless::Application
    Properties:
      Location: ../../template.yaml
      Parameters:
        SecurityGroupIds: !Ref Group
        AllowedVpcIds: !Ref VpcId
        # The function exists for this stack's deletion. Being able to invoke it should not let anyone sweep the rest of the VPC.
        DirectApply: "false"
