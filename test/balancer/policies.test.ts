import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NodeLoad } from '../../balancer/upstream/node-load.js';
import { NodeHealth } from '../../balancer/health/node-health.js';
import { policies } from '../../balancer/proxy/policies/policies.js';
import { RouteCosts } from '../../balancer/proxy/policies/route-costs.js';
import { seededRandom } from '../../src/random.js';
import { DEFAULT_WEIGHTS, residualLoad } from '../../src/residual-load.js';

const cost = { ms: 20, hedgeAfter: 60 };
const create = (name = 'headroom') => policies[name](seededRandom(1), DEFAULT_WEIGHTS);

function report(node, cpu, memory = 0.4, forecastCpu = cpu) {
  node.health.sample = { type: 'sample', at: 0, cpu, memory, residual: residualLoad(cpu, memory) };
  node.health.forecast = [residualLoad(forecastCpu, memory)];
  return node;
}

function nodeWith({ cores = 4, inFlight = 0 } = {}) {
  return { cores, load: Object.assign(new NodeLoad(), { inFlight }), health: new NodeHealth() };
}

function answer(policy, node, elapsed, times, now = 0) {
  for (let index = 0; index < times; index++) {
    policy.learn({ node, cost, elapsed, crowd: 1, isComplete: true }, now);
  }
}

/** The share of 1,000 choices between two nodes that the first wins. */
function share(policy, first, second, now = 0) {
  const wins = () => policy.price(first, cost, now) < policy.price(second, cost, now);
  return Array.from({ length: 1000 }).filter(wins).length / 1000;
}

test.each(Object.keys(policies))('%s shares evenly between equal nodes', (name) => {
  const [a, b] = [report(nodeWith(), 0.2), report(nodeWith(), 0.2)];
  expect(share(create(name), a, b)).toBeCloseTo(0.5, 1);
});

test.each([
  ['a busy CPU', [0.9]],
  ['exhausted memory behind an idle CPU', [0, 0.98]],
  ['a CPU that is forecast to get busy', [0.2, 0.4, 0.9]],
])('headroom avoids %s, which least-latency cannot see', (_, load) => {
  const [troubled, well] = [report(nodeWith(), ...load), report(nodeWith(), 0.2)];
  expect(share(create(), troubled, well)).toBe(0);
  expect(share(create('least-latency'), troubled, well)).toBeCloseTo(0.5, 1);
});

test('headroom lets a busy host help once the others have queues', () => {
  const queued = report(nodeWith({ inFlight: 16 }), 0);
  expect(share(create(), report(nodeWith(), 0.9), queued)).toBe(1);
});

test('headroom prefers to queue behind a cheap request than behind a costly one', () => {
  const [cheap, costly] = [20, 3000].map((work) => {
    const node = nodeWith({ cores: 1, inFlight: 1 });
    node.load.work = work;
    return node;
  });
  expect(share(create(), cheap, costly)).toBeGreaterThan(0.8);
});

test("headroom does not hold the balancer's own traffic against a node", () => {
  const policy = create();
  const [ours, theirs] = [report(nodeWith(), 0), report(nodeWith(), 0)];
  share(policy, ours, theirs);
  ours.load.workDone = 0.8 * ours.cores * 1000;
  expect(share(policy, report(ours, 0.8), report(theirs, 0.5), 1000)).toBe(1);
});

test('answers overrule an agent, either way', () => {
  const policy = create();
  const [saysIdle, saysBusy] = [report(nodeWith(), 0), report(nodeWith(), 0.9)];
  answer(policy, saysIdle, 200, 8);
  answer(policy, saysBusy, 20, 8);
  expect(share(policy, saysBusy, saysIdle)).toBe(1);
});

test.each(['headroom', 'least-latency'])(
  '%s avoids a slow node with no agent, for a while',
  (name) => {
    const policy = create(name);
    const [slow, other] = [nodeWith(), nodeWith()];
    answer(policy, slow, 200, 3);
    expect(share(policy, slow, other, 1000)).toBe(0);
    expect(share(policy, slow, other, 10_000)).toBeCloseTo(0.5, 1);
  },
);

test('a hedge goes only to a node that is neither full nor slow', () => {
  const nodes = [nodeWith({ inFlight: 2 }), nodeWith({ inFlight: 3 }), report(nodeWith(), 0.8)];
  expect(nodes.map((node) => create().hasSpare(node, 0))).toEqual([true, false, false]);
});

test('residual-share follows the ratio of forecast residual load', () => {
  const [a, b] = [report(nodeWith(), 0.25, 0.25), report(nodeWith(), 0.75, 0.75)];
  expect(share(create('residual-share'), a, b)).toBeCloseTo(0.75, 1);
});

test('each route learns its own cost, and one slow answer barely moves it', () => {
  const costs = new RouteCosts();
  const [cheap, heavy] = [costs.of({ route: 'cheap' }), costs.of({ route: 'heavy' })];
  const learn = (cost, elapsed) =>
    costs.learn({ node: nodeWith(), cost, elapsed, crowd: 1, isComplete: true });
  for (let index = 0; index < 50; index++) {
    learn(cheap, 20);
    learn(heavy, 3000);
  }
  learn(cheap, 3000);
  expect(cheap.ms).toBeLessThan(21);
  expect(heavy.ms).toBeCloseTo(3000);
  expect(heavy.hedgeAfter).toBeGreaterThan(3000);
});

test('prices stay positive and finite, whatever agents and answers say', () => {
  const fraction = fc.double({ min: 0, max: 1, noNaN: true });
  const step = fc.tuple(fraction, fraction, fraction, fc.nat(60_000), fc.nat(5000), fc.boolean());
  const name = fc.constantFrom(...Object.keys(policies));
  const holds = fc.property(name, fc.array(step), (name, steps) => {
    const [policy, node] = [create(name), nodeWith()];
    let now = 0;
    for (const [cpu, memory, forecast, elapsed, wait, isComplete] of steps) {
      report(node, cpu, memory, forecast).load.workDone += elapsed;
      policy.learn?.({ node, cost, elapsed, crowd: 1, isComplete }, (now += wait));
      expect(policy.price(node, cost, now)).toSatisfy((price) => price > 0 && price < Infinity);
    }
  });
  fc.assert(holds, { seed: 1 });
});
