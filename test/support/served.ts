import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Status } from '../../balancer/admin/status.js';
import { configText } from './balancer.js';
import { runCli, scratchDir, startCli } from './cli.js';

/** Runs `chainvane serve` as a real process, and waits until it listens. */
export async function startServe(settings: Record<string, unknown>, dir = scratchDir()) {
  const file = join(dir, 'chainvane.yaml');
  const save = (next: Record<string, unknown>) => writeFileSync(file, configText(next));
  save(settings);
  const process = startCli(['serve', '--config', file, '--json']);
  await expect.poll(() => process.output.stdout, { timeout: 40_000 }).toContain('\n');
  const { listen: url, admin, agents } = JSON.parse(process.output.stdout);
  const status = async () => (await (await fetch(`${admin}/api/status`)).json()) as Status;
  return {
    ...process,
    dir,
    file,
    url,
    admin,
    agents,
    save,
    status,
    ready: () => expect.poll(async () => (await status()).ready).toBe(true),
    run: (...args: string[]) => runCli([...args, '--admin', admin]),
  };
}
