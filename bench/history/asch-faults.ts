import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../src/random.js';
import type { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import type { Faults } from '../../src/simulator/node-state.js';
import type { SimulatedNode } from '../../src/simulator/simulated-node.js';
import { pick, type Fault, type Stage } from './subject.js';

const LEDGERS = ['main', 'records'] as const;
const ABSURD_HEIGHT = 9e6;
const HEIGHT_AFTER_RESET = 20;
const TEN_MINUTES_MS = 600_000;
/** The clients' own requests. A node that fails only these still passes its probes. */
const CLIENT_REQUESTS = /^PUT |getBalance|\/records\/records\/|\/reports\//;

type Change = (node: SimulatedNode, random: Random) => unknown;

/** Every fault of a chain or node that the balancer must ride out. */
export function aschFaults(chain: SimulatedChain, fleet: readonly SimulatedNode[]): Fault[] {
  const { blockTime } = chain.options;
  const named = (names: readonly string[]): SimulatedNode[] =>
    fleet.filter(({ name }) => names.includes(name));
  const each =
    (change: Change): Fault['start'] =>
    (names, { random }) =>
      Promise.all(named(names).map(async (node) => await change(node, random)));
  const ofOne = (name: string, change: Change, ledger?: string): Fault => {
    return { name, strikes: 'one', ledger, start: each(change) };
  };
  const misbehaves = (name: string, faults: Faults, ledger?: string): Fault =>
    ofOne(name, (node) => (node.faults = faults), ledger);

  // Within a sealed slot an answer is trusted from the head known before sending. So a height
  // jumps back, or past the slot, only as on a real node: while its process is down.
  const whileDown = async (
    names: readonly string[],
    stage: Stage,
    change: () => unknown,
  ): Promise<void> => {
    await Promise.all(named(names).map((node) => node.stop()));
    await stage.seenDown(names);
    await change();
    await Promise.all(named(names).map((node) => node.start()));
  };
  const restarts = (name: string, change: Change): Fault => ({
    name,
    strikes: 'one',
    start: (names, stage) => whileDown(names, stage, () => each(change)(names, stage)),
  });
  const rewrites = (name: string, change: () => void): Fault => ({
    name,
    strikes: 'all',
    mayFall: true,
    start: (names, stage) => whileDown(names, stage, change),
  });
  const onBoth = (change: (ledger: (typeof LEDGERS)[number]) => void): void =>
    LEDGERS.forEach(change);
  const drift: Change = (node, random) =>
    onBoth((ledger) => node[ledger].fallBehind(pick([1, 2, 3], random)));

  return [
    ofOne('dies', (node) => node.stop()),
    ofOne('falls behind', drift),
    ofOne('freezes', (node) => onBoth((ledger) => node[ledger].freeze())),
    ofOne('forks', (node, random) => node.main.fork(pick([1, 3], random), node.name), 'main'),
    restarts('rolls back', (node) => onBoth((ledger) => node[ledger].lag(8))),
    restarts('joins another network', (node) => onBoth((one) => node[one].joinOtherNetwork())),
    restarts('reports an absurd height', (node) =>
      onBoth((one) => node[one].freeze(ABSURD_HEIGHT)),
    ),
    misbehaves('boots', { booting: true }),
    misbehaves('syncs', { syncing: true }),
    misbehaves('loses its side chain', { sideChain: 'dead' }, 'records'),
    misbehaves('is slower than a block', { slowMs: 1.2 * blockTime }),
    misbehaves('hangs', { answer: 'hang' }),
    ofOne('has a wrong clock', (node, random) => {
      node.faults = { clockOffsetMs: pick([TEN_MINUTES_MS, -TEN_MINUTES_MS], random) };
    }),
    ...(['html', 'cut-off', 'reset', 'drop'] as const).map((answer) =>
      misbehaves(`answers clients with ${answer}`, { answer, only: CLIENT_REQUESTS }),
    ),
    { name: 'all but one die', strikes: 'all-but-one', start: each((node) => node.stop()) },
    { name: 'all but one fall behind', strikes: 'all-but-one', start: each(drift) },
    {
      name: 'the side chain has late or stuck followers',
      strikes: 'all-but-one',
      ledger: 'records',
      start: each(({ records }, random) =>
        random() < 0.3 ? records.freeze() : records.delay(2 * blockTime * random()),
      ),
    },
    {
      name: 'blocks arrive late',
      strikes: 'all-but-one',
      start: each((node, random) => onBoth((one) => node[one].delay(blockTime * random()))),
    },
    {
      name: 'the only up-to-date node dies',
      strikes: 'all',
      mayFall: true,
      async start([leader = '', ...followers], stage) {
        await each(drift)(followers, stage);
        await sleep(3 * blockTime);
        await each((node) => node.stop())([leader], stage);
      },
    },
    {
      name: 'the side chain dies everywhere',
      strikes: 'all',
      ledger: 'records',
      start: each((node) => (node.faults = { sideChain: 'dead' })),
    },
    {
      name: 'the chain halts',
      strikes: 'none',
      start: () => onBoth((ledger) => chain[ledger].halt()),
    },
    rewrites('the chain rolls back', () => onBoth((ledger) => chain[ledger].rollBack(6))),
    rewrites('the chain is reset', () => onBoth((one) => chain[one].reset(HEIGHT_AFTER_RESET))),
  ];
}
