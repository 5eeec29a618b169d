import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Head } from '../../src/chains/adapter.js';
import { jsonAnswer, jsonOf } from '../../src/chains/answer.js';
import { bitcoin } from '../../src/chains/bitcoin/bitcoin.js';
import { METHODS } from '../../src/chains/bitcoin/methods.js';
import type { Call, PartCaller } from '../../src/chains/call.js';
import { routeRuleSchema } from '../../src/config/route-rules.js';
import { ManualClock } from '../support/manual-clock.js';

const HASH = 'ab'.repeat(32);
const TXID = 'cd'.repeat(32);

function setUp({ routes = [] as object[], wallets = {} } = {}) {
  const clock = new ManualClock();
  const listeners = new Set<() => void>();
  let tip: Head = { height: 7, id: HASH };
  const adapter = bitcoin.create({
    blockTime: bitcoin.blockTime,
    routes: routes.map((rule) => routeRuleSchema.parse(rule)),
    options: { wallets, maxBatch: 10, finalityDepth: 100 },
    clock,
    feed: {
      served: () => tip,
      onServed: (listener) => (listeners.add(listener), () => void listeners.delete(listener)),
      ask: () => Promise.reject(new Error('not expected')),
      holders: () => [],
      finality: () => ({}),
    },
  });
  const call = (method: string, params: unknown = [], url = '/') => {
    const body = Buffer.from(JSON.stringify({ id: 1, method, params }));
    return adapter.classify({ method: 'POST', url, headers: {}, body }) as Call;
  };
  return {
    adapter,
    clock,
    listeners,
    call,
    serve(head: Head) {
      tip = head;
      for (const listener of [...listeners]) listener();
    },
    ok: (asked: Call, result: unknown) =>
      adapter.judge(asked, jsonAnswer(200, { result, error: null, id: 1 }), 'a'),
    fails: (asked: Call, code: number, message: string) =>
      adapter.judge(asked, jsonAnswer(500, { result: null, error: { code, message }, id: 1 }), 'a'),
  };
}

