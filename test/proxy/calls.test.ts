// The layers that work on each request and each call, each by itself.
import { describe, expect, test } from 'vitest';
import type { Replica } from '../../balancer/consensus/replica.js';
import { permits } from '../../balancer/proxy/layers/auth.js';
import { batch } from '../../balancer/proxy/layers/batch.js';
import { cache, ResponseCache } from '../../balancer/proxy/layers/cache.js';
import { classify } from '../../balancer/proxy/layers/classify.js';
import { cluster, type SyncOutcome } from '../../balancer/proxy/layers/cluster.js';
import { coalesce } from '../../balancer/proxy/layers/coalesce.js';
import { deadline } from '../../balancer/proxy/layers/deadline.js';
import { limits } from '../../balancer/proxy/layers/limits.js';
import { ownAnswers } from '../../balancer/proxy/layers/own-answers.js';
import { Recorder } from '../../balancer/proxy/recorder.js';
import { BALANCER, type Classified } from '../../balancer/proxy/request.js';
import { ownResponse } from '../../balancer/proxy/service.js';
import { jsonAnswer, jsonOf, type Answer } from '../../src/chains/answer.js';
import type { Call } from '../../src/chains/call.js';
import { refusals } from '../../src/chains/refusal.js';
import { RoutePattern } from '../../src/config/route-rules.js';
import { ask, callOf, heldService, scriptedFleet } from '../support/scripted-fleet.js';

const from = (replica: Replica, body: unknown, headers: string[] = []) => ({
  ...ownResponse({ ...jsonAnswer(200, body), headers }, 100),
  replica,
});

test('a fault in an adapter costs only the request that caused it', async () => {
  const { fleet, clock, request } = await scriptedFleet([100], {
    adapter: { classify: () => expect.unreachable() },
  });
  const handle = classify(fleet, new Recorder(fleet, clock, []), () => expect.unreachable());
  const incoming = { ...request(), message: callOf().request };
  expect(ask(handle, incoming).results).toMatchObject([{ refusal: refusals.unreadable }]);
});

test.each([
  ['/thing', 500],
  ['/other', 60_000],
])('a request for %s has %i ms, whatever it waits for', async (name, ms) => {
  const routes = [{ match: '/thing', timeout: '500ms' }];
  const { fleet, clock } = await scriptedFleet([100], { pool: { routes } });
  const { service } = heldService<Classified>();
  const { results } = ask(deadline(fleet, service), { work: callOf({ names: [name] }) } as never);
  clock.advance(ms - 1);
  expect(results).toEqual([]);
  clock.advance(1);
  expect(results).toEqual([refusals.timedOut]);
});

test('a batch sends its reads at once and its writes in order, and joins them in order', async () => {
  const { fleet, clock, request, run } = await scriptedFleet([100]);
  const { service, asked } = heldService();
  const calls = (['write', 'read', 'write', 'read'] as const).map((kind, index) =>
    callOf({ kind, route: `${index}` }),
  );
  const join = (answers: readonly Answer[]) => jsonAnswer(200, answers.map(jsonOf));
  const layer = batch(fleet, new Recorder(fleet, clock, []), service);
  const { results } = ask(layer, {
    incoming: request(),
    work: { kind: 'batch', calls, join },
  } as never);
  const routes = () => asked.map(({ request }) => request.call.route);
  const answer = (index: number) =>
    asked[index]!.respond(ownResponse(jsonAnswer(200, routes()[index])));
  expect(routes()).toEqual(['0', '1', '3']);
  [2, 0, 1].forEach(answer);
  await run();
  answer(3);
  expect(jsonOf(results[0]!.answer)).toEqual(['0', '1', '2', '3']);
  expect(new Set(asked.map(({ request }) => request.block)).size).toBe(1);
});

