// CPU for each forecaster to keep a fleet's forecasts current, through the health-module interface.
// Usage: node dist/bench/forecast/cost.js ONE_SECOND.csv [NODES]
import { readDatasets } from '../../src/forecast/input/datasets.js';
import { QUICK_MODELS } from '../../src/forecast/registry.js';
import type { LoadSample } from '../../src/health/module.js';
import { importModule, WITHOUT_STORE } from '../../src/health/registry.js';

const SECONDS = 120;
const STORED = 600;

const [file = '', nodeCount = '500'] = process.argv.slice(2);
const nodes = Array.from({ length: Number(nodeCount) }, (_, index) => String(index));
const [dataset] = await readDatasets(file, { target: 'residual' });
const load = dataset?.series.target ?? [];

/** Every node replays the trace from a place of its own. */
function sampleOf(node: string, second: number): LoadSample {
  const residual = load[(37 * Number(node) + second) % load.length] ?? NaN;
  return { type: 'sample', at: 1000 * second, cpu: 1 - residual, memory: 1 - residual, residual };
}

function cpuMs(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

console.log(`| Model | CPU per node-second | Busiest second, ${nodeCount} nodes | Warm start |`);
console.log('|---|--:|--:|--:|');
for (const name of QUICK_MODELS) {
  const create = await importModule(name);
  const module = await create({
    ...WITHOUT_STORE,
    // The largest budget, so that `auto` shows its whole cost.
    options: { cpuBudget: 1 },
    history: (node) => Array.from({ length: STORED }, (_, second) => sampleOf(node, second)),
  });
  const [warmStart = NaN, ...ticks] = Array.from({ length: SECONDS + 1 }, (_, second) =>
    cpuMs(() => {
      for (const node of nodes) {
        module.observe(node, sampleOf(node, STORED + second));
        module.assess(node);
      }
    }),
  );
  const each = ticks.reduce((sum, ms) => sum + ms) / SECONDS / nodes.length;
  const cells = [each.toFixed(3), Math.max(...ticks).toFixed(0), warmStart.toFixed(0)];
  console.log(`| \`${name}\` | ${cells.map((ms) => `${ms} ms`).join(' | ')} |`);
}
