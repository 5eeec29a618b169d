// The layers that work on each attempt, over a real consensus and a node that the test answers for.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  Requirements,
  type AttemptResult,
  type PlacedAttempt,
} from '../../balancer/proxy/attempt.js';
import { balance } from '../../balancer/proxy/layers/balance.js';
import { capabilities } from '../../balancer/proxy/layers/capabilities.js';
import { consistency } from '../../balancer/proxy/layers/consistency.js';
import { retryHedge } from '../../balancer/proxy/layers/retry-hedge.js';
import { Claims } from '../../balancer/proxy/balance/place.js';
import { policies } from '../../balancer/proxy/policies/policies.js';
import { RouteCosts } from '../../balancer/proxy/policies/route-costs.js';
import { select } from '../../balancer/proxy/balance/select.js';
import { Slots } from '../../balancer/proxy/balance/slots.js';
import type { Verdict } from '../../src/chains/adapter.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import { refusals } from '../../src/chains/refusal.js';
import { seededRandom } from '../../src/random.js';
import { ask, BUDGET, heldService, scriptedFleet } from '../support/scripted-fleet.js';

async function start(...script: Parameters<typeof scriptedFleet>) {
  const rig = await scriptedFleet(...script);
  const { fleet, clock } = rig;
  const random = seededRandom(1);
  const { config, adapter } = fleet;
  const pool = {
    config,
    adapter,
    clock,
    random,
    bufferedAnswer: 0,
    mountedAt: '',
    policy: policies.headroom(random),
    costs: new RouteCosts(),
    slots: new Slots(clock),
    claims: new Claims(),
  };
  const { service: send, asked } = heldService<PlacedAttempt, AttemptResult>();
  const service = retryHedge(pool, capabilities(fleet, consistency(balance(pool, send))));
  const replicaOf = (index: number) => asked[index]!.request.placement.replica;
  return {
    ...rig,
    asked,
    replicaOf,
    sentTo: () => asked.map((_, index) => replicaOf(index).node.name),
    nodeOf: (index: number) => rig.nodes[rig.ledger.replicas.indexOf(replicaOf(index))]!,
    send: (...request: Parameters<typeof rig.request>) => ask(service, rig.request(...request)),
    async answer(index: number, verdict: Verdict = { outcome: 'good' }, body: unknown = index) {
      const answer = jsonAnswer(200, body);
      asked[index]!.respond({
        answer,
        verdict,
        replica: replicaOf(index),
        height: -1,
        basis: 'at-least',
      });
      await rig.run();
    },
  };
}

describe('the consistency rule', () => {
  test('an answer leaves only once the served height covers every block that it may show', async () => {
    const { send, answer, nodes, ledger } = await start([100, 100]);
    const { results } = send();
    for (const node of nodes) node.height = 101;
    await answer(0);
    await expect.poll(() => results).toMatchObject([{ height: 100, basis: 'at-least' }]);
    expect(ledger.view.height).toBe(101);
  });

  test.each([
    ['jumped back', { height: 40 }],
    ['swapped its tip', { forkAt: 100, branch: 'other' }],
    ['moved to a block of its own', { height: 101 }],
    ['stopped answering', { isDown: true }],
  ])('an answer from a node that has %s is asked for elsewhere', async (_, change) => {
    const { send, answer, nodeOf, sentTo, run } = await start([100, 100, 100]);
    const { results } = send();
    Object.assign(nodeOf(0), change);
    await answer(0);
    await run(50);
    expect([results, new Set(sentTo()).size]).toEqual([[], 2]);
    await answer(1);
    expect(results).toMatchObject([{ height: 100, basis: 'exact', answer: jsonAnswer(200, 1) }]);
  });

  test('a call that is pinned by id may go to a node that is alone ahead, and needs no probe', async () => {
    const { send, answer, asked, nodes, fleet, replica, run } = await start([100, 100, 100]);
    nodes[0]!.height = 101;
    await run(400);
    for (const name of ['b', 'c']) replica(name).node.load.inFlight = fleet.config.maxInFlight;
    const { probes } = nodes[0]!;
    const { results } = send({ pin: () => Buffer.alloc(0), byBlockId: true });
    send();
    expect(asked.map(({ request }) => request.placement.pinned?.id)).toEqual(['trunk-100']);
    await answer(0);
    expect([results.length, nodes[0]!.probes]).toEqual([1, probes]);
  });

  test('a node whose state trails its head is asked again, a little later', async () => {
    const { send, answer, asked, run } = await start([100]);
    const { results } = send();
    await answer(0, { outcome: 'good', height: 99 });
    expect(asked).toHaveLength(1);
    await run(50);
    await answer(1, { outcome: 'good', height: 100 });
    expect(results).toMatchObject([{ height: 100 }]);
  });

  test('a write that names a block is answered once that block is served', async () => {
    const { send, answer, nodes, ledger } = await start([100]);
    const { results } = send({ kind: 'signed-write' });
    nodes[0]!.height = 101;
    await answer(0, { outcome: 'good', fixedAt: 101 });
    expect([results.length, ledger.view.height]).toEqual([1, 101]);
  });
});

