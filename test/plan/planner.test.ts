import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import Sqlite from 'better-sqlite3';
import { parse } from 'yaml';
import { DemandMeter } from '../../balancer/health/planning/demand-meter.js';
import { Trace } from '../../balancer/proxy/trace.js';
import { HOUR_MS } from '../../src/plan/slots.js';
import { scrape } from '../admin/support.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { runCli, scratchDir } from '../support/cli.js';
import { ManualClock } from '../support/manual-clock.js';
import { storePast } from './support.js';

async function poolWithPast(past: Parameters<typeof storePast>[1], pool = {}) {
  const dataDir = scratchDir();
  storePast(dataDir, past);
  const lb = await startAschPool({ config: { dataDir }, pool });
  await expect.poll(() => lb.balancer.planner.plan('main').nodes).toBe(3);
  await lb.balancer.planner.refresh();
  const cli = (...args: string[]) => runCli([...args, '--admin', lb.admin]);
  return { ...lb, cli };
}

/** Each node carries 70 requests a second, so the rush needs all three. */
const rushSoon = (hour: number) => (hour >= 2 && hour < 6 ? 170 : hour >= 14 && hour < 18 ? 5 : 40);

it('plans each hour from stored history, on the command line and as a metric', async () => {
  const lb = await poolWithPast({ days: 4, demand: rushSoon });
  const [plan] = JSON.parse((await lb.cli('plan', '--json', '--window', '3')).stdout).pools;
  expect(plan).toMatchObject({ pool: 'main', nodes: 3, note: null, memory: [] });
  expect([0, 3, 4, 8].map((hour) => plan.hours[hour])).toMatchObject([
    { nodesNeeded: 1, survivesLoss: true, capacity: expect.closeTo(210, -1) },
    { nodesNeeded: 3, survivesLoss: false },
    { nodesNeeded: 3, survivesLoss: false },
    { nodesNeeded: 1, survivesLoss: true },
  ]);
  expect((plan.quietest.from - plan.hours[0].from) / HOUR_MS).toBeOneOf([14, 15]);
  expect(plan.quietest.to - plan.quietest.from).toBe(3 * HOUR_MS);

  const { stdout } = await lb.cli('plan', 'main');
  expect(stdout).toMatch(
    /at most 3 nodes.*\nIt cannot lose a node in [45] of the 24 hours.*\nThe quietest/,
  );
  expect((await lb.cli('plan', 'other')).stderr).toContain('The pools are main');

  const { sum, samples } = await scrape(lb.admin);
  expect(['1h', '3h'].map((lead) => sum('plan_nodes_needed', `lead="${lead}"`))).toEqual([1, 3]);
  const { query } = parse(readFileSync('deploy/kubernetes/keda.yaml', 'utf8')).spec.triggers[0]
    .metadata;
  expect(samples.map((line) => line.split(' ')[0])).toContain(/chainvane_.*\}/.exec(query)[0]);
});

it('asks before a drain that leaves too few nodes for the coming rush, and warns after it', async () => {
  const lb = await poolWithPast({ days: 4, demand: rushSoon });
  const refused = await lb.cli('drain', 'c');
  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toMatch(/Without c, the other nodes carry 1[34]\d requests a second/);
  expect(lb.status().pools[0].warnings.join()).not.toContain('needs');
  expect((await lb.cli('drain', 'c', '--force')).code).toBe(0);
  await expect.poll(() => lb.status().pools[0].warnings.join()).toContain('needs 3 nodes');
});

it("lets a drain pass in quiet hours, and counts the nodes' own nightly work", async () => {
  const ownLoad = (hour: number) => (hour >= 8 && hour < 11 ? 0.7 : 0.1);
  const lb = await poolWithPast({ days: 4, demand: () => 40, ownLoad });
  const { hours } = lb.balancer.planner.plan('main');
  expect([hours[0].nodesNeeded, hours[9].nodesNeeded > 3]).toEqual([1, true]);
  expect((await lb.cli('drain', 'c')).code).toBe(0);
});

it('says what it lacks, and exports no count of nodes that it does not know', async () => {
  const lb = await startAschPool();
  await lb.balancer.planner.refresh();
  expect((await runCli(['plan', '--admin', lb.admin])).stdout).toContain('no recent history');
  expect((await scrape(lb.admin)).samples.join()).not.toContain('plan_nodes_needed');
  expect((await fetch(`${lb.admin}/api/plan?window=0`)).status).toBe(400);
});

it('stores the requests that reached the nodes', async () => {
  const dataDir = scratchDir();
  const lb = await startAschPool({ config: { dataDir }, pool: { cache: false, hedge: false } });
  for (let i = 0; i < 7; i++) await lb.ask(`${BALANCE}${i}`);
  await lb.close();
  const db = new Sqlite(join(dataDir, 'chainvane.db'));
  onTestFinished(() => void db.close());
  expect(db.prepare('SELECT pool, sum(requests) AS requests FROM pool_demand').all()).toEqual([
    { pool: 'main', requests: 7 },
  ]);
});

it('counts refusals for want of capacity as demand, and each request once', () => {
  const clock = new ManualClock();
  const meter = new DemandMeter(clock);
  const load = { requests: 30, workDone: 1500 };
  const pools = [{ name: 'main', nodes: [{ name: 'a', load }] }];
  for (const outcome of ['overloaded', 'overloaded', 'denied', 'good']) {
    meter.finished(Object.assign(new Trace('id', 0), { pool: 'main', outcome }));
  }
  clock.advance(10_000);
  expect(meter.read(pools)).toMatchObject([
    { seconds: 10, requests: 32, nodes: [{ requests: 30, busy: 1.5 }] },
  ]);
  load.requests++;
  expect(meter.read(pools)).toMatchObject([{ requests: 1 }]);
});
