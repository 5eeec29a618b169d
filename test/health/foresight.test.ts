import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS, startAgent } from '../admin/support.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { runCli, scratchDir } from '../support/cli.js';
import { writeModule } from './harness.js';

test('traffic leaves a well node for a foreseen stall, and explain says so', async () => {
  const dir = scratchDir();
  const module = writeModule(
    dir,
    'seer',
    `let last;
     return {
       observe: (node, seen) => seen.type === 'sample' && (last = seen),
       assess: (node) => last && {
         forecast: Array(10).fill(last.residual),
         stalls: node === 'a' ? [{ from: last.at + 1, to: last.at + 60000, depth: 0.6 }] : [],
       },
     };`,
  );
  const health = { forecaster: join(dir, module) };
  const lb = await startAschPool({ nodes: 2, config: { ...AGENTS, health } });
  // Node a has four cores to b's one, so only the forecast speaks against it.
  await startAgent(lb.balancer.urls.agents, 'a');
  await expect.poll(() => lb.status().pools[0]!.nodes[0]!.stalls).toHaveLength(1);

  const explained = async () => {
    const id = (await lb.ask(BALANCE)).headers.get('x-request-id')!;
    return (await runCli(['explain', id, '--admin', lb.admin])).stdout;
  };
  await expect.poll(explained).toMatch(/b answered[^]*a was forecast to slow down/);
});
