// The package's entry point: what a health module, a chain adapter or an embedding program needs.

export {
  type Anomaly,
  type Assessment,
  type CreateHealthModule,
  FORECAST_STEPS,
  type HealthModule,
  type LoadSample,
  type LogBatch,
  type LogEvent,
  type ModuleContext,
  type NodeCondition,
  type NormalPeriod,
  type Observation,
  type Rollup,
  type Stall,
} from '../src/health/module.js';

export type * from '../src/chains/adapter.js';
export { MAIN, NodeNotReady } from '../src/chains/adapter.js';
export { type Answer, field, headerOf, jsonAnswer, jsonOf, textOf } from '../src/chains/answer.js';
export type { Batch, Call, CallKind, ChainRequest } from '../src/chains/call.js';
export * as jsonRpc from '../src/chains/jsonrpc/index.js';
export { isAmbiguous, normalizePath, queryOf } from '../src/chains/normalize-path.js';
export { type Refusal, refusals } from '../src/chains/refusal.js';
export { chains } from '../src/chains/registry.js';
export { findRule } from '../src/config/route-rules.js';

export { type LoadedConfig, loadConfig, parseConfig } from '../src/config/load-config.js';
export { UserError } from '../src/errors.js';
export type { FleetEvent } from '../src/events.js';
export { Balancer, type BalancerOptions } from './balancer.js';
