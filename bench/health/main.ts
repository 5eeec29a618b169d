// What intake, storage and forecasting cost for a fleet, after a restart with stored history.
// Usage: node dist/bench/health/main.js [NODES] [FORECASTER] [SECONDS]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HealthService } from '../../balancer/health/health-service.js';
import type { NodeHealth } from '../../balancer/health/node-health.js';
import { builtFile } from '../../src/built-file.js';
import { systemClock as clock } from '../../src/clock.js';
import { healthSchema } from '../../src/config/health-schema.js';
import { seededRandom } from '../../src/random.js';
import { DATABASE_FILE } from '../../src/store/schema.js';
import { HistoryStore } from '../../src/store/history-store.js';
import type { SampleRow } from '../../src/store/writes.js';
import { nodeNames, sampleAt, TOKEN } from './load.js';

const STORED_SECONDS = 600;
const [count = '500', forecaster, seconds = '60'] = process.argv.slice(2);
const nodes = nodeNames(Number(count));
const dataDir = mkdtempSync(join(tmpdir(), 'chainvane-bench-'));
const openStore = (): Promise<HistoryStore> =>
  HistoryStore.open({ dataDir, clock, onProblem: console.error });

async function storeHistory(): Promise<void> {
  const [store, random, now] = [await openStore(), seededRandom(2), Date.now()];
  for (const node of nodes) {
    const rows = Array.from({ length: STORED_SECONDS }, (_, second): SampleRow => {
      const { at, cpu, memory, residual } = sampleAt(
        now - (STORED_SECONDS - second) * 1000,
        random,
      );
      return [node, at, cpu, memory, residual];
    });
    await store.call('append', rows, []);
  }
  await store.close();
}

/** The age of a node's latest sample at each new forecast. Skipped samples lower the count. */
async function forecastDelays(health: NodeHealth, until: number): Promise<number[]> {
  const delays: number[] = [];
  let [step] = health.signals.forecast;
  while (Date.now() < until) {
    await sleep(20);
    if (health.signals.forecast[0] !== step)
      delays.push(Date.now() - (health.signals.sample?.at ?? NaN));
    [step] = health.signals.forecast;
  }
  return delays.sort((a, b) => a - b);
}

await storeHistory();
const bytesPerSample = statSync(join(dataDir, DATABASE_FILE)).size / nodes.length / STORED_SECONDS;

const startedAt = clock.now();
const store = await openStore();
const service = new HealthService({ clock, store, record: console.error });
const tokens = { shared: TOKEN, perNode: new Map<string, string>() };
const prepared = await service.prepare({
  health: healthSchema.parse({ forecaster }),
  baseDir: '.',
  nodes,
  tokens,
});
prepared.commit();
const configureMs = clock.now() - startedAt;
const server = createServer().on('upgrade', service.handleUpgrade.bind(service));
await once(server.listen(0, '127.0.0.1'), 'listening');
fork(builtFile('bench/health/agents.js'), [String((server.address() as AddressInfo).port), count]);
while (service.status().modules[0]?.state === 'starting') await sleep(50);
const warmUpMs = clock.now() - startedAt;
await sleep(5000);

const cpuBefore = process.cpuUsage();
const delays = await forecastDelays(service.node('node-0'), Date.now() + +seconds * 1000);
const { user, system } = process.cpuUsage(cpuBefore);
console.table({
  'start, ms': Math.round(configureMs),
  'warm-up, ms': Math.round(warmUpMs),
  'forecasts of one node': delays.length,
  'median delay, ms': delays[delays.length >> 1],
  'worst delay, ms': delays.at(-1),
  '% of a core': Math.round((user + system) / 1e4 / +seconds),
  'peak MB': Math.round((process.resourceUsage().maxRSS * 1024) / 1e6),
  'bytes stored per sample': Math.round(bytesPerSample),
});

server.close();
await service.close();
await store.close();
rmSync(dataDir, { recursive: true });
