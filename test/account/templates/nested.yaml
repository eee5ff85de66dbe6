Description: A root stack whose security group, subnet and sweeper are in a nested stack.

Parameters:
  Bucket: {Type: String}
  Vpc: {Type: String}
  SubnetCidr: {Type: String}
  ServiceToken: {Type: String}

Resources:
  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub https://${Bucket}.s3.${AWS::Region}.${AWS::URLSuffix}/one-group.yaml
      Parameters: {Vpc: !Ref Vpc, SubnetCidr: !Ref SubnetCidr, ServiceToken: !Ref ServiceToken}

Outputs:
  Group: {Value: !GetAtt Child.Outputs.Group}
  Subnet: {Value: !GetAtt Child.Outputs.Subnet}
