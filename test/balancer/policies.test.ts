import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { policies } from '../../balancer/proxy/policies/policies.js';
import { RouteCosts } from '../../balancer/proxy/policies/route-costs.js';
import { seededRandom } from '../../src/random.js';
import { cpuForecast, trackedNode } from '../health/tracked-node.js';
import { ManualClock } from '../support/manual-clock.js';

const cost = { ms: 20, hedgeAfter: 60 };
const NAMES = Object.keys(policies);
const create = (name = 'headroom') => policies[name](seededRandom(1));
const reporting = (cpu, more = {}) => trackedNode().sample(cpu, more).predict();

function answer(policy, { node }, elapsed, times, result = 'answered') {
  for (let index = 0; index < times; index++) {
    policy.learn({ node, cost, elapsed, crowd: 1, result }, 0);
  }
}

/** The share of 2,000 choices that the first candidate wins. */
function share(policy, candidates, now = 0, request = cost) {
  const wins = () => policy.pick(candidates, request, now).chosen === candidates[0];
  return Array.from({ length: 2000 }).filter(wins).length / 2000;
}

test.each(NAMES)('%s shares evenly between equal nodes', (name) => {
  expect(share(create(name), [reporting(0.2), reporting(0.2)])).toBeCloseTo(0.5, 1);
});

test.each([
  ['a busy CPU', () => reporting(0.9)],
  ['exhausted memory behind an idle CPU', () => reporting(0, { memory: 0.98 })],
  ['a host that waits on its disk', () => reporting(0.05, { iowait: 0.8 })],
  ['a disk under pressure on a host of many cores', () => reporting(0.05, { ioPressure: 0.9 })],
  ['a host whose CPU is stolen', () => reporting(0.05, { steal: 0.8 })],
  ['a starved process that looks idle', () => reporting(0.05, { cpuPressure: 0.9 })],
  ['a CPU that is forecast to get busy', () => trackedNode().sample(0.2).predict(cpuForecast(0.9))],
])('headroom avoids %s, which least-latency cannot see', (_, troubled) => {
  expect(share(create(), [troubled(), reporting(0.2)])).toBe(0);
  expect(share(create('least-latency'), [troubled(), reporting(0.2)])).toBeCloseTo(0.5, 1);
});

describe('a foreseen stall', () => {
  const inThirdSecond = () =>
    trackedNode()
      .sample(0)
      .predict(cpuForecast(0, 0, 1));

  test('is avoided at its own moment only', () => {
    const nodes = [inThirdSecond(), reporting(0)];
    const shares = [500, 1500, 2500, 3500].map((now) => share(create(), nodes, now));
    expect(shares.map((part) => Math.round(2 * part) / 2)).toEqual([0.5, 0.5, 0, 0.5]);
  });

  test('turns away a long request that would run into it', () => {
    const report = { ms: 1500, hedgeAfter: 5000 };
    expect(share(create(), [inThirdSecond(), reporting(0)], 500, report)).toBe(0);
  });

  test('outweighs good answers, and is named as the reason', () => {
    const policy = create();
    const stalling = trackedNode().sample(0).predict(cpuForecast(1));
    const queued = trackedNode({ inFlight: 10 }).sample(0).predict();
    answer(policy, stalling, 20, 9);
    expect(policy.pick([stalling, queued], cost, 0)).toEqual({
      chosen: queued,
      avoided: [stalling],
    });
    expect(policy.hasSpare(stalling.node, 0)).toBe(false);
    expect(policy.pick([reporting(0.9), reporting(0)], cost, 0).avoided).toEqual([]);
  });

  test('is no reason to queue many deep on another node', () => {
    const stalling = trackedNode().sample(0).predict(cpuForecast(1));
    const queued = trackedNode({ inFlight: 20 }).sample(0).predict();
    expect(share(create(), [stalling, queued])).toBe(1);
  });

  test('is timed to less than a second when the forecaster names it', () => {
    const start = new ManualClock().wall();
    const stalls = [{ from: start + 1700, to: start + 2300, depth: 0.8, margin: 100 }];
    const stalling = trackedNode()
      .sample(0)
      .predict({ ...cpuForecast(0, 0.3, 0.3), stalls });
    const shares = [1300, 1650, 2000, 2500].map((now) =>
      share(create(), [stalling, reporting(0)], now),
    );
    expect(shares.map((part) => Math.round(2 * part) / 2)).toEqual([0.5, 0, 0, 0.5]);
  });
});

