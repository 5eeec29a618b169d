import { formatDuration } from '../../src/duration.js';
import type { Fleet } from '../consensus/fleet.js';
import type { Ledger } from '../consensus/ledger.js';
import { headroomWarning } from '../health/outlook.js';

/** Well over the error of reading a clock through a busy node's answers. */
const CLOCK_TOLERANCE_MS = 10_000;

export function canServe(ledger: Ledger): boolean {
  return ledger.best >= ledger.floor && ledger.best >= 0;
}

/** Idle nodes that are drained or kept in reserve would hide a shortage on the rest. */
export function headroomShortage({ nodes }: Fleet): string | undefined {
  const working = nodes.filter(({ drained, config }) => !drained && !config.backup);
  return headroomWarning(working.map(({ health }) => health));
}

/** What an operator should know of a pool, beyond the state of each node. */
export function* fleetWarnings(fleet: Fleet): Generator<string> {
  for (const ledger of fleet.ledgers.values()) {
    if (ledger.isOpen) yield* ledgerWarnings(ledger, fleet);
  }

  const headroom = headroomShortage(fleet);
  if (headroom !== undefined) yield headroom;

  const off = fleet.nodes.filter((node) => Math.abs(node.clockOffset) > CLOCK_TOLERANCE_MS);
  const gap = (ms: number): string =>
    `${formatDuration(Math.abs(ms))} ${ms > 0 ? 'ahead of' : 'behind'}`;
  if (off.length > 1 && off.length === fleet.nodes.length) {
    yield `The balancer's clock is ${gap(-fleet.time.fleetOffset)} the nodes'`;
    return;
  }
  for (const { name, clockOffset } of off) {
    yield `The clock of ${name} is ${gap(clockOffset)} the balancer's`;
  }
}

function* ledgerWarnings(ledger: Ledger, { time, nodes }: Fleet): Generator<string> {
  const { name, served, holders, clock } = ledger;
  if (holders.length === 0) {
    const outcome = canServe(ledger)
      ? 'older answers are given, as configured'
      : 'reads are refused';
    yield served.tip
      ? `${name}: no usable node holds the served height ${served.height}, so ${outcome}`
      : `${name}: no node has shown a block yet, so reads are refused`;
    return;
  }
  const idle = clock.now() - served.movedAt;
  if (!time.isRecent(served.movedAt)) {
    yield `${name}: the chain seems halted, with no new block for ${formatDuration(idle)}`;
  }
  const copies = ledger.usable.filter(({ height }) => height >= served.height - 1);
  const isLasting = copies.length === 1 || (holders.length === 1 && idle > ledger.grace);
  if (isLasting && nodes.length > 1) {
    yield `${name}: ${holders[0]?.node.name ?? ''} holds the single copy of the served height`;
  }
}
