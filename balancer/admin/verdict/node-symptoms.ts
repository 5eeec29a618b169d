import { MAIN } from '../../../src/chains/adapter.js';
import { LOW_RESIDUAL } from '../../../src/residual-load.js';
import type { Errors } from '../traffic/error-rate.js';
import type { Severity, Symptom } from './conditions.js';
import type { LedgerFacts, NodeFacts, PoolFacts, ReplicaFacts } from './facts.js';
import { describeErrors, failedShare, percent } from './failures.js';

const FINE = new Set(['healthy', 'unknown']);
/** States that pass by themselves. Any other keeps the node out until someone acts. */
const PASSING = new Set(['behind', 'booting', 'syncing', 'resting', 'throttled']);

/** Clients can provoke errors, so a few do not count against a node. */
const FAILING_SHARE = 0.25;
export const BUDGET_WARNING = 0.8;
const BUSY_CPU = 0.85;
/** A busy host must win back this much more, or one that hovers at a limit would never count. */
const BUSY_MARGIN = 0.1;
const FULL_MEMORY = 0.95;
/** Longer than the short jobs that routing steps around without anyone's help. */
const BUSY_AFTER_MS = 8000;

/** How long a block may take to reach a healthy node, even one that polls for it once a block. */
export const replicationMs = ({ blockTimeMs }: LedgerFacts): number =>
  2 * Math.min(blockTimeMs, 30_000) + 2000;

/** It holds the served block, or lacks only one that is still on its way. */
export function keepsUp({ state, lag }: ReplicaFacts, ledger: LedgerFacts): boolean {
  if (state === 'healthy' || lag === 0) return true;
  return lag === 1 && state !== 'frozen' && ledger.idleMs < replicationMs(ledger);
}

/** Whether probes show that nothing can be asked of it. */
export const isAway = (replica: ReplicaFacts | undefined): boolean =>
  replica?.state === 'down' || replica?.state === 'booting';

type Sign = Omit<Symptom, 'pool' | 'node'>;

/** What is wrong with a node: by probes on each ledger, by its answers, and by its agent. */
export function nodeSymptoms(
  node: NodeFacts,
  pool: PoolFacts,
  errors: ReadonlyMap<string, Errors>,
  wasBusy: boolean,
): Symptom[] {
  const signs = [probed(node, pool), failing(node, pool, errors), ...reported(node, wasBusy)];
  return signs.flatMap((sign) => (sign ? { ...sign, pool: pool.name, node: node.name } : []));
}

/** A node is as well as its worst ledger. */
function probed(node: NodeFacts, pool: PoolFacts): Sign | undefined {
  const troubles = pool.ledgers.flatMap((ledger) => {
    const replica = node.ledgers[ledger.name] as ReplicaFacts;
    const { state } = replica;
    if (FINE.has(state) || (state === 'behind' && keepsUp(replica, ledger))) return [];
    const severity: Severity = PASSING.has(state) ? 'warn' : 'bad';
    const reason = restartOrder(node, ledger, pool) ?? replica.reason;
    return { ledger, state, severity, reason, afterMs: patience(replica, ledger) };
  });
  const [worst] = troubles.sort(
    (a, b) => Number(b.severity === 'bad') - Number(a.severity === 'bad') || a.afterMs - b.afterMs,
  );
  if (!worst) return undefined;
  const { state, severity, afterMs } = worst;
  const alike = troubles.filter(({ reason }) => reason === worst.reason);
  const isEverywhere = alike.length === pool.ledgers.length;
  const reasons = troubles.map(({ reason, ledger }) => `${reason} (${ledger.name})`);
  return {
    topic: 'probes',
    kind: state,
    severity,
    afterMs,
    ledger: isEverywhere && alike.length > 1 ? undefined : worst.ledger.name,
    reason: `${node.name} ${isEverywhere ? worst.reason : reasons.join(', and ')}`,
    ending: `${node.name} ${state === 'quarantined' ? 'agrees with the other nodes' : 'passes its probes'} again`,
    isOnRecord: state === 'quarantined',
  };
}

function patience({ state, lag }: ReplicaFacts, ledger: LedgerFacts): number {
  if (state === 'throttled' || state === 'syncing') return 5000;
  if (state !== 'behind') return 0;
  const isFarBehind = (lag ?? 0) * ledger.blockTimeMs > 3 * replicationMs(ledger);
  return isFarBehind ? 0 : replicationMs(ledger);
}

