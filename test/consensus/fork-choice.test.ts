import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChainTime } from '../../balancer/consensus/chain-time.js';
import { commitIndex } from '../../balancer/consensus/commit-index.js';
import { chooseFork } from '../../balancer/consensus/fork-choice.js';
import { holds } from '../../balancer/consensus/tip.js';
import { ManualClock } from '../support/manual-clock.js';

const BLOCK_TIME = 10_000;
const TOP = 100;
const seeded = { seed: 1, numRuns: 300 };
const clock = new ManualClock();
const time = new ChainTime({ clock, firstGuess: BLOCK_TIME, fleetOffset: 0, hasRandomGaps: false });

/** A node whose blocks from `forkAt` on are its own. Block `TOP` is new. */
function nodeAt(height: number, forkAt = Infinity, network = 'ours') {
  const idAt = (at: number) => `${at >= forkAt ? 'rival' : 'trunk'}-${at}`;
  const ids = new Map(Array.from({ length: 2 * TOP }, (_, at) => [at, idAt(at)]));
  const head = {
    height,
    id: idAt(height),
    time: clock.wall() - Math.max(0, TOP - height) * BLOCK_TIME,
  };
  return {
    tip: { head, network, ids },
    steps: [{ height, at: 0 }],
    networks: [network],
    wasForked: false,
    heldServed: height === TOP && forkAt > TOP,
    isOutvoted: false,
    isDoubted: false,
    isDiscredited: false,
    capacity: 2,
  };
}

test('one wrong node never wins against the nodes that hold the served block', () => {
  const wrongTip = fc.oneof(
    fc.record({
      height: fc.integer({ min: 90, max: 150 }),
      forkAt: fc.integer({ min: 1, max: 90 }),
    }),
    fc.record({ height: fc.integer({ min: 1, max: 150 }), network: fc.constant('theirs') }),
    fc.record({ height: fc.integer({ min: 50_000, max: 9e6 }) }),
  ) as fc.Arbitrary<{ height: number; forkAt?: number; network?: string }>;
  const lagsOfOthers = fc.array(fc.nat(60), { maxLength: 5 });
  fc.assert(
    fc.property(lagsOfOthers, wrongTip, fc.nat(6), (lags, wrong, place) => {
      const honest = [0, ...lags].map((lag) => nodeAt(TOP - lag));
      const odd = nodeAt(wrong.height, wrong.forkAt, wrong.network);
      const { standings, reversal } = chooseFork({
        voters: honest.toSpliced(place, 0, odd),
        configured: honest.length + 1,
        served: { tip: nodeAt(TOP).tip, idle: 0, holders: 1, unheld: 0 },
        network: undefined,
        finalityDepth: 5,
        time,
      });
      expect(reversal).toBeUndefined();
      expect(standings.get(odd)).not.toBe('credible');
      expect(honest.map((node) => standings.get(node))).toEqual(honest.map(() => 'credible'));
    }),
    seeded,
  );
});

test('a lone rival does not win while an id is still being looked up', () => {
  const rival = nodeAt(TOP + 4, TOP - 1);
  rival.tip.ids.delete(TOP + 1);
  const { standings, reversal } = chooseFork({
    voters: [rival, nodeAt(TOP + 1), nodeAt(TOP + 1)],
    configured: 3,
    served: { tip: nodeAt(TOP).tip, idle: 0, holders: 2, unheld: 0 },
    network: undefined,
    finalityDepth: 5,
    time,
  });
  expect([reversal, standings.get(rival)]).toEqual([undefined, 'forked']);
});

test('while all tips are current, the commit index is the highest block with enough copies', () => {
  const leads = fc.array(fc.nat(4), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(leads, fc.integer({ min: 1, max: 4 }), fc.nat(12), (ahead, copies, pinned) => {
      const members = ahead.toSorted((a, b) => b - a).map((lead) => nodeAt(TOP + lead));
      const { highest, roomy } = commitIndex({
        members,
        rivals: 0,
        served: nodeAt(TOP).tip,
        copies,
        mayLowerCopies: true,
        demand: { pinned, all: pinned },
        time,
      });
      expect(highest!.head).toEqual(members[Math.min(copies, members.length) - 1]!.tip.head);
      expect(roomy!.head.height).toBeLessThanOrEqual(highest!.head.height);
      const cores = 2 * members.filter(({ tip }) => holds(tip, roomy!)).length;
      expect(cores).toBeGreaterThanOrEqual(Math.min(pinned, 2 * members.length));
    }),
    seeded,
  );
});
