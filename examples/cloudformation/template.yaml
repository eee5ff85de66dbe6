AWSTemplateFormatVersion: "2010-09-09"
Description: A function in its own VPC, swept by the shared provider that is exported as "enisweep".

Resources:
  Sweeper:
    Type: Custom::EniSweeper
    Properties:
      ServiceToken: !ImportValue enisweep
      VpcId: !Ref Vpc
      # Naming these too keeps CloudFormation from trying to delete them before they are clear.
      SubnetIds: [!Ref Subnet]
      SecurityGroupIds: [!Ref Group]

  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.0.0.0/16

  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.0.0.0/24

  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: For the function
      VpcId: !Ref Vpc

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole

  Api:
    Type: AWS::Lambda::Function
    Properties:
      Role: !GetAtt ApiRole.Arn
      Runtime: nodejs24.x
      Handler: index.handler
      Code:
        ZipFile: exports.handler = async () => "hello"
      VpcConfig:
        SubnetIds: [!Ref Subnet]
        SecurityGroupIds: [!Ref Group]
