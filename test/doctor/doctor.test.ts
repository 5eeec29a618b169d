import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { diagnose } from '../../cli/doctor/diagnose.js';
import { cosmosApi } from '../../bench/mock-nodes/cosmos-api.js';
import { examplePool } from '../../bench/mock-nodes/example-pool.js';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { startMockNodes } from '../../bench/mock-nodes/mock-node.js';
import { parseConfig } from '../../src/config/load-config.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { startFleet } from '../simulator/fleet.js';
import { configText, poolOf, startBalancer } from '../support/balancer.js';
import { runCli, scratchDir } from '../support/cli.js';

const BLOCK_TIME = 1000;
const blockTime = `${BLOCK_TIME}ms`;

async function startAsch() {
  const fleet = await startFleet(3, { blockTime: BLOCK_TIME }, { logRequests: true });
  const [a, b, c] = fleet.nodes;
  return { ...fleet, a: a!, b: b!, c: c! };
}

function examine(nodes: { name: string; url: string }[], pool = {}) {
  const text = configText({ pools: { main: poolOf(nodes, { blockTime, ...pool }) } });
  return diagnose(parseConfig(text, { file: join(scratchDir(), 'test.yaml') }));
}

it('names the forger of a healthy fleet, whichever it is, and only ever reads', async () => {
  const { chain, nodes, b } = await startAsch();
  chain.promote(b);
  for (const node of nodes) node.heal();
  expect(await examine(nodes)).toMatchObject({
    healthy: true,
    steps: [],
    pools: [{ ledgers: ['main', 'records'].map((name) => ({ name, forgers: ['b'] })) }],
  });
  const requests = nodes.flatMap((node) => node.requests);
  expect(requests.length).toBeGreaterThan(0);
  expect(requests.filter(({ method, headers }) => method !== 'GET' || headers.magic)).toEqual([]);
  expect(nodes.flatMap((node) => [...node.bans, ...node.addedPeers])).toEqual([]);
});

it("restarts the forger before the followers whose side chains died with the forger's", async () => {
  const { nodes, a } = await startAsch();
  for (const node of nodes) node.faults = { sideChain: 'dead' };
  // The forger is listed last, so that the order cannot come from the config.
  const { steps, healthy } = await examine([...nodes.slice(1), a]);
  expect(healthy).toBe(false);
  expect(steps).toMatchObject([
    { check: 'no-forger', ledger: 'records', advice: expect.stringMatching(/^Restart a before/) },
    { nodes: ['b'], advice: 'Only once records grows again, restart b.' },
    { nodes: ['c'], advice: 'Only once records grows again, restart c.' },
  ]);
});

it('says that a stopped node may be the forger, and not that the followers are at fault', async () => {
  const { nodes, a } = await startAsch();
  await a.stop();
  const { steps } = await examine(nodes);
  expect(steps[0]).toMatchObject({ check: 'no-forger', nodes: ['a'] });
  expect(new Set(steps.flatMap((step) => step.nodes))).toEqual(new Set(['a']));
});

it('puts a config that loses writes first, and rescues a pool before its node is mended', async () => {
  const { nodes, b } = await startAsch();
  b.records.freeze(3);
  b.faults = { clockOffsetMs: 30_000 };
  await fetch(`${b.url}/api/chains/records/transactions/unsigned`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ secret: 's', type: 1000, args: ['patient', 'secret note'] }),
  });
  const { steps } = await examine(nodes, { writers: { records: ['b'] } });
  expect(steps).toMatchObject([
    { check: 'loses-writes', nodes: ['b'] },
    { check: 'stranded-writes', nodes: ['b'], transactions: [...b.records.swallowed.keys()] },
    { check: 'not-replicating', nodes: ['b'], advice: expect.stringContaining('blockchain.db') },
    { check: 'clock', severity: 'warning', message: expect.stringMatching(/^b's .* ahead/) },
  ]);
  expect(JSON.stringify(steps)).not.toContain('secret note');
});

