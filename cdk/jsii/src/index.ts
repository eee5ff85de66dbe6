export { AlsoDelete, Outcome, SweeperProps } from './props';
export { Provider } from './provider';
export { ProviderProps } from './provider-props';
export { Sweeper } from './sweeper';
