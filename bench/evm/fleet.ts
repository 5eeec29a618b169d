import { WebSocketServer } from 'ws';
import { field } from '../../src/chains/answer.js';
import type { Clock } from '../../src/clock.js';
import type { Ledger } from '../../src/simulator/chain/ledger.js';
import { SimulatedChain, type ChainOptions } from '../../src/simulator/chain/simulated-chain.js';
import type { Site } from '../contenders/contender.js';
import type { Scope } from '../harness/scope.js';
import { evmApi } from '../mock-nodes/evm-api.js';
import { blockAt } from '../mock-nodes/evm-chain.js';
import { startMockNodes, type MockApi, type MockNode } from '../mock-nodes/mock-node.js';

export const LARGE_METHOD = 'trace_block';
export const LARGE_BYTES = 20e6;
const BLOCK_TIME = 12_000;

export interface MockSite extends Site {
  readonly ledger: Ledger;
  readonly mocks: readonly MockNode[];
}

/** Mock nodes in this process, whose CPU is therefore not counted as a balancer's. */
export async function startMockSite(
  scope: Scope,
  count: number,
  options: Partial<ChainOptions> = {},
  api: MockApi = evmApi,
  clock?: Clock,
): Promise<MockSite> {
  const { blockTime = BLOCK_TIME } = options;
  const ledger = new SimulatedChain({ forging: 'manual', ...options, blockTime }, clock).main;
  const mocks = await startMockNodes(count, ledger, api, clock);
  scope.defer(() => Promise.all(mocks.map((node) => node.stop())));
  const upstreams = mocks.map(({ name, url }) => ({
    name,
    url,
    cores: 2,
    onSample: () => undefined,
  }));
  return { ledger, mocks, upstreams, blockTime, healthPath: '/' };
}

export interface EvmFleet extends Site {
  /** How many requests on clients' behalf the nodes have had. */
  readonly requests: () => number;
  /** As listed in a pool's config. */
  readonly nodes: readonly object[];
  /** Adds a block, and announces it to every subscriber of every node. */
  forge(): void;
}

/** Three mock nodes that answer at once. */
export async function startEvmFleet(scope: Scope): Promise<EvmFleet> {
  const large = Buffer.from(`{"jsonrpc":"2.0","id":1,"result":"${'f'.repeat(LARGE_BYTES)}"}`);
  const api: MockApi = (request, node) =>
    request.body.includes(LARGE_METHOD) ? { body: large } : evmApi(request, node);
  const site = await startMockSite(scope, 3, {}, api);
  const { ledger, mocks: nodes } = site;
  let requests = 0;
  const sockets = nodes.map((node) => {
    const server = new WebSocketServer({ server: node.server });
    server.on('connection', (client) => {
      client.on('error', () => client.terminate());
      client.on('message', (text: Buffer) => {
        const id = field(JSON.parse(text.toString()), 'id');
        client.send(JSON.stringify({ jsonrpc: '2.0', id, result: '0x1' }));
      });
    });
    node.onRequest = () => requests++;
    return { server, copy: node.copy };
  });

  return {
    ...site,
    requests: () => requests,
    nodes: nodes.map(({ name, url }) => ({ name, url, socketUrl: url.replace('http', 'ws') })),
    forge() {
      ledger.forge();
      for (const { server, copy } of sockets) {
        const params = { subscription: '0x1', result: blockAt(copy, copy.height) };
        const frame = JSON.stringify({ jsonrpc: '2.0', method: 'eth_subscription', params });
        for (const client of server.clients) client.send(frame);
      }
    },
  };
}
