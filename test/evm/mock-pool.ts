import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import {
  startMockNodes,
  type MockAnswer,
  type MockApi,
  type MockLimits,
  type MockNode,
  type MockRequest,
} from '../../bench/mock-nodes/mock-node.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { startBalancer } from '../support/balancer.js';

type Settings = Record<string, unknown>;
type PoolSettings = Settings & {
  nodes?: Record<string, Settings>;
  limits?: MockLimits[];
  height?: number;
};

export const hex = (value: number) => `0x${value.toString(16)}`;
export const ACCOUNT = `0x${'1'.repeat(40)}`;
export const error = (message: string, code = -32000) => ({ error: { code, message } });
export const nodesOf = (calls: { node: string }[]) =>
  [...new Set(calls.map(({ node }) => node))].sort();
export const times = <Result>(count: number, action: (index: number) => Promise<Result>) =>
  Promise.all(Array.from({ length: count }, (_, index) => action(index)));
/** The distinct results of some replies, or their errors. */
export const resultsOf = (replies: Json[]) => [
  ...new Set(replies.map((reply) => reply.result ?? reply.error)),
];
export const call = (method: string, params: unknown[] = [], id: unknown = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});

/** A balancer before nodes a, b, c… that are `lags` blocks behind a chain at height 1,000. */
export async function startMockPool(
  api: MockApi,
  lags: number[],
  { nodes: extras = {}, limits = [], height = 1000, ...pool }: PoolSettings,
) {
  const ledger = new SimulatedChain({ blockTime: 1000, forging: 'manual', height }).main;
  const nodes = await startMockNodes(lags.length, ledger, api);
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  const seen: (MockRequest & { node: string })[] = [];
  nodes.forEach((node, index) => {
    node.copy.lag(lags[index]!);
    node.limits = limits[index] ?? {};
    node.onRequest = (request) => seen.push({ ...request, node: node.name });
  });
  const listed = nodes.map(({ name, url }) => ({ name, url, ...extras[name] }));
  const main = { hedge: false, spotChecks: 0, ...pool, blockTime: '1s', nodes: listed };
  const balancer = await startBalancer({ pools: { main } });
  const settle = () => expect.poll(() => balancer.served()).toBe(ledger.height - Math.min(...lags));
  await settle();
  const forge = (count = 1) => (ledger.forge(count), settle());
  return { ...balancer, ledger, nodes, seen, forge };
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Json = any;
type Said = Record<string, unknown> & { raw?: MockAnswer };

export async function startEvmPool(lags = [0, 0, 0], settings: PoolSettings = {}) {
  const pool = await startMockPool(evmApi, lags, { chain: 'evm', ...settings });
  const headers = { 'content-type': 'application/json' };
  return {
    ...pool,
    rpc: async (method: string, ...params: unknown[]) =>
      (await pool.ask('/', { json: call(method, params) })).json,
    /** What status says that a node is known to lack or keep. */
    known: (name: string) => JSON.stringify(pool.node(name)),
    post: (body: string) => pool.ask('/', { method: 'POST', headers, body }),
    /** The calls of this method that reached a node. */
    calls: (method: string) =>
      pool.seen
        .flatMap(({ node, body }) => [JSON.parse(body)].flat().map((asked) => ({ node, ...asked })))
        .filter((asked) => asked.method === method),
    /** Has the nodes answer one method differently. */
    stub(
      method: string,
      say: (params: Json[], node: MockNode) => Said | Promise<Said>,
      nodes = pool.nodes,
    ) {
      for (const node of nodes) {
        const { api } = node;
        const answer = async (request: MockRequest): Promise<MockAnswer> => {
          const asked = JSON.parse(request.body);
          if (Array.isArray(asked) && request.body.includes(`"${method}"`)) {
            const parts = asked.map((one) => answer({ ...request, body: JSON.stringify(one) }));
            return { body: `[${(await Promise.all(parts)).map(({ body }) => body)}]` };
          }
          if (asked.method !== method) return api(request, node);
          const { raw, status, ...said } = await say(asked.params, node);
          const body = JSON.stringify({ jsonrpc: '2.0', id: asked.id, ...said });
          return raw ?? { status: status as number, body };
        };
        node.api = answer;
      }
    },
  };
}

export async function connect(url: string) {
  const socket = new WebSocket(url.replace('http', 'ws'));
  onTestFinished(() => socket.terminate());
  const messages: Json[] = [];
  socket.on('message', (data) => messages.push(JSON.parse(String(data))));
  await once(socket, 'open');
  let lastId = 0;
  const rpc = async (method: string, ...params: unknown[]) => {
    const id = ++lastId;
    const reply = () => messages.find((message) => message.id === id);
    socket.send(JSON.stringify(call(method, params, id)));
    await expect.poll(reply).toBeDefined();
    return reply();
  };
  const subscribe = async (...params: unknown[]) => {
    const { result: id } = await rpc('eth_subscribe', ...params);
    expect(id).toMatch(/^0x/);
    const results = () =>
      messages.filter((one) => one.params?.subscription === id).map((one) => one.params.result);
    return { id, results };
  };
  return { socket, messages, rpc, subscribe };
}
