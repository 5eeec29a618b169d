import { expect, it } from 'vitest';
import { Trace } from '../../balancer/proxy/trace.js';
import { explain } from '../../balancer/admin/explain.js';
import { isFailure } from '../../balancer/admin/traffic/outcomes.js';
import { incidentSymptoms } from '../../balancer/admin/verdict/incidents.js';
import { refusals } from '../../src/chains/refusal.js';
import { systemClock } from '../../src/clock.js';
import { startEvmPool } from '../evm/mock-pool.js';
import { RECORD, startAschPool } from '../support/asch-pool.js';
import { openPage } from '../support/browser.js';
import { runCli } from '../support/cli.js';
import { FLOWING, keepAsking, scrape, textOf, timelineOf } from './support.js';

it('shows a write as pending, and then as lost, everywhere', async (context) => {
  const { page, errors } = await openPage(context);
  const lb = await startAschPool({ chain: { ...FLOWING, blockTime: 400 } });
  await page.goto(`${lb.admin}/#/writes`);
  await expect.poll(() => lb.status().pools[0]!.ledgers[1]?.writers).toEqual(['a']);
  lb.chain.records.halt();
  const json = { secret: 'words', fee: '0', type: 1000, args: '["patient-1","note"]' };
  const reply = await lb.ask('/api/chains/records/transactions/unsigned', { method: 'PUT', json });
  const id = reply.headers.get('x-request-id');
  await textOf(page, '.writes').toMatch(new RegExp(`pending.*${id}`, 's'));
  expect((await scrape(lb.admin)).sum('writes_pending')).toBe(1);

  lb.a.records.losePool();
  lb.chain.records.transactions.drop(() => true);
  lb.chain.records.resume();
  await expect.poll(() => lb.status().pools[0]!.writes.lost, { timeout: 40_000 }).toBe(1);
  await textOf(page, '.writes tbody').toMatch(/^\s*lost/);
  await textOf(page, '.headline').toContain('An acknowledged write was lost');
  await textOf(page, '.events').toContain(`The write of request ${id}`);
  const { sum } = await scrape(lb.admin);
  expect([sum('writes_lost_total'), sum('condition', 'kind="write-lost"')]).toEqual([1, 1]);
  expect((await runCli(['status', '--admin', lb.admin])).stdout).toContain('0 confirmed, 1 lost');
  expect(errors).toEqual([]);
});

it('ends the alarm for a lost write only when that same write is found', () => {
  const event = (kind: string, id: string) => ({
    at: 0,
    pool: 'p',
    kind,
    message: `The write of request ${id}, …`,
  });
  const after = (found: string) =>
    incidentSymptoms('p', [event('write-found', found), event('write-lost', 'ab-1')], 1000);
  expect(after('ab-1')).toEqual([]);
  expect(after('ab-0')).toMatchObject([{ kind: 'write-lost' }]);
});

it('shows a node that is set aside for an altered record, until it agrees again', async () => {
  const routes = [{ match: '/api/chains/records/records/*', kind: 'read', agree: 2 }];
  const lb = await startAschPool({ chain: FLOWING, pool: { routes } });
  lb.b.faults.alters = () => true;
  keepAsking(() => lb.ask(RECORD));
  await expect.poll(() => lb.node('b').verdict.state).toBe('quarantined');
  const { sum } = await scrape(lb.admin);
  expect(sum('condition', 'kind="quarantined"', 'node="b"')).toBe(1);
  expect(sum('condition', 'kind="disagreement"')).toBe(1);
  lb.b.heal();
  await expect
    .poll(() => timelineOf(lb.status(), 'b'), { timeout: 30_000 })
    .toEqual([
      expect.stringMatching(/^disagreement: b /),
      expect.stringMatching(/^recovered: b agrees/),
    ]);
  expect(lb.status().pools[0]!.verdict.reason).toContain('Nodes gave different answers');
});

it("shows what a node cannot do, and how much of a provider's budget is spent", async (context) => {
  const { page } = await openPage(context);
  const b = { keeps: { state: 128 }, budget: { perDay: 1000 } };
  const lb = await startEvmPool([0, 0], { nodes: { b } });
  for (let sent = 0; sent < 850; sent++) lb.balancer.pools[0]!.fleet.nodes[1]!.budget.spend();
  const { stdout } = await runCli(['status', '--admin', lb.admin]);
  expect(stdout).toContain('b keeps state for the last 128 blocks');
  expect(stdout).toMatch(/Warning: b has used 8\d% of today's 1000 requests/);
  const { sum } = await scrape(lb.admin);
  expect(sum('node_budget_used_ratio')).toBeGreaterThan(0.85);
  expect(sum('node_capability', 'node="b"', 'name="state"')).toBe(1);
  await page.goto(`${lb.admin}/#/node?node=b`);
  await textOf(page, '[aria-label=Capabilities]').toContain('keeps state for the last 128 blocks');
  await textOf(page, '[aria-label="Request budgets"]').toMatch(/8\d%/);
});

it("counts every refusal that is not the caller's doing as a failure", () => {
  const failures = Object.values(refusals)
    .filter(({ code, status }) => isFailure({ outcome: code, status }))
    .map(({ code }) => code);
  expect(failures).toEqual(expect.arrayContaining(['store-lost', 'no-writer', 'timed-out']));
  for (const code of ['denied', 'rate-limited', 'cancelled']) expect(failures).not.toContain(code);
});

it('shows a warning from a health module, and an anomaly that costs traffic', async () => {
  const lb = await startAschPool({ chain: FLOWING });
  const { health } = lb.balancer;
  health.advise('a', { warnings: ['debug.log: no times were read'] });
  health.advise('b', {
    penalty: 0.4,
    anomalies: [{ at: 1, kind: 'path', message: 'a step was skipped' }],
  });
  const { stdout } = await runCli(['status', '--admin', lb.admin]);
  expect(stdout).toContain('Warning: a: debug.log: no times were read');
  expect(stdout).toContain('b loses 40% of its traffic for an anomaly: a step was skipped');
  expect(stdout).toMatch(/Z {2}b: .*a step was skipped/);
  expect((await scrape(lb.admin)).sum('condition', 'kind="module-warning"')).toBe(1);
});

it('says when a forecast decided', () => {
  const trace = Object.assign(new Trace('', 0), { outcome: 'good', source: 'node', node: 'a' });
  const fleet = [...'ab'].map((node) => ({
    node,
    standing: 'credible' as const,
    height: 9,
    verifiedTo: 9,
  }));
  const setAside = new Map([['b', 'forecast' as const]]);
  trace.attempts.push({
    node: 'a',
    needed: 9,
    isHedge: false,
    result: 'good',
    ms: 1,
    fleet,
    setAside,
  });
  expect(explain(trace, systemClock)).toMatchObject({
    summary: 'a answered. A forecast decided: it foresaw a slowdown on b.',
    attempts: [{ passedOver: [{ node: 'b', reason: expect.stringContaining('was forecast to') }] }],
  });
});
