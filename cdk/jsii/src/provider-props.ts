import * as iam from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import * as logs from 'aws-cdk-lib/aws-logs';

/** Configures a stack's own provider. Any of these can be changed later. */
export interface ProviderProps {
  /**
   * The function's execution role. The sweepers' policy is attached to it, unless it is immutable.
   *
   * @default - a new role with only that policy
   */
  readonly role?: iam.IRole;

  /**
   * The new role's permissions boundary. It cannot be combined with `role`.
   *
   * @default - the stack's, if it has one
   */
  readonly permissionsBoundary?: iam.IManagedPolicy;

  /**
   * Receives the function's logs. Give a retained group to keep the record of what was removed.
   *
   * @default - a new group that keeps events for a month and is deleted with the stack
   */
  readonly logGroup?: logs.ILogGroup;

  /**
   * The function, built for linux/arm64.
   *
   * @default - the one in this package
   */
  readonly code?: lambda.Code;
}
