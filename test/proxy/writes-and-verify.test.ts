import { describe, expect, test } from 'vitest';
import { verify } from '../../balancer/proxy/layers/verify.js';
import { writes } from '../../balancer/proxy/layers/writes.js';
import { ownResponse, type Service } from '../../balancer/proxy/service.js';
import { WriteTracker } from '../../balancer/proxy/writes/write-tracker.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import { refusals } from '../../src/chains/refusal.js';
import { seededRandom } from '../../src/random.js';
import { ask, scriptedFleet } from '../support/scripted-fleet.js';

describe('an acknowledged write', () => {
  async function start() {
    const chain = { minedAt: undefined as number | undefined, sends: 0 };
    const lookup = {
      find: async () => chain.minedAt,
      transactionsIn: async (_: unknown, __: unknown, at: number) =>
        at === chain.minedAt ? ['tx'] : [],
    };
    const rig = await scriptedFleet([100, 100], { adapter: { writes: lookup } });
    const tracker = new WriteTracker(rig.fleet);
    const node: Service = (_, respond) => {
      chain.sends++;
      const verdict = { outcome: 'good', transactions: ['tx'] } as const;
      return void respond({
        ...ownResponse(jsonAnswer(200, 'ok')),
        verdict,
        replica: rig.replica('a'),
      });
    };
    const send = (kind: 'write' | 'signed-write', awaitsConfirmation = false) =>
      ask(writes(tracker)(node), rig.request({ kind }, { awaitsConfirmation }));
    return { ...rig, chain, tracker, send };
  }

  test('is confirmed, for a client that waits, only when two nodes hold its block', async () => {
    const { send, chain, nodes, grow, tracker } = await start();
    const { results } = send('write', true);
    chain.minedAt = 101;
    await grow([nodes[0]!], 1);
    expect([results, tracker.pendingCount]).toEqual([[], 1]);
    await grow([nodes[1]!], 1);
    expect([results, tracker.list()]).toMatchObject([[{ height: 101 }], []]);
  });

  test('names its transaction to a client whose wait runs out', async () => {
    const { send, run } = await start();
    const { results, abort } = send('write', true);
    await run();
    abort!(refusals.timedOut);
    await run();
    expect(results).toMatchObject([
      { code: 'unconfirmed', message: expect.stringMatching(/is tx$/) },
    ]);
  });

  test('is never sent again if a node signed it, and its loss is reported', async () => {
    const { send, chain, nodes, grow, tracker, eventKinds } = await start();
    send('write');
    await grow(nodes, 14);
    expect([chain.sends, eventKinds()]).toEqual([1, ['write-lost']]);
    expect(tracker.list()).toMatchObject([{ state: 'lost', transaction: 'tx', node: 'a' }]);
    chain.minedAt = 115;
    await grow(nodes, 1);
    expect([tracker.list(), eventKinds().at(-1)]).toEqual([[], 'write-found']);
  });

  test('is listed and sent again if it is signed and a reorg drops it', async () => {
    const { send, chain, nodes, grow, run, events } = await start();
    send('signed-write');
    chain.minedAt = 101;
    await grow(nodes, 1);
    chain.minedAt = undefined;
    for (const node of nodes) node.fork('other', 101, 101);
    await run(1000);
    expect(chain.sends).toBe(2);
    expect(events.at(-1)).toMatchObject({
      kind: 'writes-dropped',
      message: expect.stringMatching(/requests request-1$/),
    });
  });
});

describe('verify', () => {
  async function start(says: Record<string, string>) {
    const rig = await scriptedFleet(Object.keys(says).map(() => 100));
    let asked = 0;
    const node: Service = (request, respond) => {
      const { only, taken } = request.restriction ?? {};
      const replica = only ?? rig.ledger.view.usable.find((it) => !taken?.has(it));
      if (!replica) return void respond(refusals.noNode);
      asked++;
      taken?.set(replica, request);
      return void respond({
        ...ownResponse(jsonAnswer(200, says[replica.node.name]), 100),
        replica,
      });
    };
    const layer = verify(rig.fleet, seededRandom(1))(node);
    async function read(options = {}) {
      const { results } = ask(layer, rig.request({ deterministic: true }, { options }));
      await rig.run(100);
      return results[0];
    }
    return { ...rig, read, asked: () => asked };
  }

  test('a third node settles a dispute, and the liar is out until it agrees again', async () => {
    const says = { a: 'altered', b: 'true', c: 'true' };
    const { read, standings, events, run } = await start(says);
    expect(await read({ agree: 2 })).toMatchObject({ answer: jsonAnswer(200, 'true') });
    await run(20_000);
    expect(standings()).toEqual(['quarantined', 'credible', 'credible']);
    expect(events).toMatchObject([
      { kind: 'disagreement', node: 'a', message: expect.stringMatching(/request-1 on thing/) },
    ]);
    says.a = 'true';
    await run(8000);
    expect(standings()[0]).toBe('credible');
  });

  test.each([
    [{ a: '1', b: '2' }, refusals.noAgreement],
    [{ a: '1', b: '2', c: '3' }, refusals.noAgreement],
    [{ a: '1' }, refusals.tooFewToAgree],
  ])('with answers %j the client gets an error, and no node is blamed', async (says, refusal) => {
    const { read, standings } = await start(says);
    expect(await read({ agree: 2 })).toBe(refusal);
    expect(standings()).not.toContain('quarantined');
  });

  test('spot checks repeat about one read in twenty', async () => {
    const { read, asked, events } = await start({ a: 'true', b: 'true' });
    for (let count = 0; count < 200; count++) await read();
    expect(asked() - 200).toBeGreaterThanOrEqual(8);
    expect([asked() - 200 <= 12, events]).toEqual([true, []]);
  });
});
