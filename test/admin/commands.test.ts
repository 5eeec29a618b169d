import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startAschPool } from '../support/asch-pool.js';
import { configText } from '../support/balancer.js';
import { runCli, scratchDir } from '../support/cli.js';

it('finds the balancer by the chainvane.yaml that serve would read', async () => {
  const admin = { token: 'a-long-admin-token' };
  const lb = await startAschPool({ config: { admin } });
  const cwd = scratchDir();
  const settings = { ...lb.settings, admin: { ...admin, listen: new URL(lb.admin).host } };
  writeFileSync(join(cwd, 'chainvane.yaml'), configText(settings));
  expect((await runCli(['status'], { cwd })).stdout).toMatch(/^Pool main: /);

  const { code, stderr } = await runCli(['serve', '--data-dir', 'elsewhere'], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining('Flags do not add to a file')]);
});

it("marks a period as normal in the user's time zone, and takes no bare number for a date", async () => {
  const lb = await startAschPool();
  const mark = (...args: string[]) =>
    runCli(['mark-normal', 'a', '--admin', lb.admin, ...args], { env: { TZ: 'Asia/Tokyo' } });
  expect((await mark('--from', '2026-05-01T09:00', '--to', '2026-05-01T10:00')).stdout).toContain(
    'from 2026-05-01T00:00:00.000Z to 2026-05-01T01:00:00.000Z',
  );
  expect((await mark('--from', '30m')).code).toBe(0);
  expect((await mark('--from', '5')).stderr).toContain('or how long ago');
  const url = `${lb.admin}/api/nodes/a/normal?from=5&to=2026-05-01`;
  expect((await fetch(url, { method: 'POST' })).status).toBe(400);
});

it('does not wait for a ledger that does not exist', async () => {
  const lb = await startAschPool();
  const { stderr } = await runCli([
    'undrain',
    'a',
    '--wait',
    '--ledger',
    'recods',
    '--admin',
    lb.admin,
  ]);
  expect(stderr).toContain('no ledger "recods". Did you mean "records"?');
});

it.each(['requests', 'writes', 'plan'])(
  'does not show empty %s for a mistyped pool',
  async (route) => {
    const lb = await startAschPool({ nodes: 1 });
    const answer = await fetch(`${lb.admin}/api/${route}?pool=mian`);
    expect([answer.status, (await answer.json()).error]).toEqual([
      404,
      'There is no such pool. The pools are main',
    ]);
  },
);
