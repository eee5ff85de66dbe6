Description: A subnet, and a security group whose id is exported.

Parameters:
  Vpc: {Type: String}
  SubnetCidr: {Type: String}
  ExportName: {Type: String}

Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties: {VpcId: !Ref Vpc, GroupDescription: enisweep test}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: !Ref SubnetCidr}

Outputs:
  Group: {Value: !Ref Group, Export: {Name: !Ref ExportName}}
  Subnet: {Value: !Ref Subnet}