describe('routing', () => {
  it('reads a height by position or by name', () => {
    const { call } = setUp({ routes: [{ match: 'gettxoutsetinfo', kind: 'read' }] });
    for (const params of [[5], { height: 5 }]) {
      expect(call('getblockhash', params)).toMatchObject({ kind: 'read', height: 5, fixed: true });
    }
    expect(call('getblockstats', { hash_or_height: 5 }).history).toEqual({
      kind: 'blocks',
      from: 5,
    });
    expect(call('gettxoutsetinfo', ['none', 5])).toMatchObject({
      height: 5,
      feature: 'coinstatsindex',
    });
    expect(call('getblockhash', { args: [5] }).fixed).toBeUndefined();
  });

  it('lets reads and signed sends be tried on another node', () => {
    const { call } = setUp();
    expect(call('getblockchaininfo').repeatable).not.toBe(false);
    expect(call('sendrawtransaction', ['00']).repeatable).toBe(true);
  });

  it('learns where a hash lies, for nodes that prune', () => {
    const { call, ok } = setUp();
    expect(call('getblock', [HASH]).history).toBeUndefined();
    ok(call('getblockhash', [5]), HASH);
    expect(call('getblock', [HASH]).history).toEqual({ kind: 'blocks', from: 5 });
    expect(call('getblockheader', [HASH]).history).toBeUndefined();
  });

  it('asks for an index, except about a transaction that was just sent', () => {
    const { call, ok } = setUp();
    expect(call('getrawtransaction', [TXID]).feature).toBe('txindex');
    expect(call('getrawtransaction', [TXID, 0, HASH]).feature).not.toBe('txindex');
    const { claims } = ok(call('sendrawtransaction', ['00']), TXID);
    expect(call('getrawtransaction', [TXID]).feature).toBe('getrawtransaction');
    expect(claims).toContain(call('getrawtransaction', [TXID]).about);
  });

  it.each([
    ['getblock', [HASH, 0], 'for ever'],
    ['getblock', { blockhash: HASH, verbose: false }, 'for ever'],
    ['getblockheader', [HASH, false], 'for ever'],
    ['getrawtransaction', [TXID, 0, HASH], 'for ever'],
    ['getblock', [HASH], 'until the next block'],
    ['getblockheader', [HASH], 'until the next block'],
    ['getrawtransaction', { txid: TXID, verbose: true, blockhash: HASH }, 'until the next block'],
    ['gettxout', [TXID, 0, false], 'until the next block'],
    ['gettxout', [TXID, 0], 'never'],
    ['getrawtransaction', [TXID], 'never'],
    ['getrawmempool', [], 'never'],
    ['getblockchaininfo', [], 'never'],
  ])('keeps %s %j %s', (method, params, lifetime) => {
    const { call, ok } = setUp();
    const asked = call(method, params);
    const kept = ok(asked, '00').fixedAt === 0 ? 'for ever' : 'until the next block';
    expect(asked.cacheKey === undefined ? 'never' : kept).toBe(lifetime);
  });

  it('classifies any parameters of any method without failing, and never as a node-signed write', () => {
    const { call } = setUp({ routes: [{ match: 'gettxoutsetinfo', kind: 'read' }] });
    const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant(HASH));
    const key = fc.constantFrom('height', 'blockhash', 'txid', 'verbose', 'args', 'Height');
    const params = fc.oneof(fc.array(value, { maxLength: 4 }), fc.dictionary(key, value));
    fc.assert(
      fc.property(fc.constantFrom(...METHODS.keys()), params, (method, given) => {
        expect(call(method, given).kind).not.toMatch(/^(write|denied)$/);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('wallets and node control', () => {
  it.each([
    'stop',
    'invalidateblock',
    'addnode',
    'generatetoaddress',
    'getbalance',
    'GetBlock',
    'newcall',
    'gettxoutsetinfo',
  ])('denies %s, and no wildcard allows it', (method) => {
    const { call } = setUp({ routes: [{ match: '*', kind: 'read' }] });
    expect(call(method).kind).toBe('denied');
    expect(call(method, [], '/wallet/savings').kind).toBe('denied');
  });

  it('allows a method that a rule names, but no wallet call outside a listed wallet', () => {
    const { call } = setUp({
      routes: [
        { match: 'getpeerinfo', kind: 'read' },
        { match: 'sendtoaddress', kind: 'write' },
      ],
    });
    expect(call('getpeerinfo').kind).toBe('read');
    expect(call('sendtoaddress').kind).toBe('denied');
  });

  it('keeps each wallet with its node, and its keys out of reach', () => {
    const { call } = setUp({ wallets: { 'my savings': 'a', hot: 'b' } });
    expect(call('getbalance', [], '/wallet/my%20savings')).toMatchObject({
      node: 'a',
      kind: 'timeless',
    });
    expect(call('sendtoaddress', [], '/wallet/hot')).toMatchObject({ node: 'b', kind: 'write' });
    expect(call('dumpprivkey', [], '/wallet/hot').kind).toBe('denied');
    expect(call('getbalance', [], '/wallet/hot/../cold').kind).toBe('denied');
    expect(jsonOf(call('getbalance').answer!)).toMatchObject({ error: { code: -19 } });
    expect(call('getblock', [HASH], '/wallet/hot').request.url).toBe('/');
    expect(call('getblock', [HASH], '/rest/block')).toMatchObject({ status: 404 });
  });

  it('sends a call that names no wallet to the only one listed, not to the default of its node', () => {
    const { call } = setUp({ wallets: { hot: 'b' } });
    expect(call('getbalance')).toMatchObject({ node: 'b', request: { url: '/wallet/hot' } });
  });
});

describe('answers', () => {
  it.each([
    ['getblock', -1, 'Block not available (pruned data)', 'pruned'],
    [
      'getblock',
      -8,
      "blockhash must be of length 64 (not 19, for 'Block not available')",
      'caller-fault',
    ],
    ['getblock', -5, 'Block not found', 'not-found'],
    ['getblockhash', -8, 'Block height out of range', 'not-found'],
    ['getblock', -28, 'Loading block index...', 'refused'],
    ['getblockfilter', -1, 'Index is not enabled for filtertype basic', 'unsupported'],
    ['getdeploymentinfo', -32601, 'Method not found', 'unsupported'],
    ['getrawtransaction', -5, 'No such mempool transaction. Use -txindex', 'unsupported'],
    ['getrawtransaction', -5, 'No such mempool or blockchain transaction.', 'not-found'],
    ['sendrawtransaction', -25, 'bad-txns-inputs-missingorspent', 'unsupported'],
    ['sendrawtransaction', -26, 'mempool full', 'node-error'],
    ['sendrawtransaction', -22, 'TX decode failed', 'caller-fault'],
  ])('judges %s with %i %s as %s', (method, code, message, outcome) => {
    const { call, fails } = setUp();
    expect(fails(call(method), code, message).outcome).toBe(outcome);
  });

  it.each([500, 503])('takes a full work queue under HTTP %i as nothing done', (status) => {
    const { adapter, call } = setUp();
    const answer = { status, headers: [], body: Buffer.from('Work queue depth exceeded') };
    expect(adapter.judge(call('sendrawtransaction', ['00']), answer, 'a').outcome).toBe('refused');
  });

  it("does not take a gateway's 503 to mean that a wallet spent nothing", () => {
    const { adapter, call } = setUp({ wallets: { hot: 'b' } });
    const answer = { status: 503, headers: [], body: Buffer.from('upstream reset') };
    expect(adapter.judge(call('sendtoaddress'), answer, 'b').outcome).toBe('node-fault');
  });

  it('follows what was broadcast, and nothing else', () => {
    const { call, ok } = setUp({ wallets: { hot: 'b' } });
    const outcomes = { 'tx-results': { x: { txid: TXID }, y: { txid: HASH, error: 'bad' } } };
    expect(ok(call('sendrawtransaction', ['00']), TXID).transactions).toEqual([TXID]);
    expect(ok(call('submitpackage', [['00']]), outcomes).transactions).toEqual([TXID]);
    expect(ok(call('send'), { txid: TXID, complete: true }).transactions).toEqual([TXID]);
    expect(ok(call('send'), { txid: TXID, hex: '00' }).transactions).toEqual([]);
  });
});

it('waits for a block without asking a node, and gives the tip when the time is up', async () => {
  const { call, serve, clock, listeners } = setUp();
  const wait = async (method: string, params: unknown[]) =>
    jsonOf(await call(method, params).split!({} as PartCaller));
  const waits = [wait('waitforblockheight', [8]), wait('waitforblockheight', [9, 100])];
  serve({ height: 8, id: TXID });
  expect(listeners.size).toBe(1);
  clock.advance(100);
  for (const reply of await Promise.all(waits)) {
    expect(reply).toEqual({ result: { hash: TXID, height: 8 }, error: null, id: 1 });
  }
  expect(listeners.size).toBe(0);
  const endless = wait('waitforblockheight', [9]);
  clock.advance(50_000);
  expect(await endless).toMatchObject({ result: null, error: { code: -32002 } });
  expect(await wait('waitforblock', ['x'])).toMatchObject({ error: { code: -32602 } });
});
