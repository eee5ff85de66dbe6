Description: A security group and a subnet that a second attempt at the deletion retains, and their sweeper.

Parameters:
  Vpc: {Type: String}
  SubnetCidr: {Type: String}
  ServiceToken: {Type: String}

Resources:
  # The clean-up finds these two by their tag once the stack is deleted.
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref Vpc
      GroupDescription: enisweep test
      Tags: [{Key: "enisweep:test-retained-from", Value: !Ref "AWS::StackId"}]
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !Ref SubnetCidr
      Tags: [{Key: "enisweep:test-retained-from", Value: !Ref "AWS::StackId"}]
  Sweeper:
    Type: Custom::EniSweeper
    Properties: {ServiceToken: !Ref ServiceToken, ServiceTimeout: 900, SecurityGroupIds: [!Ref Group], SubnetIds: [!Ref Subnet]}

Outputs:
  Group: {Value: !Ref Group}
  Subnet: {Value: !Ref Subnet}
