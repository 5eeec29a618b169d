import type { Random } from '../../src/random.js';
import type { Query } from '../harness/traffic.js';

export const SIDE_CHAIN = '/api/chains/records';
export const RECORD_MS = 40;
const SPREAD = 0.5;

/** Asks the node for a log-normal amount of work with this mean. No balancer reads the header. */
export function work(random: Random, meanMs: number): Record<string, string> {
  const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return { 'x-sim-work': (meanMs * Math.exp(SPREAD * normal - SPREAD ** 2 / 2)).toFixed(1) };
}

const anyone = (random: Random): number => Math.floor(random() * 1e6);

export function recordRead(random: Random): Query {
  const path = `${SIDE_CHAIN}/records/patient-${anyone(random)}`;
  return { path, headers: work(random, RECORD_MS), ledger: 'records' };
}

/** Costs the node nothing, and carries credentials so that no cache may answer it. */
export function balanceRead(random: Random): Query {
  const path = `/api/accounts/getBalance?address=A${anyone(random)}`;
  return { path, headers: { authorization: 'Bearer wallet' }, ledger: 'main' };
}

/** One of a hundred final blocks, which any cache may answer. */
export function oldBlockRead(random: Random): Query {
  return { path: `/api/v2/blocks/${1000 + Math.floor(random() * 100)}` };
}
