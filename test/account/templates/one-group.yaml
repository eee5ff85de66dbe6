Description: A security group, with a subnet if there is a CIDR block, and a sweeper for both if there is a service token.

Parameters:
  Vpc: {Type: String}
  SubnetCidr: {Type: String, Default: ""}
  ServiceToken: {Type: String, Default: ""}

Conditions:
  HasSubnet: !Not [!Equals [!Ref SubnetCidr, ""]]
  Swept: !Not [!Equals [!Ref ServiceToken, ""]]

Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties: {VpcId: !Ref Vpc, GroupDescription: enisweep test}
  Subnet:
    Type: AWS::EC2::Subnet
    Condition: HasSubnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: !Ref SubnetCidr}
  Sweeper:
    Type: Custom::EniSweeper
    Condition: Swept
    Properties:
      ServiceToken: !Ref ServiceToken
      ServiceTimeout: 900
      SecurityGroupIds: [!Ref Group]
      SubnetIds: !If [HasSubnet, [!Ref Subnet], !Ref AWS::NoValue]

Outputs:
  Group: {Value: !Ref Group}
  Subnet: {Condition: HasSubnet, Value: !Ref Subnet}
