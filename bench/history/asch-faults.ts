import { setTimeout as sleep } from 'node:timers/promises';
import type { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import type { Faults } from '../../src/simulator/node-state.js';
import type { SimulatedNode } from '../../src/simulator/simulated-node.js';
import type { FaultyFleet } from './ledger-faults.js';
import { pick, type Fault } from './subject.js';

const TEN_MINUTES_MS = 600_000;
/** The clients' own requests. A node that fails only these still passes its probes. */
const CLIENT_REQUESTS = /^PUT |^POST |getBalance|\/records\/(records|entries|reports|export)/;

/** The faults that are particular to Asch nodes. */
export function aschFaults(chain: SimulatedChain, fleet: FaultyFleet<SimulatedNode>): Fault[] {
  const { blockTime } = fleet;
  const misbehaves = (name: string, faults: Faults, traits: Partial<Fault> = {}): Fault => {
    const start = fleet.untilRestart((node) => (node.faults = faults));
    return { name, strikes: 'one', start, ...traits };
  };
  const ofForger = { strikes: 'forger' } as const;
  const die = fleet.each((node) => node.stop());

  const promotion: Fault = {
    name: 'the forger dies, and a follower is promoted',
    strikes: 'all',
    mayFall: true,
    async start([forger = '', heir = '', ...others], stage) {
      await die([forger], stage);
      await sleep(blockTime);
      // Keys are read at the start, and the other followers must be pointed at the new forger.
      await die([heir, ...others], stage);
      await stage.seenDown([heir]);
      await fleet.each((node) => chain.promote(node))([heir], stage);
      await fleet.each((node) => (node.heal(), node.start()))([heir, ...others], stage);
    },
  };

  return [
    misbehaves('boots', { booting: true }),
    misbehaves('syncs', { syncing: true }),
    misbehaves('loses its side chain', { sideChain: 'dead' }),
    misbehaves('is slower than a block', { slowMs: 1.2 * blockTime }),
    misbehaves('hangs', { answer: 'hang' }),
    misbehaves('cannot read its database', { storageError: true }),
    misbehaves('alters records', { alters: () => true }),
    ...(['html', 'cut-off', 'reset', 'drop'] as const).map((answer) =>
      misbehaves(`answers clients with ${answer}`, { answer, only: CLIENT_REQUESTS }),
    ),
    {
      name: 'has a wrong clock',
      strikes: 'one',
      start: fleet.each((node, random) => {
        node.faults = { clockOffsetMs: pick([TEN_MINUTES_MS, -TEN_MINUTES_MS], random) };
      }),
    },
    {
      name: "the forger's clock is fast",
      strikes: 'none',
      start() {
        for (const ledger of ['main', 'records'] as const)
          chain[ledger].forgeEarly(0.15 * blockTime);
        const forger = fleet.nodes.find((node) => node.forges('main')) as SimulatedNode;
        forger.faults = { clockOffsetMs: 0.15 * blockTime };
      },
    },
    { name: 'the forger restarts', strikes: 'forger', start: die },
    misbehaves('the forger drops writes', { answer: 'drop', only: /^(PUT|POST) / }, ofForger),
    misbehaves('the forger resets writes', { answer: 'reset', only: /^(PUT|POST) / }, ofForger),
    {
      name: "the forger's side chain dies, and takes the followers' with it",
      strikes: 'all',
      ledger: 'records',
      start: ([forger = ''], stage) =>
        fleet.each((node) => (node.faults = { sideChain: 'dead' }))([forger], stage),
    },
    {
      name: 'the side chain has late or stuck followers',
      strikes: 'all-but-one',
      ledger: 'records',
      start: fleet.each(({ records }, random) =>
        random() < 0.3 ? records.freeze() : records.delay(2 * blockTime * random()),
      ),
    },
    promotion,
  ];
}
