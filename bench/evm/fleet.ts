import { WebSocketServer } from 'ws';
import { field } from '../../src/chains/answer.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import type { Site } from '../contenders/contender.js';
import type { Scope } from '../harness/scope.js';
import { evmApi } from '../mock-nodes/evm-api.js';
import { blockAt } from '../mock-nodes/evm-chain.js';
import { startMockNodes, type MockApi } from '../mock-nodes/mock-node.js';

export const LARGE_METHOD = 'trace_block';
export const LARGE_BYTES = 20e6;
const BLOCK_TIME = 12_000;

export interface EvmFleet extends Site {
  /** As listed in a pool's config. */
  readonly nodes: readonly object[];
  /** Adds a block, and announces it to every subscriber of every node. */
  forge(): void;
}

/** Three mock nodes that answer at once. Their CPU is not counted. */
export async function startEvmFleet(scope: Scope): Promise<EvmFleet> {
  const ledger = new SimulatedChain({ blockTime: BLOCK_TIME, forging: 'manual' }).main;
  const large = Buffer.from(`{"jsonrpc":"2.0","id":1,"result":"${'f'.repeat(LARGE_BYTES)}"}`);
  const api: MockApi = (request, node) =>
    request.body.includes(LARGE_METHOD) ? { body: large } : evmApi(request, node);
  const nodes = await startMockNodes(3, ledger, api);
  const sockets = nodes.map((node) => {
    const server = new WebSocketServer({ server: node.server });
    server.on('connection', (client) => {
      client.on('error', () => client.terminate());
      client.on('message', (text: Buffer) => {
        const id = field(JSON.parse(text.toString()), 'id');
        client.send(JSON.stringify({ jsonrpc: '2.0', id, result: '0x1' }));
      });
    });
    scope.defer(() => node.stop());
    return { server, copy: node.copy };
  });

  return {
    blockTime: BLOCK_TIME,
    healthPath: '/',
    upstreams: nodes.map(({ name, url }) => ({ name, url, cores: 4, onSample: () => undefined })),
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