describe('retries and hedges', () => {
  const error = (text: string): Verdict => ({ outcome: 'node-error', error: text });

  test("an error is final once a second node gives it, and is then nobody's fault", async () => {
    const { send, answer, asked, ledger } = await start([100, 100, 100]);
    for (let round = 0; round < 10; round++) {
      const { results } = send();
      await answer(2 * round, error('no'));
      await answer(2 * round + 1, error('no'));
      expect([results.length, asked.length]).toEqual([1, 2 * round + 2]);
    }
    expect(ledger.replicas.flatMap((it) => it.routeBreakers.resting(ledger.time.now))).toEqual([]);
  });

  test('when every node fails, the most useful error is given', async () => {
    const { send, answer } = await start([100, 100, 100]);
    const { results } = send();
    await answer(0, { outcome: 'pruned' });
    await answer(1, error('range too wide'), 'useful');
    await answer(2, { outcome: 'node-fault' });
    expect(results).toMatchObject([{ answer: jsonAnswer(200, 'useful') }]);
  });

  test.each([
    [true, 1, 'outcome-unknown'],
    [false, 2, undefined],
  ])('a write whose connection fails (sent: %s) has %i attempts', async (wasSent, count, code) => {
    const { send, asked, run } = await start([100, 100]);
    const { results } = send({ kind: 'write' });
    asked[0]!.respond({ miss: 'transport', error: new Error(), wasSent });
    await run();
    expect([asked.length, (results[0] as { code?: string })?.code]).toEqual([count, code]);
  });

  test('a 429 that one client earns leaves the node to the others', async () => {
    const { send, answer, replica } = await start([100]);
    replica('a').node.budget.throttle(
      { ...jsonAnswer(429, ''), headers: ['retry-after', '60'] },
      'client',
    );
    const { results } = send();
    await answer(0);
    expect(results).toMatchObject([{ height: 100 }]);
  });

  test('an overdue read is hedged, and the loser is cancelled', async () => {
    const { send, answer, asked, sentTo } = await start([100, 100]);
    const { results } = send();
    asked[0]!.request.owner.overdue(asked[0]!.request, false);
    expect(sentTo().toSorted()).toEqual(['a', 'b']);
    await answer(1);
    expect([results.length, asked[0]!.abortedBy]).toEqual([1, 'cancelled']);
  });
});