/** A side chain that starts while its forger's is dead just dies again. */
function restartOrder(node: NodeFacts, ledger: LedgerFacts, pool: PoolFacts): string | undefined {
  const { name, writers } = ledger;
  const hasLostIt = node.ledgers[name]?.state === 'down' && !isAway(node.ledgers[MAIN]);
  if (!hasLostIt) return undefined;
  const forgers = pool.nodes.filter((other) => writers.includes(other.name));
  const [forger] = forgers;
  if (!forger || !forgers.every(({ ledgers }) => isAway(ledgers[name]))) {
    return undefined;
  }
  if (forger.ledgers[name]?.state === 'booting') {
    return `has lost this side chain: wait until its forger ${forger.name} has started, and then restart ${node.name}`;
  }
  return forgers.includes(node)
    ? 'has lost the side chain that it forges: restart it first, before any other node'
    : `has lost this side chain, as has its forger: restart ${forger.name} first, and only then ${node.name}`;
}

function failing(
  { name, ledgers }: NodeFacts,
  pool: PoolFacts,
  errors: ReadonlyMap<string, Errors>,
): Sign | undefined {
  const sign = (ledger: string, severity: Severity, reason: string): Sign => ({
    topic: 'answers',
    kind: 'failing',
    severity,
    ledger,
    reason: `${name} ${reason}${pool.ledgers.length > 1 ? ` (${ledger})` : ''}`,
    ending: `${name} has stopped failing requests`,
  });
  const [worst] = [...errors].sort(([, a], [, b]) => failedShare(b) - failedShare(a));
  if (worst && failedShare(worst[1]) >= FAILING_SHARE) {
    return sign(worst[0], 'bad', `failed ${describeErrors(worst[1], 'requests')}`);
  }
  // Errors on one route would be lost among its good answers on the others.
  for (const [ledger, { failingRoutes }] of Object.entries(ledgers)) {
    if (failingRoutes.length === 0) continue;
    return sign(
      ledger,
      'warn',
      `alone gives errors on ${failingRoutes.slice(0, 3).join(', ')}, and is passed over there`,
    );
  }
  return undefined;
}

/** Undefined while the host has room. */
function describeLoad(
  { cpu, memory, residual, cpuLost }: NodeFacts,
  margin: number,
): string | undefined {
  if (cpu === null || memory === null || residual === null) return undefined;
  if (cpu >= BUSY_CPU - margin || memory >= FULL_MEMORY || residual < LOW_RESIDUAL + margin) {
    return `its host uses ${percent(cpu)} of its CPU and ${percent(memory)} of its memory`;
  }
  if (cpuLost === null || cpuLost < BUSY_CPU - margin) return undefined;
  return `${percent(cpuLost)} of its CPU goes to other work, steal and waiting on disk`;
}

function* reported(node: NodeFacts, wasBusy: boolean): Generator<Sign> {
  const { name, anomalies, penalty, agent, warnings, memoryWarning, budget } = node;
  const sign = (kind: string, reason: string): Sign => {
    return { topic: kind, kind, severity: 'warn', reason: `${name} ${reason}` };
  };
  const load = describeLoad(node, wasBusy ? BUSY_MARGIN : 0);
  if (load !== undefined) {
    const ending = `${name} has headroom again`;
    yield { ...sign('busy', `is busy: ${load}`), afterMs: BUSY_AFTER_MS, ending };
  }
  if (warnings.length > 0) {
    const reason = `${name}: ${warnings.join('; ')}`;
    yield {
      ...sign('module-warning', ''),
      reason,
      ending: `The health modules of ${name} have no more warnings`,
    };
  }
  if (memoryWarning !== null) {
    const eased = penalty > 0 ? `. It loses ${percent(penalty)} of its traffic` : '';
    const ending = `${name} is no longer heading for its memory limit`;
    yield { ...sign('memory', memoryWarning + eased), ending };
  }
  if (budget?.perDay && budget.spentToday >= BUDGET_WARNING * budget.perDay) {
    const reason = `has used ${percent(budget.spentToday / budget.perDay)} of today's ${budget.perDay} requests`;
    yield { ...sign('budget', reason), ending: `${name} is within its budget again` };
  }
  // An oddity that costs no traffic is listed with the node, and is no mark against it.
  if (penalty > 0 && (memoryWarning === null || anomalies.length > 0)) {
    const cause = anomalies[0] ? `: ${anomalies[0].message}` : '';
    yield sign('anomaly', `loses ${percent(penalty)} of its traffic for an anomaly${cause}`);
  }
  if (agent === 'silent') {
    const reason = 'is routed by latency alone, as its agent has gone silent';
    yield { ...sign('agent-silent', reason), afterMs: 2000 };
  }
}
