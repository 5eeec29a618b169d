import { expect, it } from 'vitest';
import { systemClock } from '../../src/clock.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { healthSchema } from '../../src/config/health-schema.js';
import { startFleet } from '../simulator/fleet.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { runCli, scratchDir } from '../support/cli.js';
import { scrape } from './support.js';

it("shows the coming hours from stored history, and warns once a pool's working nodes run short", async () => {
  const dir = scratchDir();
  const store = await HistoryStore.open({
    dataDir: dir,
    clock: systemClock,
    onProblem: expect.unreachable,
  });
  store.retention = healthSchema.parse({}).retention;
  for (let age = 1800; age > 0; age--) {
    const sample = { type: 'sample', at: Date.now() - 1000 * age, cpu: 0.5, memory: 0.5 } as const;
    store.addSample('a', { ...sample, residual: 0.1 });
    store.addSample('b', { ...sample, residual: 0.9 });
  }
  await store.close();
  const { nodes } = await startFleet(2);
  const lb = await startBalancer({ dataDir: dir, pools: { main: poolOf(nodes) } }, { dir });
  await expect.poll(() => lb.node('b').outlook).toEqual(Array(6).fill(expect.closeTo(0.9)));
  expect(lb.status().pools[0]!.warnings.join()).not.toContain('Headroom');

  await fetch(`${lb.admin}/api/nodes/b/drain?force=true`, { method: 'POST' });
  const { stdout } = await runCli(['status', '--admin', lb.admin]);
  expect(stdout).toMatch(/^a( +10%){6}$/m);
  expect(stdout).toContain('Warning: Headroom is expected to be down to 10% within the hour');
  expect((await scrape(lb.admin)).sum('pool_headroom_shortage')).toBe(1);
});
