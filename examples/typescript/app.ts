// A function in a VPC, swept by the shared provider that is exported as "enisweep".
import { App, CustomResource, Fn, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as lambda from 'aws-cdk-lib/aws-lambda';

/** Clears a VPC of the current stack, its subnets and the given groups before they are deleted. */
function sweep(vpc: ec2.Vpc, groups: ec2.ISecurityGroup[]): CustomResource {
  const subnets: ec2.ISubnet[] = [...vpc.publicSubnets, ...vpc.privateSubnets, ...vpc.isolatedSubnets];
  const sweeper = new CustomResource(Stack.of(vpc), `${vpc.node.id}Sweeper`, {
    resourceType: 'Custom::EniSweeper',
    serviceToken: Fn.importValue('enisweep'),
    properties: {
      VpcId: vpc.vpcId,
      SubnetIds: subnets.map((subnet: ec2.ISubnet): string => subnet.subnetId),
      SecurityGroupIds: groups.map((group: ec2.ISecurityGroup): string => group.securityGroupId),
    },
  });
  // Public addresses block the gateway's detachment. Depend on that one resource, never on
  // the whole VPC, which would keep its NAT gateways until after the sweep.
  sweeper.node.addDependency(...vpc.node.children.filter((child): boolean => child instanceof ec2.CfnVPCGatewayAttachment));
  return sweeper;
}

const stack = new Stack(new App(), 'TypeScript');
const vpc = new ec2.Vpc(stack, 'Vpc', { natGateways: 1 });
const group = new ec2.SecurityGroup(stack, 'Group', { vpc });

new lambda.Function(stack, 'Api', {
  vpc,
  securityGroups: [group],
  runtime: lambda.Runtime.NODEJS_24_X,
  handler: 'index.handler',
  code: lambda.Code.fromInline('exports.handler = async () => "hello"'),
});

sweep(vpc, [group]);