describe.each(NAMES)('under %s', (name) => {
  /** The first of five nodes' traffic, as a share of an even split, with `open` requests in flight. */
  function keptShare(first, open) {
    const policy = create(name);
    const nodes = [first, ...Array.from({ length: 4 }, () => reporting(0))];
    const flying: (typeof first)[] = [];
    let won = 0;
    for (let request = 0; request < 5000; request++) {
      const { chosen } = policy.pick(nodes, cost, 0);
      if (chosen === first) won++;
      chosen.node.load.inFlight++;
      if (flying.push(chosen) > open) flying.shift().node.load.inFlight--;
    }
    return won / 1000;
  }

  test.each([0, 3, 12, 30])('a penalty takes its share with %i requests in flight', (open) => {
    for (const penalty of [0.4, 0.6, 1]) {
      const kept = keptShare(reporting(0).penalise(penalty), open);
      expect(Math.abs(kept - (1 - penalty))).toBeLessThan(0.09);
    }
  });

  test('a node in slow start gets its share', () => {
    const ramping = Object.assign(reporting(0), { breaker: { share: () => 0.2 } });
    expect(keptShare(ramping, 0)).toBeCloseTo(0.2, 1);
  });

  test('nodes that all have the full penalty share the traffic', () => {
    const nodes = [reporting(0).penalise(1), reporting(0).penalise(1)];
    expect(share(create(name), nodes)).toBeCloseTo(0.5, 1);
  });

  test('every node of a large fleet is used', () => {
    const [policy, nodes] = [create(name), Array.from({ length: 100 }, () => trackedNode())];
    const used = Array.from({ length: 3000 }, () => policy.pick(nodes, cost, 0).chosen);
    expect(new Set(used).size).toBe(100);
  });
});

test('headroom lets a busy host help once the others have queues', () => {
  const queued = trackedNode({ inFlight: 16 }).sample(0).predict();
  expect(share(create(), [reporting(0.9), queued])).toBe(1);
});

test('headroom prefers to queue behind a cheap request than behind a costly one', () => {
  const nodes = [20, 3000].map((work) => {
    const candidate = trackedNode({ cores: 1 });
    candidate.node.load.begin(work, 0);
    return candidate;
  });
  expect(share(create(), nodes)).toBeGreaterThan(0.8);
});

test('answers overrule what an agent says of the present, either way', () => {
  const policy = create();
  const [saysIdle, saysBusy] = [reporting(0), reporting(0.9)];
  answer(policy, saysIdle, 200, 8);
  answer(policy, saysBusy, 20, 8);
  expect(share(policy, [saysBusy, saysIdle])).toBe(1);
});

describe.each(['headroom', 'least-latency'])('with no agent, %s', (name) => {
  test.each([
    ['answers slowly', 200, 'answered'],
    ['fails fast', 1, 'failed'],
  ])('avoids a node that %s, for a while', (_, elapsed, result) => {
    const policy = create(name);
    const nodes = [trackedNode(), trackedNode()];
    answer(policy, nodes[0], elapsed, 3, result);
    expect(share(policy, nodes, 1000)).toBe(0);
    expect(share(policy, nodes, 10_000)).toBeCloseTo(0.5, 1);
  });

  test('does not favour a node for refusing quickly', () => {
    const policy = create(name);
    const nodes = [trackedNode(), trackedNode()];
    answer(policy, nodes[0], 1, 9, 'inconclusive');
    expect(share(policy, nodes)).toBeCloseTo(0.5, 1);
  });
});

test('a hedge goes only to a node that is neither full nor slow', () => {
  const nodes = [trackedNode({ inFlight: 2 }), trackedNode({ inFlight: 3 }), reporting(0.8)];
  expect(nodes.map(({ node }) => create().hasSpare(node, 0))).toEqual([true, false, false]);
});

test('residual-share follows the ratio of forecast residual load', () => {
  const nodes = [reporting(0.25, { memory: 0.25 }), reporting(0.75, { memory: 0.75 })];
  expect(share(create('residual-share'), nodes)).toBeCloseTo(0.75, 1);
});

test('each route learns its own cost, which a slow answer barely moves and errors never do', () => {
  const costs = new RouteCosts();
  const [cheap, heavy] = [costs.of({ route: 'cheap' }), costs.of({ route: 'heavy' })];
  const learn = (cost, elapsed, result = 'answered') =>
    costs.learn({ node: trackedNode().node, cost, elapsed, crowd: 1, result });
  for (let index = 0; index < 50; index++) {
    learn(cheap, 20);
    learn(heavy, 3000);
    learn(heavy, 1, 'failed');
  }
  learn(cheap, 3000);
  expect(cheap.ms).toBeLessThan(21);
  expect(heavy.ms).toBeCloseTo(3000);
  expect(heavy.hedgeAfter).toBeGreaterThan(3000);
});

test('whatever agents and answers say, a hopelessly queued node is not preferred', () => {
  const fraction = fc.double({ min: 0, max: 1, noNaN: true });
  const result = fc.constantFrom('answered', 'failed', 'inconclusive');
  const step = fc.tuple(fraction, fraction, fraction, fc.nat(60_000), fc.nat(5000), result);
  const name = fc.constantFrom('headroom', 'least-latency');
  const holds = fc.property(name, fc.array(step), (name, steps) => {
    const clock = new ManualClock();
    const [policy, tried] = [create(name), trackedNode({ clock })];
    const queued = trackedNode({ inFlight: 1e9 });
    for (const [cpu, memory, depth, elapsed, wait, result] of steps) {
      clock.advance(wait);
      const stalls = [{ from: clock.wall() + wait, to: clock.wall() + elapsed, depth }];
      tried.sample(cpu, { memory }).predict({ ...cpuForecast(depth), stalls });
      tried.node.load.workDone += elapsed;
      policy.learn({ node: tried.node, cost, elapsed, crowd: 1, result }, clock.now());
      const request = { ms: elapsed, hedgeAfter: 0 };
      expect(policy.pick([queued, tried], request, clock.now()).chosen).toBe(tried);
    }
  });
  fc.assert(holds, { seed: 1 });
});
