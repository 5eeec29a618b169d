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

const REPORT = { share: 0.005, ms: 3000 };
/** The mean work of a query when reports are mixed in. */
export const MEAN_MS_WITH_REPORTS = REPORT.share * REPORT.ms + (1 - REPORT.share) * RECORD_MS;

/** Mixes in a few reports of 3 s, which are tallied as `reports`. */
export function withReports(usual: (random: Random) => Query): (random: Random) => Query {
  const path = `${SIDE_CHAIN}/reports/yearly`;
  const report = { path, headers: { 'x-sim-work': `${REPORT.ms}` }, group: 'reports' };
  return (random) => (random() < REPORT.share ? report : usual(random));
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
