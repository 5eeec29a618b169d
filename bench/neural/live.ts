// CPU for one node's first model and for each forecast, through the health-module interface.
// Usage: node dist/bench/neural/live.js ONE_SECOND.csv [STORED,STORED]
import { setTimeout as sleep } from 'node:timers/promises';
import { readDatasets } from '../../src/forecast/input/datasets.js';
import type { LoadSample } from '../../src/health/module.js';
import { importModule, WITHOUT_STORE } from '../../src/health/registry.js';

const SERVED_SECONDS = 300;

const [file = '', storedCounts = '180,1800'] = process.argv.slice(2);
const [dataset] = await readDatasets(file, { target: 'residual' });
const { times = [], target = [], cpu = [], memory = [] } = dataset?.series ?? {};
const samples = Array.from(target, (residual, i): LoadSample => {
  return { type: 'sample', at: times[i] ?? 0, cpu: cpu[i] ?? 0, memory: memory[i] ?? 0, residual };
});

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

console.log('| Model | Stored samples | CPU to train | CPU for a forecast |\n|---|--:|--:|--:|');
for (const name of ['bilstm', 'bc-lstm']) {
  for (const stored of storedCounts.split(',').map(Number)) {
    const create = await importModule(name);
    const module = await create({
      ...WITHOUT_STORE,
      options: { niceness: 0 },
      history: (_node, limit) => samples.slice(0, stored).slice(-limit),
    });
    const started = cpuMs();
    while (module.assess('a')?.model !== undefined) {
      const note = module.assess('a')?.note ?? '';
      if (note.includes('failed')) throw new Error(note);
      await sleep(200);
    }
    const trained = cpuMs();
    for (const sample of samples.slice(stored, stored + SERVED_SECONDS)) {
      module.observe('a', sample);
      module.assess('a');
    }
    const forecast = ((cpuMs() - trained) / SERVED_SECONDS).toFixed(1);
    console.log(
      `| ${name} | ${stored} | ${((trained - started) / 1000).toFixed(0)} s | ${forecast} ms |`,
    );
    await module.close?.();
  }
}
