import { formatDuration } from '../../../src/duration.js';
import type { Errors } from '../traffic/error-rate.js';
import type { Symptom } from './conditions.js';
import type { LedgerFacts, PoolFacts, ReplicaFacts } from './facts.js';
import { describeErrors, failedShare } from './failures.js';
import { keepsUp, replicationMs } from './node-symptoms.js';

/** What clients got, by ledger. */
export interface ClientErrors {
  readonly reads: ReadonlyMap<string, Errors>;
  readonly writes: ReadonlyMap<string, Errors>;
}

/** The topic of whether a ledger's reads are answered. */
export const READS = 'reads';

const NOTICED_SHARE = 0.02;
const GRAVE_SHARE = 0.2;
const TOTAL_SHARE = 0.9;
/** A burst of failures from one batch, or a node's last gasp, is over sooner. */
const FAILING_AFTER_MS = 1000;
const SETTLING_MS = 3000;
/** Well over the error of reading a clock through a busy node's answers. */
const CLOCK_TOLERANCE_MS = 10_000;

type Sign = Omit<Symptom, 'pool'>;

/** What is wrong with a pool, beyond the state of each node. */
export function poolSymptoms(
  pool: PoolFacts,
  errors: ClientErrors,
  takesTraffic: boolean,
): Symptom[] {
  const signs = pool.ledgers
    .filter(({ probed }) => probed)
    .flatMap((ledger) =>
      [
        reads(ledger, pool, errors.reads.get(ledger.name), takesTraffic),
        writes(ledger, pool, errors.writes.get(ledger.name)),
        halted(ledger),
        singleCopy(ledger, pool),
      ].flatMap((sign) =>
        sign
          ? {
              ...sign,
              topic: `${sign.topic} ${ledger.name}`,
              ledger: ledger.name,
              reason: `${ledger.name}: ${sign.reason}`,
              ending: sign.ending && `${ledger.name}: ${sign.ending}`,
            }
          : [],
      ),
    );
  return [...signs, ...headroom(pool), ...clocks(pool)].map((sign) => ({
    ...sign,
    pool: pool.name,
  }));
}

/** The copies of a ledger on the nodes that are neither drained nor set aside. */
function working(
  { name }: LedgerFacts,
  { nodes }: PoolFacts,
): { node: string; replica: ReplicaFacts }[] {
  return nodes
    .filter(({ drained, ledgers }) => !drained && ledgers[name]?.state !== 'quarantined')
    .map((node) => ({ node: node.name, replica: node.ledgers[name] as ReplicaFacts }));
}

function reads(
  ledger: LedgerFacts,
  pool: PoolFacts,
  errors: Errors | undefined,
  takesTraffic: boolean,
): Sign | undefined {
  const { serving, servedHeight, holders } = ledger;
  const base = { topic: READS, ending: 'reads are answered again' };
  const down = (reason: string): Sign => ({
    ...base,
    kind: 'not-serving',
    severity: 'bad',
    reason,
  });
  const unheld = `no usable node holds the served height ${servedHeight ?? 0}`;
  if (!takesTraffic) return down('the balancer has lost its shared store, so reads are refused');
  if (!serving) {
    const cause = servedHeight === null ? 'no node has shown a block yet' : unheld;
    // Sound nodes are only waiting to be compared, or for their block to be saved.
    const isSettling = working(ledger, pool).some(
      ({ replica: { state } }) => state === 'healthy' || state === 'unknown',
    );
    return { ...down(`${cause}, so reads are refused`), afterMs: isSettling ? SETTLING_MS : 0 };
  }

  const share = errors ? failedShare(errors) : 0;
  if (errors && share >= NOTICED_SHARE) {
    const reason = `${describeErrors(errors, 'reads')} failed`;
    if (share >= TOTAL_SHARE) return { ...down(reason), afterMs: FAILING_AFTER_MS };
    const severity = share >= GRAVE_SHARE ? 'bad' : 'warn';
    return { ...base, kind: 'failing', severity, reason, afterMs: FAILING_AFTER_MS };
  }
  if (holders > 0 || working(ledger, pool).some(({ replica }) => keepsUp(replica, ledger)))
    return undefined;
  const reason = `${unheld}, so older answers are given, as configured`;
  return { ...base, kind: 'stale', severity: 'warn', reason, ending: 'answers are current again' };
}

function writes(
  ledger: LedgerFacts,
  pool: PoolFacts,
  errors: Errors | undefined,
): Sign | undefined {
  const { writers, serving } = ledger;
  const base = { topic: 'writes', ending: 'writes are taken again', afterMs: FAILING_AFTER_MS };
  const hasWriter = working(ledger, pool).some(
    ({ node, replica: { lag, state } }) =>
      writers.includes(node) && (lag !== null || state === 'healthy'),
  );
  if (serving && writers.length > 0 && !hasWriter) {
    const reason = `writes cannot reach a block until ${writers.join(' or ')} is back in service`;
    return { ...base, kind: 'no-writer', severity: 'bad', reason };
  }
  const share = errors ? failedShare(errors) : 0;
  if (!errors || share < NOTICED_SHARE) return undefined;
  const reason = `${describeErrors(errors, 'writes')} failed`;
  return { ...base, kind: 'failing', severity: share >= GRAVE_SHARE ? 'bad' : 'warn', reason };
}

function halted({ holders, idleMs, haltedAfterMs }: LedgerFacts): Sign | undefined {
  if (holders === 0 || idleMs < haltedAfterMs) return undefined;
  const reason = `the chain seems halted, with no new block for ${formatDuration(idleMs)}`;
  return { topic: 'blocks', kind: 'halted', severity: 'warn', reason, ending: 'blocks come again' };
}

/** One node is always first with a block, so this counts only when the others do not follow. */
function singleCopy(ledger: LedgerFacts, pool: PoolFacts): Sign | undefined {
  const [only, second] = working(ledger, pool).filter(({ replica }) => keepsUp(replica, ledger));
  if (!only || second || pool.nodes.length === 1) return undefined;
  return {
    topic: 'copies',
    kind: 'single-copy',
    severity: 'warn',
    afterMs: replicationMs(ledger),
    reason: `${only.node} holds the single copy of the served height that is in service`,
    ending: 'the served height no longer rests on one node',
  };
}

function headroom({ headroomWarning: reason }: PoolFacts): Sign[] {
  const ending = 'No shortage of headroom is expected any more';
  return reason ? [{ topic: 'headroom', kind: 'headroom', severity: 'warn', reason, ending }] : [];
}

function clocks({ nodes }: PoolFacts): Sign[] {
  const off = nodes.filter(({ clockOffsetMs }) => Math.abs(clockOffsetMs) > CLOCK_TOLERANCE_MS);
  const sign = (clock: string, aheadMs: number, other: string): Sign => ({
    topic: clock,
    kind: 'clock',
    severity: 'warn',
    reason: `${clock} is ${formatDuration(Math.abs(aheadMs))} ${aheadMs > 0 ? 'ahead of' : 'behind'} ${other}`,
    ending: `${clock} agrees with ${other} again`,
  });
  if (off.length > 1 && off.length === nodes.length) {
    const offsets = off.map(({ clockOffsetMs }) => clockOffsetMs).sort((a, b) => a - b);
    return [sign("The balancer's clock", -(offsets[off.length >> 1] ?? 0), "the nodes'")];
  }
  return off.map((node) => sign(`The clock of ${node.name}`, node.clockOffsetMs, "the balancer's"));
}
