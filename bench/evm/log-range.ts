import { setTimeout as sleep } from 'node:timers/promises';
import { field } from '../../src/chains/answer.js';
import { toQuantity } from '../../src/chains/evm/block-ref.js';
import type { Benchmark } from '../balancing/settings.js';
import { chainvane } from '../contenders/chainvane.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { evmApi } from '../mock-nodes/evm-api.js';
import { logsAt } from '../mock-nodes/evm-chain.js';
import type { MockApi } from '../mock-nodes/mock-node.js';
import { startMockSite } from './fleet.js';
import { JSON_TYPE } from './workloads.js';

const BLOCKS = 100_000;
const SCAN_MS_PER_BLOCK = 0.02;
const BLOCKS_PER_LOG = 20;

/** A node that scans one range at a time, as when its disk is the limit. */
const scanningApi: MockApi = async (request, node) => {
  if (!request.body.includes('fromBlock')) return evmApi(request, node);
  const asked: unknown = JSON.parse(request.body);
  const filter = field(field(asked, 'params'), 0);
  const [from = 0, to = 0] = ['fromBlock', 'toBlock'].map((key) => Number(field(filter, key)));
  const done = sleep(node.queue((to - from + 1) * SCAN_MS_PER_BLOCK));
  const result = [];
  for (let height = from; height <= to; height++) {
    if (height % BLOCKS_PER_LOG === 0 || from === to) result.push(logsAt(node.copy, height)[0]);
  }
  await done;
  return { body: JSON.stringify({ jsonrpc: '2.0', id: field(asked, 'id'), result }) };
};

/** Milliseconds for the range that starts at `from`. */
async function timeRange(url: string, from: number): Promise<number> {
  const params = [{ fromBlock: toQuantity(from), toBlock: toQuantity(from + BLOCKS - 1) }];
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'eth_getLogs', params });
  const start = performance.now();
  const text = await (await fetch(url, { method: 'POST', headers: JSON_TYPE, body })).text();
  const elapsed = performance.now() - start;
  const count = field(field(JSON.parse(text), 'result'), 'length');
  if (count !== BLOCKS / BLOCKS_PER_LOG) throw new Error(`Wrong logs: ${text.slice(0, 200)}`);
  return elapsed;
}

function measure(nodes: number, rounds: number): Promise<Record<string, number>> {
  return Scope.run(async (scope) => {
    const site = await startMockSite(scope, nodes, { height: 2_000_000 }, scanningApi);
    for (const node of site.mocks) node.cores = [0];
    const { url } = await chainvane({ pool: { chain: 'evm' } }).start(scope, site);
    const times: Record<string, number[]> = { direct: [], split: [], again: [] };
    for (let round = 0; round < rounds; round++) {
      const from = 123 + 2 * round * BLOCKS;
      if (nodes === 1) times.direct?.push(await timeRange(site.mocks[0]?.url ?? '', from));
      times.split?.push(await timeRange(url, from));
      times.again?.push(await timeRange(url, from + 1000));
    }
    return Object.fromEntries(
      Object.entries(times).map(([name, ms]) => [name, percentile(ms, 0.5)]),
    );
  });
}

export const logRange: Benchmark = async ({ quick }) => {
  const rounds = quick ? 1 : 5;
  const { direct = NaN, split: one = NaN } = await measure(1, rounds);
  const { split: three = NaN, again = NaN } = await measure(3, rounds);
  const row = (name: string, ms: number): (string | number)[] => [name, ms, (ms / one).toFixed(2)];
  const rows = [
    row('One node, asked directly', direct),
    row('One node', one),
    row('Three nodes', three),
    row('Three nodes, then 1,000 blocks further on', again),
  ];
  return { markdown: table(['100,000 blocks of logs', 'ms', 'Ratio'], rows) };
};
