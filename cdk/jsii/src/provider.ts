import { Construct } from 'constructs';
import { misuse } from './errors';
import { Planner } from './planner';
import { ProviderProps } from './provider-props';

/** The Lambda function behind a sweeper. */
export class Provider {
  /**
   * Configures the one provider that serves the scope's top-level stack and the stacks nested in it.
   *
   * It is needed only to set props, and must come before their sweepers.
   */
  public static inStack(scope: Construct, props: ProviderProps = {}): Provider {
    const planner = Planner.of(scope);
    if (planner.provider) {
      throw misuse(scope, 'the stack already has a provider. Call Provider.inStack once, before Sweeper.attach and new Sweeper');
    }
    return new Provider(planner.addProvider(props).function.functionArn, planner);
  }

  /**
   * Uses a function that is deployed elsewhere in the same Region, such as template.yaml's shared provider.
   *
   * Its role is not changed.
   */
  public static fromServiceToken(serviceToken: string): Provider {
    if (!serviceToken) {
      throw new Error("enisweep: Provider.fromServiceToken needs the function's ARN, or Fn.importValue of its export");
    }
    return new Provider(serviceToken);
  }

  /** The function's ARN. */
  public readonly serviceToken: string;

  /**
   * The planner of the stack whose own provider this is.
   *
   * @internal
   */
  public readonly _planner?: object;

  private constructor(serviceToken: string, planner?: object) {
    this.serviceToken = serviceToken;
    this._planner = planner;
  }
}