test.each([
  [{ deny: ['/side/records/:id'] }, false],
  [{ deny: ['/side/rec*'] }, false],
  [{ deny: ['/:chain/records'] }, false],
  [{ deny: ['/other/*', '/side'] }, true],
  [{ deny: ['/side/records/*'], allow: ['/side/*'] }, false],
  [{ deny: ['/side/records/*'], allow: ['GET /side/blocks'] }, true],
])('with %j a raw ledger route is allowed: %s', async (rules, isAllowed) => {
  const { fleet } = await scriptedFleet([100]);
  const client = Object.fromEntries(
    Object.entries(rules).map(([key, texts]) => [key, texts.map((text) => new RoutePattern(text))]),
  );
  const call = callOf({ names: ['/side/blocks'], exposes: ['/side/'] });
  expect(permits(fleet, client as never, call)).toBe(isAllowed);
});

test('a call over its rate limit goes no further', async () => {
  const { request, run } = await scriptedFleet([100]);
  const { service, asked } = heldService();
  const tokens = [undefined, refusals.rateLimited];
  const client = { ...BALANCER, takeToken: async () => tokens.shift() };
  const [, second] = [0, 1].map(() => ask(limits(service), request({}, { client })));
  await run();
  expect([asked.length, second!.results]).toEqual([1, [refusals.rateLimited]]);
});

test('a shared read waits for the store before it starts, and again if it raised the height', async () => {
  const { request, run } = await scriptedFleet([100]);
  const { service, asked } = heldService();
  const syncs: ((outcome: SyncOutcome) => void)[] = [];
  const height = { stored: 99, isFalling: false };
  const layer = cluster({ sync: (done) => syncs.push(done), heightOf: () => height });
  const { results } = ask(layer(service), request());
  expect(asked).toEqual([]);
  syncs[0]!('synced');
  await run();
  asked[0]!.respond(ownResponse(jsonAnswer(200, 1)));
  await run();
  expect(results).toEqual([]);
  syncs[1]!('refuse');
  await run();
  expect(results).toEqual([refusals.storeLost]);
});

test('the parts of a split call never come from two branches', async () => {
  const { fleet, ledger, request, run } = await scriptedFleet([100]);
  const { service, asked } = heldService();
  const split: Call['split'] = async (parts) => (await parts.ask(callOf())).answer;
  const { results } = ask(ownAnswers(fleet)(service), request({ split }));
  await run();
  ledger.adopt(undefined);
  asked[0]!.respond(ownResponse(jsonAnswer(200, 1)));
  await run();
  expect(results).toEqual([refusals.reorganised]);
});

describe('the cache and the coalescer', () => {
  async function start() {
    const rig = await scriptedFleet([100, 100]);
    const responses = new ResponseCache();
    responses.resize(2 ** 20);
    const { service, asked } = heldService();
    const layers = cache(responses)(coalesce(service));
    const read = (headers = {}) =>
      ask(layers, rig.request({ cacheKey: 'key', request: { ...callOf().request, headers } }));
    return { ...rig, asked, read };
  }

  test('an answer lasts until the served height rises, or its node is set aside', async () => {
    const { read, asked, replica, nodes, grow } = await start();
    for (const spoil of [() => replica('a').strikes++, () => grow(nodes, 1)]) {
      read();
      asked.at(-1)!.respond(from(replica('a'), 1));
      expect(read().results).toHaveLength(1);
      await spoil();
    }
    expect([read().results, asked.length]).toEqual([[], 3]);
  });

  test.each([
    [{ 'x-never-heard-of': 'token' }, []],
    [{}, ['cache-control', 'max-age=5', 'cache-control', 'private']],
    [{}, ['vary', 'origin', 'vary', 'User-Agent']],
  ])('what was asked with %j and answered with %j is not for others', async (sent, returned) => {
    const { read, asked, replica } = await start();
    read(sent);
    const during = read();
    asked[0]!.respond(from(replica('a'), 'secret', returned));
    expect([during.results, read().results]).toEqual([[], []]);
  });

  test("the first caller's deadline is not the others'", async () => {
    const { read, asked, replica } = await start();
    const [first, second] = [read(), read()];
    first.abort!(refusals.timedOut);
    asked[1]!.respond(from(replica('a'), 1));
    expect([first.results, second.results]).toMatchObject([[refusals.timedOut], [{ height: 100 }]]);
  });
});