it('finds a pool that lacks its forger', async () => {
  const { b, c } = await startAsch();
  for (const { records } of [b, c]) records.pollDelayMs = 0.9 * BLOCK_TIME;
  expect((await examine([b, c])).steps).toMatchObject([
    { check: 'no-forger', ledger: 'records', advice: 'Add its forger to the pool.' },
  ]);
  b.records.pollDelayMs = 1;
  expect((await examine([b, c])).steps).toMatchObject([{ check: 'forger-unsure', nodes: ['b'] }]);
});

it('gives a node of another network no say, and sees one node listed twice', async () => {
  const { nodes, a, c } = await startAsch();
  c.main.joinOtherNetwork();
  c.otherSideChains.push('aaa');
  const { steps, pools } = await examine([...nodes, { name: 'twin', url: a.url }]);
  expect(steps).toMatchObject([
    { check: 'loses-writes', nodes: ['a', 'twin'] },
    { check: 'other-network', nodes: ['c'] },
  ]);
  expect(pools[0]!.ledgers.map(({ name }) => name)).toEqual(['main', 'records']);
});

it("blames this host when every node's clock is off the same way", async () => {
  const { nodes } = await startAsch();
  for (const node of nodes) node.faults = { clockOffsetMs: -60_000 };
  expect((await examine(nodes)).steps).toMatchObject([
    { check: 'clock', nodes: [], advice: expect.stringContaining('this host') },
  ]);
});

it('checks a chain with no forger too: a fork, a frozen node and a halt', async ({
  onTestFinished,
}) => {
  const { main } = new SimulatedChain({ blockTime: 200, height: 1000 });
  const nodes = await startMockNodes(4, main, evmApi);
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  const pool = { chain: 'evm', blockTime: '200ms' };
  nodes[0]!.copy.fork(5);
  nodes[1]!.copy.freeze(900);
  expect((await examine(nodes, pool)).steps).toMatchObject([
    { check: 'forked', nodes: [nodes[0]!.name] },
    { check: 'not-replicating', nodes: [nodes[1]!.name] },
  ]);
  main.halt();
  for (const { copy } of nodes) copy.heal();
  expect((await examine(nodes, pool)).steps).toMatchObject([{ check: 'idle' }]);
});

it('asks a running balancer about agents, and exits with 1 only for a problem', async () => {
  const { nodes, c } = await startAsch();
  const settings = { pools: { main: poolOf(nodes, { blockTime }) } };
  const { admin, close } = await startBalancer(settings);
  const cwd = scratchDir();
  writeFileSync(join(cwd, 'chainvane.yaml'), configText(settings));
  const running = await runCli(['doctor', '--admin', admin], { cwd });
  expect(running.code).toBe(0);
  expect(running.stdout).toContain('records is forged by a.');
  expect(running.stdout).toContain('1. Warning: No agent reports for a, b and c');

  await Promise.all([close(), c.stop()]);
  const stopped = await runCli(['doctor', '--json', '--admin', admin], { cwd });
  expect(stopped.code).toBe(1);
  expect(stopped.stderr).toContain('Agents are not checked');
  expect(JSON.parse(stopped.stdout).steps).toMatchObject([{ message: 'c refuses connections.' }]);
});

it('says when a REST pool cannot follow its writes', async () => {
  const { main } = new SimulatedChain({ blockTime: BLOCK_TIME, forging: 'manual', height: 50 });
  const nodes = await startMockNodes(2, main, cosmosApi);
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  const pool = examplePool('cosmos.yaml');
  delete pool.nodes;
  const advice = async (probes: unknown) =>
    (await examine(nodes, { ...pool, blockTime, probes })).steps.map((step) => step.advice);
  const [whole, without] = await Promise.all([
    advice(pool.probes),
    advice({ ...(pool.probes as object), transaction: undefined }),
  ]);
  expect(without.filter((text) => !whole.includes(text))).toEqual(['Set probes.transaction.']);
});
