import { describe, expect, test } from 'vitest';
import { verify } from '../../balancer/proxy/layers/verify.js';
import { ownResponse, type Service } from '../../balancer/proxy/service.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import { refusals } from '../../src/chains/refusal.js';
import { seededRandom } from '../../src/random.js';
import { ask, scriptedFleet } from '../support/scripted-fleet.js';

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
