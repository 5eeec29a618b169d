import { MAIN, type ChainAdapter } from '../../src/chains/adapter.js';
import { formatDuration } from '../../src/duration.js';
import { list } from '../../src/prose.js';
import {
  forgersOf,
  hasGrown,
  isLongHalted,
  liveCopies,
  topHeight,
  type Examination,
  type LedgerFacts,
} from './examination.js';
import type { Finding } from './finding.js';

/** In a shorter watch, a ledger or a follower that did not move may only not have been due to. */
const TELLING_BLOCKS = 2.5;

interface Context {
  readonly seen: Examination;
  readonly adapter: ChainAdapter;
  readonly blockTime: number;
}

/** Who forges a ledger, whether it grows, and whether each follower keeps a true copy. */
export function checkLedger(ledger: LedgerFacts, context: Context): Finding[] {
  const findings = [
    ...checkForging(ledger, context),
    ...checkSideForger(ledger, context),
    ...checkPools(ledger),
    ...checkFailures(ledger, context),
    ...checkFollowers(ledger, context),
  ];
  return findings.map((finding) => ({ ledger: ledger.name, ...finding }));
}

const namesOf = (copies: readonly { node: string }[]): string[] => copies.map(({ node }) => node);

const mainOf = ({ ledgers }: Examination): LedgerFacts =>
  ledgers.find(({ name }) => name === MAIN) as LedgerFacts;

function isTelling({ seen, adapter, blockTime }: Context): boolean {
  return adapter.hasRandomGaps === true || seen.watched >= TELLING_BLOCKS * blockTime;
}

/** The nodes that may forge a ledger on which no forger answers, the likeliest alone if known. */
function absentForgers(ledger: LedgerFacts, { seen, adapter }: Context): string[] {
  if (!adapter.writeRole || forgersOf(ledger).length > 0 || hasGrown(ledger)) return [];
  const failing = namesOf(ledger.copies.filter(({ failure }) => failure));
  const mainForgers = namesOf(forgersOf(mainOf(seen))).filter((name) => failing.includes(name));
  if (mainForgers.length > 0) return mainForgers;
  const unreachable = seen.nodes.filter((node) => node.failure && !node.isOnOtherNetwork);
  return unreachable.length > 0 ? unreachable.map(({ config }) => config.name) : failing;
}

function* checkForging(ledger: LedgerFacts, context: Context): Generator<Finding> {
  const { seen, adapter, blockTime } = context;
  const { name } = ledger;
  const live = liveCopies(ledger);
  const absent = absentForgers(ledger, context);
  if (absent.length > 0) {
    const which = absent.length === 1 ? list(absent) : `the one of ${list(absent)} that forges it`;
    yield {
      check: 'no-forger',
      nodes: absent,
      message: `No node that answers forges ${name}, so no write to it can reach a block.`,
      advice: `Restart ${which} before any other node, and wait until ${name} grows. If it is lost for good, promote a follower.`,
    };
  } else if (live.length === 0 || adapter.hasRandomGaps) {
    return;
  } else if (hasGrown(ledger)) {
    if (live.some(({ role }) => role !== 'dead-end')) return;
    yield {
      check: 'no-forger',
      nodes: [],
      message: `${name} grows, but no node of the pool forges it or passes writes on, so every write to it is refused.`,
      advice: 'Add its forger to the pool.',
    };
  } else if (isTelling(context) || isLongHalted(ledger, blockTime, seen.endedAt)) {
    const forgers = namesOf(forgersOf(ledger));
    const message = `${name} stayed at height ${topHeight(ledger, 'last')} on every node for ${formatDuration(seen.watched)}.`;
    // A chain that names no forger may make blocks only on demand.
    yield adapter.writeRole
      ? {
          check: 'halted',
          nodes: forgers,
          message,
          advice: `Check the secrets, the clock and the log of ${list(forgers) || 'the node that should forge it'}.`,
        }
      : {
          check: 'idle',
          nodes: [],
          message,
          advice: "Unless it makes blocks only on demand, check the nodes' peers and logs.",
        };
  }
}

/** A side chain's forger is told only by being first, as the quickest of some followers also is. */
function* checkSideForger(ledger: LedgerFacts, { seen }: Context): Generator<Finding> {
  const forgers = namesOf(forgersOf(ledger));
  if (forgers.length === 0 || forgersOf(mainOf(seen)).length > 0) return;
  yield {
    check: 'forger-unsure',
    nodes: forgers,
    message: `${list(forgers)} gets each block of ${ledger.name} first, but no node of the pool was seen to forge ${MAIN}.`,
    advice: `Make sure that ${list(forgers)} has the secrets of ${ledger.name}. If not, add the node that does.`,
  };
}

function* checkPools(ledger: LedgerFacts): Generator<Finding> {
  const forger = list(namesOf(forgersOf(ledger))) || 'the forger, once it is back';
  for (const { node, stranded } of ledger.copies) {
    if (stranded.length === 0) continue;
    const count = stranded.length === 1 ? '1 transaction' : `${stranded.length} transactions`;
    yield {
      check: 'stranded-writes',
      nodes: [node],
      transactions: stranded,
      message: `${node} holds ${count} for ${ledger.name} that no forger has.`,
      advice: `Do not restart ${node} yet, as that empties its pool. Copy them from it and send them to ${forger}. Clients should write only through the balancer.`,
    };
  }
}

function* checkFailures(ledger: LedgerFacts, context: Context): Generator<Finding> {
  const absent = absentForgers(ledger, context);
  const main = mainOf(context.seen);
  for (const [index, { node, failure }] of ledger.copies.entries()) {
    // A node that fails as a whole is reported once.
    const isRepeat = ledger !== main && main.copies[index]?.failure !== undefined;
    if (!failure || isRepeat || (absent.length === 1 && absent[0] === node)) continue;
    const when = absent.length > 0 ? `Only once ${ledger.name} grows again, restart` : 'Restart';
    yield {
      check: failure.passesByItself ? 'not-ready' : 'down',
      nodes: [node],
      message: `On ${ledger.name}, ${node} ${failure.reason}.`,
      advice: failure.passesByItself ? 'Wait, and check again.' : `${when} ${node}.`,
    };
  }
}

function* checkFollowers(ledger: LedgerFacts, context: Context): Generator<Finding> {
  const { name } = ledger;
  for (const { node, first, last, forkedAt } of liveCopies(ledger)) {
    const lag = topHeight(ledger, 'last') - last.height;
    if (forkedAt !== undefined) {
      yield {
        check: 'forked',
        nodes: [node],
        message: `${node} is on another branch of ${name}: its block ${forkedAt} differs.`,
        advice: `If it does not rejoin within a few blocks, stop ${node} and replace its data with a copy from a node that agrees with the rest.`,
      };
    } else if (last.height >= topHeight(ledger, 'first')) {
      continue;
    } else if (last.height > first.height) {
      yield {
        check: 'not-ready',
        nodes: [node],
        message: `${node} follows ${name}, but is still ${lag} behind.`,
        advice: 'Wait, and check again.',
      };
    } else if (isTelling(context)) {
      yield {
        check: 'not-replicating',
        nodes: [node],
        message: `${node} does not replicate ${name}: it stayed at height ${last.height}, ${lag} behind.`,
        advice: context.adapter.adviseStuck?.(name, last.height) ?? 'Check its peers and its log.',
      };
    }
  }
}
