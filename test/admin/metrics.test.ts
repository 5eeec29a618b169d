import { expect, it } from 'vitest';
import { Traffic } from '../../balancer/admin/traffic/traffic.js';
import { Trace } from '../../balancer/proxy/trace.js';
import { RECORD, startAschPool } from '../support/asch-pool.js';
import { poolOf } from '../support/balancer.js';
import { scrape, startWatchedPool } from './support.js';

it('counts requests, attempts and their durations', async () => {
  const lb = await startAschPool({ pool: { hedge: false } });
  await expect.poll(() => lb.served('records')).toBeGreaterThan(0);
  for (const node of lb.nodes) node.faults = { slowMs: 30, only: /patient-1/ };
  await lb.answerers(RECORD, 10);
  await expect.poll(async () => (await scrape(lb.admin)).sum('requests_total')).toBe(10);

  const { sum } = await scrape(lb.admin);
  expect(sum('requests_total', 'pool="main"', 'outcome="good"')).toBe(10);
  expect(sum('replies_total', 'source="node"')).toBe(10);
  expect(sum('node_attempts_total', 'result="good"')).toBe(10);
  expect(sum('request_duration_seconds_bucket', 'le="0.025"')).toBe(0);
  expect(sum('request_duration_seconds_bucket', 'le="+Inf"')).toBe(10);
  expect(sum('request_duration_seconds_sum')).toBeGreaterThan(0.25);
  expect(sum('request_failures_total')).toBe(0);
});

it("tells the service's failures from the caller's, and counts retries", async () => {
  const lb = await startAschPool({
    pool: { hedge: false, routes: [{ match: '/secret', kind: 'deny' }] },
  });
  await expect.poll(() => lb.served('records')).toBeGreaterThan(0);
  for (const node of lb.nodes) node.faults = { answer: 'reset', only: /patient-1/ };
  expect((await lb.ask('/secret')).status).toBe(403);
  expect((await lb.ask(RECORD)).status).toBe(502);
  await expect.poll(async () => (await scrape(lb.admin)).sum('requests_total')).toBe(2);

  const { sum } = await scrape(lb.admin);
  const sent = lb.arrivals('patient-1').length;
  expect(sum('request_failures_total')).toBe(1);
  expect(sum('node_attempts_total', 'result="no-answer"')).toBe(sent);
  expect(sum('retries_total')).toBe(sent - 1);
});

it('reports heights, states and load, and forgets a node that has left', async () => {
  const lb = await startWatchedPool({
    chain: { height: 100 },
    before: ([, b]) => b!.main.freeze(90),
  });
  const { sum } = await scrape(lb.admin);
  expect(sum('ledger_served_height', 'ledger="main"')).toBe(100);
  expect(sum('node_lag_blocks', 'node="b"', 'ledger="main"')).toBe(10);
  expect(sum('node_state', 'node="a"', 'ledger="main"', 'state="healthy"')).toBe(1);
  expect(sum('node_residual_ratio')).toBe(0.6);
  expect(sum('node_agent_up')).toBe(1);

  await lb.reload({ ...lb.settings, pools: { main: poolOf([lb.a, lb.c]) } });
  expect((await scrape(lb.admin)).text).not.toContain('node="b"');
});

it('lets nothing that a client writes into a label', async () => {
  const lb = await startAschPool();
  const paths = ['/api/chains/records/records/', '/api/chains/', '/api/v2/blocks/', '/?q=', '/'];
  for (const path of paths) await lb.ask(`${path}patient-77`, { redirect: 'manual' });
  await expect.poll(async () => (await scrape(lb.admin)).sum('requests_total')).toBe(paths.length);
  expect((await scrape(lb.admin)).text).not.toContain('patient');
});

it('caps the routes of an adapter that names too many', () => {
  const traffic = new Traffic();
  for (let route = 0; route < 1000; route++) {
    traffic.count(
      Object.assign(new Trace('', 0), { route: `r${route}`, outcome: 'good' }),
      undefined,
      undefined,
    );
  }
  expect(traffic.pools.of('').routes.size).toBe(201);
  expect(traffic.pools.of('').routes.get('other')?.get('good')?.count).toBe(800);
});

it('needs the admin token for data, and none for the page', async () => {
  const { admin } = await startAschPool({ config: { admin: { token: 'admin-token' } } });
  const statuses = (paths: string[], headers = {}) =>
    Promise.all(paths.map(async (path) => (await fetch(admin + path, { headers })).status));
  const data = [
    '/metrics',
    '/api/events',
    '/api/recent-load',
    '/api/requests/x',
    '/api/requests/%zz',
  ];
  expect(await statuses(data)).toEqual([401, 401, 401, 401, 401]);
  expect(await statuses(data, { authorization: 'Bearer admin-token' })).toEqual([
    200, 200, 200, 404, 404,
  ]);
  expect(await statuses(['/', '/assets/main.js', '/assets/main.d.ts'])).toEqual([200, 200, 401]);
});