describe('capabilities', () => {
  test("a client's error changes no belief, and the balancer's own check does", async () => {
    let found = 1;
    const adapter = { checkCapability: async () => found };
    const { send, answer, replicaOf } = await start([100, 100], { adapter });
    const allows = (index: number, feature: string) =>
      replicaOf(index).node.capabilities.allow({ feature } as never, 100);
    for (const [index, name] of ['has', 'lacks'].entries()) {
      send({ feature: name });
      await answer(2 * index, { outcome: 'unsupported', suspects: { kind: 'feature', name } });
      await answer(2 * index + 1);
      found = 0;
    }
    expect([allows(0, 'has'), allows(2, 'lacks')]).toEqual([true, false]);
  });

  test('an empty answer from a pruned node goes on to the one that keeps more', async () => {
    const node = (name: string) => (name === 'b' ? { backup: true } : { keeps: { logs: 10 } });
    const { send, answer, sentTo, run } = await start([1000, 1000], { node });
    const { results } = send();
    await answer(0, { outcome: 'good', mayBePruned: 'logs' }, []);
    await run(100);
    await answer(1, { outcome: 'good' }, ['log']);
    expect(sentTo()).toEqual(['a', 'b']);
    expect(results).toMatchObject([{ answer: jsonAnswer(200, ['log']) }]);
  });

  test('when beliefs rule out every node, the one that keeps most is asked', async () => {
    const node = (name: string) => ({ keeps: { state: name === 'b' ? 50 : 10 } });
    const { send, sentTo } = await start([100, 100, 100], { node });
    send({ history: { kind: 'state', from: 1 } });
    expect(sentTo()).toEqual(['b']);
  });
});

describe('balance', () => {
  const before = ([a, b]: { role: string }[]) => [(a!.role = 'forger'), (b!.role = 'dead-end')];

  test('a write waits for its forger, and is then refused with the cause', async () => {
    const { send, sentTo, fleet, run } = await start([100, 100, 100], { before });
    await fleet.setDrained(fleet.nodes[0]!, true);
    const refused = send({ kind: 'write' });
    await run(2 * BUDGET);
    expect(refused.results).toMatchObject([
      { code: 'no-writer', message: expect.stringMatching(/is drained$/) },
    ]);
    send({ kind: 'write' });
    await fleet.setDrained(fleet.nodes[0]!, false);
    expect(sentTo()).toEqual(['a']);
  });

  test('a wait ends at once when it is aborted, and leaves nothing behind', async () => {
    const { send, ledger } = await start([100]);
    const { results, abort } = send({}, { minHeight: 200 });
    abort!(refusals.timedOut);
    expect([results, ledger.listeners.size]).toEqual([[refusals.timedOut], 0]);
  });

  test('a node is sent no more than its budget allows', async () => {
    const { send, asked, run } = await start([100], {
      node: () => ({ budget: { perSecond: 10 } }),
    });
    for (let count = 0; count < 30; count++) send();
    await run(1000);
    expect(asked.length).toBeGreaterThan(7);
    expect(asked.length).toBeLessThanOrEqual(11);
  });

  test.each(Object.keys(policies))(
    '%s chooses a node exactly when one has the height and room',
    async (name) => {
      const { ledger, request } = await scriptedFleet(Array(12).fill(100));
      const policy = policies[name as keyof typeof policies](seededRandom(1));
      const node = fc.record({ height: fc.integer({ min: 95, max: 100 }), inFlight: fc.nat(4) });
      fc.assert(
        fc.property(
          fc.array(node, { maxLength: 12 }),
          fc.integer({ min: 95, max: 100 }),
          fc.nat(11),
          (states, needed, first) => {
            const replicas = states.map(({ height, inFlight }, index) => {
              const replica = ledger.replicas[index]!;
              replica.snapshot = { ...replica.snapshot, height, verifiedTo: height };
              replica.node.load.inFlight = inFlight;
              return replica;
            });
            const needs = Object.assign(new Requirements(request(), { ms: 5, hedgeAfter: 50 }), {
              needed,
            });
            const search = {
              needs,
              now: 0,
              writers: undefined,
              reserved: undefined,
              maxInFlight: 4,
            };
            const choice = select(replicas, search, policy, first);

            const highEnough = replicas.filter(({ height }) => height >= needed);
            const withRoom = highEnough.filter(({ node }) => node.load.inFlight < 4);
            if (withRoom.length > 0)
              expect(withRoom).toContain((choice as { replica: unknown }).replica);
            else expect(choice).toBe(highEnough.length > 0 ? 'full' : undefined);
          },
        ),
        { seed: 1, numRuns: 300 },
      );
    },
  );
});
