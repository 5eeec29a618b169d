import { cosmosWorkload, evmWorkload } from '../mock-nodes/workloads.js';
import { aschWorkload } from './asch-workload.js';
import type { Workload } from './subject.js';

/** The workloads that a balancer's process can load by name. */
export const workloads: Readonly<Record<string, Workload>> = {
  asch: aschWorkload,
  evm: evmWorkload,
  rest: cosmosWorkload,
};
