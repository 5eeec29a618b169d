import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBusyTraces } from '../../bench/balancing/traces.js';
import { barChart } from '../../bench/harness/charts.js';
import { publish, table } from '../../bench/harness/report.js';
import { Scope } from '../../bench/harness/scope.js';
import { Traffic } from '../../bench/harness/traffic.js';
import { scratchDir } from '../support/cli.js';
import { startFleet } from './fleet.js';

const query = () => ({ path: '/api/blocks/getHeight', ledger: 'main' });

test('traffic counts answers that go back in time, and failures as endless', async () => {
  const { nodes } = await startFleet(1, { forging: 'manual' });
  await Scope.run(async (scope) => {
    const traffic = new Traffic(scope, [nodes[0].url]);
    const run = async () => (await traffic.run({ rate: 100, seconds: 0.1, seed: 1, query })).all;
    expect(await run()).toMatchObject({ stale: 0, failed: 0 });
    nodes[0].main.lag(1);
    const behind = await run();
    expect(behind.stale).toBeGreaterThan(0);
    expect(behind.stale).toBe(behind.count);
    nodes[0].faults = { booting: true };
    expect((await run()).p50).toBe(Infinity);
  });
});

test('publishing replaces one marked place and keeps the prose', async () => {
  const folder = scratchDir();
  const page = join(folder, 'page.md');
  writeFileSync(page, 'Before\n\n<!-- cpu -->\nold\n<!-- /cpu -->\n\nAfter\n');
  const chart = barChart('CPU', [{ label: 'a < b', bars: [{ label: 'nginx', value: 1234.5 }] }]);
  await publish(page, 'cpu', { markdown: table(['', 'µs'], [['nginx', 1234.5]]), chart });

  const text = readFileSync(page, 'utf8');
  expect(text).toMatch(/^Before.*\(charts\/cpu\.svg\).*nginx \| 1,235.*After\n$/s);
  expect(text).not.toContain('old');
  expect(readFileSync(join(folder, 'charts/cpu.svg'), 'utf8')).toContain('a &lt; b');
  await expect(publish(page, 'soak', { markdown: '' })).rejects.toThrow('no place marked');
});

test('only busy traces are replayed, and a folder with none is refused', async () => {
  const folder = scratchDir();
  const save = (file, cpu) => {
    const rows = Array.from({ length: 30 }, (_, second) => `${1_700_000_000 + second},${cpu}`);
    writeFileSync(join(folder, file), ['timestamp,cpu', ...rows].join('\n'));
  };
  save('idle.csv', '0.01');
  await expect(readBusyTraces(folder)).rejects.toThrow(`${folder} has no CSV file`);
  save('busy.csv', '50%');
  expect(await readBusyTraces(folder)).toEqual([Array(30).fill(0.5)]);
});
