import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { startMockNodes } from '../../bench/mock-nodes/mock-node.js';
import { comparable } from '../../src/chains/evm/comparable.js';
import type { EvmCall } from '../../src/chains/evm/evm-call.js';
import { methodNamed } from '../../src/chains/evm/methods.js';
import { systemClock } from '../../src/clock.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { scratchDir } from '../support/cli.js';
import { ACCOUNT, call, hex, nodesOf, resultsOf, startEvmPool, times } from './mock-pool.js';

/** Nodes that get each block so many milliseconds late, behind a balancer with no settings. */
async function startFastChain(lateMs: number[], { hoursLater = 0, dir = scratchDir() } = {}) {
  const clock = { ...systemClock, wall: () => Date.now() + hoursLater * 3_600_000 };
  const height = 100_000 + hoursLater * 3600 * 4;
  const ledger = new SimulatedChain({ blockTime: 250, height }, clock).main;
  const nodes = await startMockNodes(lateMs.length, ledger, evmApi, clock);
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  nodes.forEach(({ copy }, index) => copy.delay(lateMs[index]!));
  const main = poolOf(nodes, { chain: 'evm' });
  const balancer = await startBalancer({ pools: { main } }, { clock, dir });
  const read = async (data: number, headers = {}) => {
    const json = call('eth_call', [{ data }, 'latest']);
    return Number((await balancer.ask('/', { json, headers })).json.result);
  };
  return { ...balancer, ledger, nodes, read };
}

test('a fast chain needs no setting: its reads spread over late nodes, and never go back', async () => {
  const { nodes, read, stateOf, ledger } = await startFastChain([0, 300, 450, 600, 900]);
  const answered: { node: string }[] = [];
  for (const node of nodes) {
    node.cores = [0, 0];
    node.onRequest = () => answered.push({ node: node.name });
  }
  let [newest, data] = [0, 0];
  const start = ledger.height;
  await times(8, async () => {
    while (ledger.height < start + 20) {
      const floor = newest;
      const height = await read(data++, { 'x-sim-work': '30' });
      expect(height).toBeGreaterThanOrEqual(floor);
      newest = Math.max(newest, height);
    }
  });
  expect(newest).toBeGreaterThan(start + 8);
  const later = answered.slice(answered.length / 2);
  expect(nodesOf(later).length).toBeGreaterThan(2);
  expect(later.filter(({ node }) => node === 'a').length).toBeLessThan(0.6 * later.length);
  expect(stateOf('a')).toBe('healthy');
});

test('a lone node of a fast chain serves after the balancer was off for hours', async () => {
  const first = await startFastChain([0]);
  await first.read(0);
  await first.close();
  const { read } = await startFastChain([0], { hoursLater: 7, dir: first.dir });
  expect(await read(1)).toBeGreaterThan(200_000);
});

test('a node that swaps its tip between probes gives no answer from it', async () => {
  const { rpc, nodes } = await startEvmPool([0, 0, 0], { cache: false });
  const { hash } = (await rpc('eth_getBlockByNumber', 'latest', false)).result;
  nodes[0]!.copy.fork(1);
  const hashes = await times(30, async (index) => {
    await sleep(5 * index);
    const reply = await (index % 2
      ? rpc('eth_getBlockByNumber', 'latest', false)
      : rpc('eth_getLogs', {}));
    return reply.result.hash ?? reply.result[0].blockHash;
  });
  expect(new Set(hashes)).toEqual(new Set([hash]));
});

test('a node that gives no logs for a block that it has just lost is not believed', async () => {
  const limits = [{ hidesUnknownBlocks: true }];
  const { rpc, nodes } = await startEvmPool([0, 0, 0], { cache: false, limits });
  nodes[0]!.copy.fork(1);
  for (const { result } of await times(20, () => rpc('eth_getLogs', {}))) {
    expect(result).toHaveLength(2);
  }
});

test('a node that alters balances is outvoted where a route asks for agreement', async () => {
  const routes = [{ match: 'eth_getBalance', agree: 2 }];
  const { rpc, nodes } = await startEvmPool([0, 0, 0], { cache: false, routes });
  nodes[0]!.faults = { altersOneIn: 1 };
  expect(resultsOf(await times(20, () => rpc('eth_getBalance', ACCOUNT)))).toEqual([hex(1000)]);
});

test('spot checks find a node that alters some balances', async () => {
  const { rpc, nodes, node } = await startEvmPool([0, 0, 0], { cache: false, spotChecks: 1 });
  nodes[0]!.faults = { altersOneIn: 1 };
  const stateAfterReads = async () => (
    await times(5, () => rpc('eth_getBalance', ACCOUNT)),
    node('a').ledgers.main!.state
  );
  await expect.poll(stateAfterReads).toMatch(/quarantin/);
});

test('fields that rightly differ between makes of node do not count, and altered ones do', () => {
  const logs = { method: methodNamed('eth_getlogs') } as EvmCall;
  const of = (text: string) =>
    comparable(logs, { status: 200, headers: [], body: Buffer.from(text) });
  const usual = of('{"id":1,"result":[{"address":"0xab","data":"0x01"}]}');
  expect(of('{"result":[ {"data":"0x01", "blockTimestamp":"0x5","address":"0xAB"} ],"id":2}')).toBe(
    usual,
  );
  expect(of('{"id":1,"result":[{"address":"0xab","data":"0x02"}]}')).not.toBe(usual);
});
