import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { ChainFeed, NodeClient } from '../../src/chains/adapter.js';
import type { Answer } from '../../src/chains/answer.js';
import { asch } from '../../src/chains/asch/asch.js';
import type { Call } from '../../src/chains/call.js';
import { systemClock } from '../../src/clock.js';

interface Capture {
  version: string;
  phase: string;
  name: string;
  request: { method: string; path: string };
  response: { status?: number; headers?: Record<string, string>; body?: unknown };
}

const fixture = new URL('../fixtures/asch-captures.json', import.meta.url);
const captures = (JSON.parse(readFileSync(fixture, 'utf8')).captures as Capture[]).filter(
  ({ response }) => response.status !== undefined,
);

function answerOf({ response }: Capture): Answer {
  const { body = '', status = 0 } = response;
  // The recorded bodies are already unzipped.
  const headers = Object.entries(response.headers ?? {}).filter(
    ([name]) => name !== 'content-encoding',
  );
  return {
    status,
    headers: headers.flat(),
    body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
  };
}

/** A node that gives the recorded answers. */
function replay(recorded: Capture[], standIns: Record<string, string> = {}): NodeClient {
  const get = async (asked: string) => {
    const path = standIns[asked] ?? asked;
    const capture = recorded.findLast(
      ({ request, response }) =>
        request.path === path && response.status !== 304 && request.method === 'GET',
    );
    return capture
      ? answerOf(capture)
      : { status: 404, headers: [], body: Buffer.from('Cannot GET') };
  };
  return { name: 'a', get, post: get, openSocket: () => undefined };
}

/** Every recorded error that is not simply the caller's own fault, spelt out. */
const OUTCOMES: Record<string, string> = {
  'Blockchain is loading': 'refused',
  'Blockchain is not ready': 'refused',
  'Chain not ready': 'refused',
  'Chain not found': 'refused',
  'Dapp not ready': 'refused',
  'Dapp not found': 'refused',
  "TypeError: Cannot read property 'blocks' of undefined": 'refused',
  'Block not found': 'not-found',
  'No blocks': 'not-found',
  'Not found': 'not-found',
  'Transaction not found': 'not-found',
  'transaction not found': 'not-found',
  'Transaction no found': 'not-found',
};

function expectedOutcome({ phase, request, response }: Capture) {
  const body = response.body as { error?: string; height?: number };
  if (!/^\/(api|peer)\//.test(request.path) || request.method === 'OPTIONS') return 'good';
  if (response.status === 403) return 'refused';
  if (response.status === 404) return 'caller-fault';
  if (body?.error) return OUTCOMES[body.error] ?? expect.stringMatching(/caller-fault|node-error/);
  const status = response.headers?.['node-status'];
  const isMain = !/^\/api\/(chains|dapps)\//.test(request.path);
  if (isMain && status && !status.includes('blockHeight')) return 'refused';
  if (phase === 'startup' && request.path.endsWith('/sync') && body.height === undefined)
    return 'refused';
  return JSON.stringify(body) === '{"success":true}' ? 'not-found' : 'good';
}

describe.each(['1.3.7', '1.4.7', '1.5.6'])('recordings of Asch %s', (version) => {
  const recorded = captures.filter((capture) => capture.version === version);
  const inPhase = (phase: string) => recorded.filter((capture) => capture.phase === phase);
  const start = async () => {
    const settings = {
      blockTime: 10_000,
      routes: [],
      options: { magic: '594fe0f3' },
      clock: systemClock,
    };
    // 1.3's first block was not recorded by itself.
    const node = replay(inPhase('main'), {
      '/api/blocks/get?height=1': '/api/blocks/get?height=2',
    });
    const adapter = asch.create({
      ...settings,
      feed: { holders: () => [node] } as unknown as ChainFeed,
    });
    return { adapter, node, identity: await adapter.identify(node) };
  };

  test('give the network, the side chain and the tip', async () => {
    const { adapter, node, identity } = await start();
    expect(identity.network).toMatch(/^\w{64}$/);
    expect(identity.networkAliases).toEqual(['594fe0f3']);
    expect(identity.ledgers).toEqual([
      version === '1.3.7' ? expect.stringMatching(/^\w{64}$/) : 'records',
    ]);
    if (version !== '1.3.7') {
      const head = await adapter.head(node, 'main');
      expect(head).toMatchObject({ height: 8, time: 1798881590000 });
      expect([head.id, head.parentId]).toEqual(Array(2).fill(expect.stringMatching(/^\w{64}$/)));
    }
    expect(await adapter.blockId(node, 'main', 2)).toMatch(/^\w{64}$/);
    expect(await adapter.blockId(node, 'main', 999999)).toBeUndefined();
    expect(await adapter.blockId(node, identity.ledgers![0]!, 3)).toMatch(/^\w{64}$/);
  });

  test('of a starting or dead side chain give no head', async () => {
    const { adapter, identity } = await start();
    const states = { startup: 'booting', 'side chain process dead': 'down' };
    for (const [phase, state] of Object.entries(states)) {
      const errors = inPhase(phase).filter(({ response }) =>
        /(Chain|Dapp) not/.test(JSON.stringify(response.body)),
      );
      await expect(adapter.head(replay(errors), identity.ledgers![0]!)).rejects.toMatchObject({
        state,
      });
    }
  });

  test('are each classified and judged correctly', async () => {
    const { adapter, identity } = await start();
    expect(recorded.length).toBeGreaterThan(140);
    for (const capture of recorded) {
      const { method, path } = capture.request;
      const label = `${capture.phase}: ${method} ${path}`;
      const call = adapter.classify({
        method,
        url: path,
        headers: { magic: '594fe0f3' },
        body: undefined,
      }) as Call;
      if ('code' in call) {
        expect(capture.response.status, label).toBe(404);
        continue;
      }
      const isSide = /^\/api\/(chains|dapps)\/\w+\//.test(path);
      expect(call.ledger, label).toBe(isSide ? identity.ledgers![0] : 'main');
      expect(call.kind === 'denied', label).toBe(
        /forging|chainRequest/.test(path) || (method === 'POST' && path === '/peer/height'),
      );
      if (JSON.stringify(capture.response.body ?? '').includes('transactionId'))
        expect(call.kind, label).toMatch(/write/);
      if (call.kind === 'denied') continue;

      const verdict = adapter.judge(call, answerOf(capture), 'a');
      expect(verdict.outcome, label).toEqual(expectedOutcome(capture));
      const { height, transactionId } = (capture.response.body ?? {}) as Record<string, unknown>;
      if (/height\/?$/i.test(path)) expect(verdict.height, label).toBe(height);
      if (transactionId) expect(verdict.transactions, label).toEqual([transactionId]);
    }
  });
});
