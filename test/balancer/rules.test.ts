// The routing rules by themselves, on generated fleets and an injected clock.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CircuitBreaker } from '../../balancer/upstream/circuit-breaker.js';
import { ChainTime } from '../../balancer/consensus/chain-time.js';
import { UpstreamNode } from '../../balancer/upstream/node.js';
import { Replica } from '../../balancer/consensus/replica.js';
import { rule } from '../../balancer/consensus/ruling.js';
import { SlotTrust } from '../../balancer/consensus/slot-trust.js';
import { NodeHealth } from '../../balancer/health/node-health.js';
import { Budget } from '../../balancer/proxy/budget.js';
import { choose } from '../../balancer/proxy/choose.js';
import { policies } from '../../balancer/proxy/policies/policies.js';
import { seededRandom } from '../../src/random.js';
import { ManualClock } from '../support/manual-clock.js';

const BLOCK_TIME = 10_000;
const TOP = 100;
const seeded = { seed: 1, numRuns: 300 };

function replicaOf(name: string, config = {}) {
  const settings = { name, keeps: {}, backup: false, ...config };
  const replica = new Replica(
    new UpstreamNode(settings as never, {} as never, new NodeHealth(), {} as never),
  );
  replica.absence = undefined;
  return replica;
}

/** A tip whose blocks from `forkAt` on are its own. Block `TOP` is new. */
function tipOf(clock: ManualClock, height: number, forkAt = Infinity, network = 'ours') {
  const idAt = (at: number) => `${at >= forkAt ? 'rival' : 'trunk'}-${at}`;
  const ids = new Map(Array.from({ length: 2 * TOP }, (_, at) => [at, idAt(at)]));
  const time = clock.wall() - Math.max(0, TOP - height) * BLOCK_TIME;
  return { head: { height, id: idAt(height), time }, network, ids };
}

test('one wrong node never wins against the nodes that hold the served block', () => {
  const wrongTip = fc.oneof(
    fc.record({
      height: fc.integer({ min: 90, max: 150 }),
      forkAt: fc.integer({ min: 1, max: 90 }),
    }),
    fc.record({ height: fc.integer({ min: 1, max: 150 }), network: fc.constant('theirs') }),
    fc.record({ height: fc.integer({ min: 120, max: 9e6 }) }),
  ) as fc.Arbitrary<{ height: number; forkAt?: number; network?: string }>;
  fc.assert(
    fc.property(
      fc.array(fc.nat(60), { maxLength: 5 }),
      wrongTip,
      fc.nat(6),
      (lags, wrong, place) => {
        const clock = new ManualClock();
        const honest = [0, ...lags].map((lag, index) =>
          Object.assign(replicaOf(`n${index}`), { tip: tipOf(clock, TOP - lag) }),
        );
        const tip = tipOf(clock, wrong.height, wrong.forkAt, wrong.network);
        const odd = Object.assign(replicaOf('odd'), { tip });
        const { standings, change } = rule({
          replicas: honest.toSpliced(place, 0, odd),
          served: { tip: tipOf(clock, TOP), idle: 0 },
          holders: new Set([honest[0]!]),
          network: undefined,
          finalityDepth: 5,
          time: new ChainTime(clock, BLOCK_TIME),
          wantId: () => undefined,
        });
        expect(change).toBeUndefined();
        expect(standings.get(odd)).not.toBe('credible');
        expect(honest.map((replica) => standings.get(replica))).toEqual(
          honest.map(() => 'credible'),
        );
      },
    ),
    seeded,
  );
});

test.each(Object.keys(policies))(
  '%s chooses a node exactly when one has the height and room',
  (name) => {
    const node = fc.record({
      height: fc.integer({ min: -1, max: 5 }),
      inFlight: fc.nat(4),
      penalty: fc.constantFrom(0, 0.5, 1),
    });
    fc.assert(
      fc.property(
        fc.array(node, { maxLength: 20 }),
        fc.nat(5),
        fc.nat(19),
        (nodes, needed, start) => {
          const replicas = nodes.map(({ height, inFlight, penalty }, index) => {
            const replica = Object.assign(replicaOf(`n${index}`), { height });
            replica.node.load.inFlight = inFlight;
            replica.node.health.signals = { ...replica.node.health.signals, penalty };
            return replica;
          });
          const demand = {
            call: { kind: 'read' },
            cost: { ms: 5, hedgeAfter: 50 },
            needed,
            preferred: needed,
            maxInFlight: 4,
          };
          const policy = policies[name as keyof typeof policies](seededRandom(1));
          const choice = choose(replicas, demand as never, policy, 0, start);

          const highEnough = replicas.filter(({ height }) => height >= needed);
          const withRoom = highEnough.filter(({ node }) => node.load.inFlight < 4);
          if (withRoom.length > 0) expect(withRoom).toContain(choice);
          else expect(choice).toBe(highEnough.length > 0 ? 'full' : undefined);
        },
      ),
      seeded,
    );
  },
);

describe('a slot is trusted to hold no further block', () => {
  function start() {
    const clock = new ManualClock();
    const slots = new SlotTrust(clock, new ChainTime(clock, BLOCK_TIME));
    let height = 0;
    const forge = (after: number) => {
      clock.advance(after);
      const slotEnd = clock.wall() - (clock.wall() % BLOCK_TIME) + BLOCK_TIME;
      const head = { height: ++height, id: `${height}`, slotEnd };
      slots.observe(head);
      return head;
    };
    return { clock, slots, forge };
  }

  test('only after the chain has kept to its slots, and until just before the next', () => {
    const { clock, slots, forge } = start();
    expect(slots.isSealed(forge(100), 0)).toBe(false);
    const head = forge(BLOCK_TIME);
    expect(slots.isSealed(head, 0)).toBe(true);
    expect(slots.isSealed(head, 9_600)).toBe(false);
    clock.advance(9_500);
    expect(slots.isSealed(head, 0)).toBe(false);
  });

  test('no longer once two blocks have shared a slot', () => {
    const { slots, forge } = start();
    for (const after of [100, BLOCK_TIME, 1000]) forge(after);
    expect(slots.isSealed(forge(BLOCK_TIME), 0)).toBe(false);
  });
});

test('a breaker rests a node after five faults, for longer after a relapse, and eases it back', () => {
  const breaker = new CircuitBreaker();
  for (let fault = 0; fault < 4; fault++) breaker.failed(0);
  expect(breaker.isResting(0)).toBe(false);
  breaker.failed(0);
  expect([breaker.isResting(999), breaker.isResting(1000)]).toEqual([true, false]);
  breaker.failed(1000);
  expect([breaker.isResting(2999), breaker.isResting(3000)]).toEqual([true, false]);
  expect([3000, 7000, 13_000].map((now) => breaker.share(now))).toEqual([0.1, 0.5, 1]);
});

test('a budget allows its burst, and then its share of the traffic', () => {
  const budget = new Budget({ perRequest: 0.25, perSecond: 1, burst: 10 });
  const allowed = Array.from({ length: 1000 }, () => (budget.earn(), budget.spend(0)));
  expect(allowed.filter(Boolean)).toHaveLength(259);
});
