import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import type { EventPage } from '../../balancer/admin/history-routes.js';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { runCli } from '../support/cli.js';
import { startServe } from '../support/served.js';
import { AGENTS, FLOWING, keepAsking, startAgent, timelineOf } from './support.js';

it('has an entry for a node far behind and for a halted chain, and one when each ends', async () => {
  const lb = await startAschPool({
    chain: { ...FLOWING, blockTime: 400, height: 2000 },
    before: ([, b]) => b!.main.lag(1500),
  });
  const timeline = () => timelineOf(lb.status()).join('\n');
  await expect.poll(timeline).toMatch(/^(behind|syncing): b .*behind/m);
  lb.chain.records.halt();
  await expect.poll(timeline).toContain('halted: records: the chain seems halted');
  lb.b.heal();
  lb.chain.records.resume();
  await expect.poll(timeline).toContain('recovered: b passes its probes again');
  await expect.poll(timeline).toContain('recovered: records: blocks come again');
});

it('does not call a frozen node recovered while it moves but is still behind', async () => {
  const lb = await startAschPool({ chain: { ...FLOWING, blockTime: 400 } });
  const kinds = () => timelineOf(lb.status(), 'b').map((entry) => entry.split(':')[0]);
  lb.b.main.freeze();
  await expect.poll(() => kinds().at(-1)).toBe('frozen');
  await expect.poll(() => lb.node('b').lag).toBeGreaterThan(4);
  lb.b.main.lag(4);
  await expect.poll(() => lb.node('b').verdict.state).toBe('behind');
  const height = lb.served()!;
  await expect.poll(() => lb.served()).toBeGreaterThan(height + 10);
  expect(kinds()).not.toContain('recovered');
  lb.b.heal();
  await expect.poll(() => kinds().at(-1)).toBe('recovered');
});

it('does not call a node recovered between its rests, while it fails every query', async () => {
  const lb = await startAschPool({ nodes: 2, chain: FLOWING, pool: { cache: false } });
  lb.b.faults = { answer: 'html', only: /getBalance/ };
  keepAsking(() => Promise.all(Array.from({ length: 5 }, () => lb.ask(BALANCE))));
  await expect.poll(() => lb.node('b').verdict.state).toBe('failing');
  const height = lb.served()!;
  await expect.poll(() => lb.served()).toBeGreaterThan(height + 5);
  expect(timelineOf(lb.status(), 'b').join()).not.toContain('recovered');
  expect(lb.node('b').verdict.state).toBe('failing');
});

it('does not call lesser troubles over when a ledger goes down altogether', async () => {
  const lb = await startAschPool({
    chain: { ...FLOWING, blockTime: 400 },
    pool: { writers: ['a'] },
  });
  const timeline = () => timelineOf(lb.status()).join('\n');
  lb.a.faults.sideChain = 'dead';
  lb.chain.records.halt();
  await expect.poll(timeline).toMatch(/no-writer: records.*halted: records/s);
  for (const node of lb.nodes) node.faults.sideChain = 'dead';
  await expect.poll(timeline).toContain('not-serving: records');
  const height = lb.served()!;
  await expect.poll(() => lb.served()).toBeGreaterThan(height + 10);
  expect(timeline()).not.toContain('recovered: records');
});

it('keeps a restart, and finds old events by filter and by page', async () => {
  const first = await startAschPool();
  await fetch(`${first.admin}/api/nodes/b/drain`, { method: 'POST' });
  for (let count = 0; count < 1200; count++) {
    first.balancer.record({ kind: 'anomaly', node: 'c', message: `odd line ${count}` });
  }
  await first.close();
  const lb = await startBalancer(first.settings, { dir: first.dir });
  const ask = (query: string) => fetch(`${lb.admin}/api/events?${query}`);
  const page = async (query: string) => (await (await ask(query)).json()) as EventPage;

  expect((await page('group=operations')).events.map(({ kind }) => kind)).toEqual([
    'start',
    'stop',
    'drain',
    'start',
  ]);
  expect((await page('text=LINE 77&node=c&limit=500')).events).toHaveLength(11);
  expect((await page('text=%25')).events).toEqual([]);
  const messages = [];
  for (let before: number | '' | null = ''; before !== null;) {
    const { events, next } = await page(`group=anomalies&limit=400&before=${before}`);
    messages.push(...events.map(({ message }) => message));
    before = next;
  }
  expect(messages).toEqual(Array.from({ length: 1200 }, (_, age) => `odd line ${1199 - age}`));
  expect((await (await ask('group=nope')).json()).error).toMatch(/group: .*"operations"/);
  expect((await runCli(['status', '--admin', lb.admin])).stdout).toContain('c: odd line 1199');
});

it('says that the balancer itself was paused, and blames no node or agent', async () => {
  const { nodes } = await startFleet(3, FLOWING);
  // Slow answers mean that probes are under way when the pause begins.
  for (const node of nodes) node.faults.slowMs = 150;
  const lb = await startServe({
    ...AGENTS,
    pools: { main: poolOf(nodes, { blockTime: '1s', timeouts: { probe: '3s' } }) },
  });
  await lb.ready();
  await startAgent(lb.agents, 'a');
  const pool = async () => (await lb.status()).pools[0]!;
  await expect.poll(async () => (await pool()).nodes[0]!.agent).toBe('reporting');
  keepAsking(() => fetch(lb.url + BALANCE).then((reply) => reply.text()));

  lb.child.kill('SIGSTOP');
  await sleep(6000);
  lb.child.kill('SIGCONT');
  await expect
    .poll(async () => (await lb.status()).warnings.join())
    .toMatch(/balancer itself was paused for \d+ s/);
  const height = nodes[0]!.main.height;
  await expect.poll(async () => (await pool()).servedHeight).toBeGreaterThan(height + 5);
  const { events } = await lb.status();
  expect(events.map(({ kind }) => kind)).toContain('paused');
  expect(events.filter(({ node }) => node !== undefined)).toEqual([]);
});
