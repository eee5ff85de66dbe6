import * as fs from 'node:fs';
import * as path from 'node:path';
import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import * as logs from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { misuse } from './errors';
import { ProviderProps } from './provider-props';

/** Part of the function's logical id. A custom resource's ServiceToken can never change, so neither can this. */
export const PROVIDER_ID = 'EniSweepProvider';

const FUNCTION_ZIP = path.join(__dirname, '..', 'function.zip');

/** A stack's own function, with its role and log group. */
export class OwnProvider extends Construct {
  public readonly function: lambda.Function;
  public readonly role: iam.IRole;
  public readonly logGroup: logs.ILogGroup;

  public constructor(stack: Stack, props: ProviderProps) {
    super(stack, PROVIDER_ID);
    if (props.role && props.permissionsBoundary) {
      throw misuse(this, 'permissionsBoundary applies only to a role that the provider makes. Set it on the role instead');
    }
    if (!props.code && !fs.existsSync(FUNCTION_ZIP)) {
      throw misuse(this, 'this copy of the package lacks function.zip. Install the tarball that "make dist" makes');
    }
    this.role = props.role ?? new iam.Role(this, 'Role', {
      assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com'),
      permissionsBoundary: props.permissionsBoundary,
    });
    this.logGroup = props.logGroup ?? new logs.LogGroup(this, 'Logs', {
      retention: logs.RetentionDays.ONE_MONTH,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    this.function = new lambda.Function(this, 'Function', {
      description: 'Clears what would stop security groups, subnets and VPCs from being deleted',
      code: props.code ?? lambda.Code.fromAsset(FUNCTION_ZIP),
      handler: 'bootstrap',
      runtime: lambda.Runtime.PROVIDED_AL2023,
      architecture: lambda.Architecture.ARM_64,
      memorySize: 512, // for its share of a CPU, which decoding the ENIs of a large VPC needs
      timeout: Duration.minutes(15),
      role: this.role,
      logGroup: this.logGroup,
      // It exists for this stack's deletion. Being able to invoke it should not lend anyone its role.
      environment: { ENISWEEP_DIRECT_APPLY: 'false' },
    });
  }
}
