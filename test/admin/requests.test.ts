import { expect, it } from 'vitest';
import type { RequestList } from '../../balancer/admin/request-routes.js';
import { Trace } from '../../balancer/proxy/trace.js';
import { BALANCE, RECORD, startAschPool } from '../support/asch-pool.js';
import { keepAsking, scrape } from './support.js';

it('keeps slow and failed requests apart, and explains them after a flood of others', async () => {
  const lb = await startAschPool({ pool: { hedge: false } });
  const send = async (path: string, faults: object) => {
    for (const node of lb.nodes) node.faults = { ...faults, only: /patient-1|getBalance/ };
    return (await lb.ask(path)).headers.get('x-request-id');
  };
  const slow = await send(RECORD, { slowMs: 1100 });
  const failed = await send(BALANCE, { answer: 'html' });
  for (let count = 0; count < 10_000; count++) {
    const { id } = lb.balancer.gateway.traces.start(0);
    const trace = Object.assign(new Trace(id, performance.now()), {
      pool: 'main',
      outcome: 'good',
    });
    lb.balancer.monitor.finished(trace, undefined, undefined);
  }

  const get = async (path: string) => (await fetch(`${lb.admin}/api/requests${path}`)).json();
  const ids = async (query: string) =>
    ((await get(query)) as RequestList).requests.map(({ id }) => id);
  expect(await ids('?show=slow')).toContain(slow);
  expect(await ids('?show=failed')).toEqual([failed]);
  expect(await ids('?show=failed&node=other')).toEqual([]);
  expect(await ids('?limit=7')).toHaveLength(7);
  expect(await get(`/${failed}`)).toMatchObject({ failed: true, status: 502 });
  expect(JSON.stringify(await get('?show=slow'))).not.toContain('patient-1');
});

it("shows each client's share, and which of them is being limited", async () => {
  const clients = [
    { name: 'ward', key: 'ward-key' },
    { name: 'export', key: 'export-key', rateLimit: { requests: 1, per: '1h' } },
  ];
  const lb = await startAschPool({ config: { clients }, node: { queryMs: 20 } });
  keepAsking(() =>
    Promise.all(clients.map(({ key }) => lb.ask(RECORD, { headers: { 'x-api-key': key } }))),
  );
  const shares = () => lb.status().pools[0]!.clients;
  await expect.poll(() => shares()[0]?.nodeTimeRatio).toBeGreaterThan(0.9);
  expect(shares().map(({ name, limitedPerSecond }) => [name, limitedPerSecond > 0])).toEqual([
    ['ward', false],
    ['export', true],
  ]);
  const { sum } = await scrape(lb.admin);
  expect(sum('client_limited_total', 'client="export"')).toBeGreaterThan(0);
  expect(sum('client_node_seconds_total', 'client="ward"')).toBeGreaterThan(0.1);
  expect(sum('request_failures_total')).toBe(0);
});
