import type { NodeStatus, PoolStatus } from '../status.js';
import type { LedgerFacts } from './facts.js';

/** Each is a sentence without its full stop. */
export interface DrainRisks {
  /** Reads would fail or queue. */
  readonly reads: string | undefined;
  /** Writes would wait, and then be refused. An upgrade of the forger cannot avoid this. */
  readonly writes: string | undefined;
}

/** What the pool would lose if the node were drained now. */
export function drainRisks(node: NodeStatus, pool: PoolStatus): DrainRisks {
  const others = pool.nodes.filter((other) => other !== node && !other.drained);
  const inUse = pool.ledgers.filter(({ name }) => (node.ledgers[name]?.lag ?? null) !== null);
  const onlyWriter = inUse.filter(
    (ledger) =>
      ledger.writers.includes(node.name) &&
      !others.some((other) => ledger.writers.includes(other.name) && servesWell(other, ledger)),
  );
  const names = onlyWriter.map(({ name }) => name).join(' and ');
  const role = inUse.map((ledger) => readRisk(node, others, ledger)).find(Boolean);
  return {
    reads: role && `${node.name} is ${role}`,
    writes: names
      ? `${node.name} is the last writer of ${names}, so writes wait for it, and are refused if it stays away`
      : undefined,
  };
}

function readRisk(
  node: NodeStatus,
  others: readonly NodeStatus[],
  ledger: LedgerFacts,
): string | undefined {
  const { name } = ledger;
  const holds = ({ ledgers }: NodeStatus): boolean =>
    ledgers[name]?.lag === 0 && ledgers[name].state !== 'quarantined';
  const rest = others.filter((other) => servesWell(other, ledger));
  if (rest.length === 0) {
    if (!others.some(holds)) {
      return holds(node) || ledger.serving
        ? `the last holder of the served height of ${name}`
        : undefined;
    }
    return holds(node)
      ? `the last node that can serve ${name}, as the others are failing`
      : undefined;
  }
  const isBusy = ({ verdict }: NodeStatus): boolean =>
    verdict.conditions.some(({ kind }) => kind === 'busy' || kind === 'slow');
  const isLastWithRoom = rest.every(isBusy) && !isBusy(node) && servesWell(node, ledger);
  return isLastWithRoom ? `the last node of ${name} that is neither busy nor slow` : undefined;
}

/** Probes cannot see that a node fails requests, and a rested node is let back in now and then. */
function servesWell({ ledgers, verdict }: NodeStatus, { name }: LedgerFacts): boolean {
  const isFailing = verdict.conditions.some(
    ({ kind, ledger = name }) => ledger === name && (kind === 'resting' || kind === 'failing'),
  );
  return ledgers[name]?.state === 'healthy' && !isFailing;
}
