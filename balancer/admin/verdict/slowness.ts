import { MAIN } from '../../../src/chains/adapter.js';
import { formatDuration } from '../../../src/duration.js';
import {
  FEWEST_LATE,
  LATE_FACTOR,
  NOTICEABLE_MS,
  SLOW_ANYWHERE_MS,
  type Latency,
} from '../traffic/latency.js';
import type { NodeTraffic } from '../traffic/traffic.js';
import type { Symptom } from './conditions.js';
import type { NodeFacts, PoolFacts } from './facts.js';
import { percent } from './failures.js';
import { isAway } from './node-symptoms.js';

/** Longer than a stall that routing steps around, or than one burst stays in the counts. */
const SLOW = { kind: 'slow', severity: 'warn', afterMs: 12_000 } as const;
/** Heavy queries land on every node alike, so a node must be late with well over half. */
const LATE_SHARE = 0.7;

/** The probe time of each node that answers. A provider's is left out, as it may be minutes old. */
function probeTimeOf({ backup, budget, ledgers, probeMs }: NodeFacts): number | undefined {
  return backup || budget || isAway(ledgers[MAIN]) ? undefined : probeMs;
}

/** The lower median, so that the slow one of two nodes does not set the standard. */
function usualProbeMs({ nodes }: PoolFacts): number {
  const times = nodes.flatMap((node) => probeTimeOf(node) ?? []).sort((a, b) => a - b);
  return times[(times.length - 1) >> 1] ?? 0;
}

export const areProbesSlow = (pool: PoolFacts): boolean => usualProbeMs(pool) >= SLOW_ANYWHERE_MS;

/** The ledgers and nodes of a pool that answer, but much more slowly than they should. */
export function slowSymptoms(
  pool: PoolFacts,
  latencies: ReadonlyMap<string, Latency>,
  trafficOf: (node: string) => NodeTraffic,
): Symptom[] {
  const symptoms: Symptom[] = [];
  for (const { name: ledger, serving } of pool.ledgers) {
    const latency = latencies.get(ledger);
    if (!serving || !latency?.isSlow) continue;
    const { lateMs, usualMs } = latency;
    const usual = usualMs === undefined ? '' : `, where ${formatDuration(usualMs)} is usual`;
    symptoms.push({
      ...SLOW,
      topic: `speed ${ledger}`,
      pool: pool.name,
      ledger,
      reason: `${ledger}: clients wait about ${formatDuration(lateMs)} for an answer${usual}`,
      ending: `${ledger}: answers are no longer slow`,
    });
  }

  const usual = usualProbeMs(pool);
  const slowProbeMs = Math.min(SLOW_ANYWHERE_MS, Math.max(NOTICEABLE_MS, LATE_FACTOR * usual));
  for (const node of pool.nodes) {
    const cause = describeSlowness(node, trafficOf(node.name), slowProbeMs);
    if (cause === undefined) continue;
    symptoms.push({
      ...SLOW,
      topic: 'speed',
      pool: pool.name,
      node: node.name,
      reason: `${node.name} is slow: ${cause}`,
      ending: `${node.name} is no longer slow`,
    });
  }
  return symptoms;
}

/** Routing soon sends a slow node very little, and then its probes are the evidence. */
function describeSlowness(
  node: NodeFacts,
  { lateness: { requests, failures: late } }: NodeTraffic,
  slowProbeMs: number,
): string | undefined {
  const probeMs = probeTimeOf(node) ?? 0;
  if (probeMs >= slowProbeMs) return `it takes ${formatDuration(probeMs)} to answer a probe`;
  if (late < FEWEST_LATE || late < LATE_SHARE * requests) return undefined;
  return `${percent(late / requests)} of its recent answers were late, or overtaken by another node's`;
}
