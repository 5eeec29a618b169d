import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HealthModule, LoadSample, ModuleContext } from '../../src/health/module.js';
import { seededRandom } from '../../src/random.js';
import { scratchDir } from '../support/cli.js';

export const START = Date.UTC(2027, 0, 1);

export function sampleAt(second: number, residual: number): LoadSample {
  const used = 1 - residual;
  return { type: 'sample', at: START + second * 1000, cpu: used, memory: used, residual };
}

export function contextWith(options = {}, stored: LoadSample[] = []): ModuleContext {
  const saved = new Map();
  return {
    options,
    history: (_node, limit) => stored.slice(-limit),
    rollups: () => [],
    load: (key) => saved.get(key),
    save: (key, state) => void saved.set(key, state),
  };
}

/** A quiet host with a job every five seconds. */
export function spiky(length: number, seed = 1) {
  const random = seededRandom(seed);
  return Array.from({ length }, (_, t) => (t % 5 === 0 ? 0.6 : 0.9) + 0.02 * random());
}

/** Feeds samples one by one, and returns the assessment after each. */
export function drive(module: HealthModule, samples: LoadSample[], node = 'a') {
  return samples.map((sample) => {
    module.observe(node, sample);
    return module.assess(node);
  });
}

export function samplesOf(values: number[], from = 0) {
  return values.map((value, second) => sampleAt(from + second, value));
}

/** Mean absolute error of the forecasts made after `from` values. */
export function errorOf(assessments, values: number[], from: number) {
  const errors = assessments
    .slice(from, -10)
    .flatMap(({ forecast }, i) =>
      forecast.map((v, step) => Math.abs(v - values[from + i + step + 1])),
    );
  return errors.reduce((sum, error) => sum + error) / errors.length;
}

/** Makes the neural models train for a moment only. */
export const QUICK_TRAINING = { epochs: 1, epochSize: 64, threads: 1, layers: [4, 4] };

/** Writes residual loads as a one-second CSV file of CPU and memory, and returns its path. */
export function writeLoadCsv(values: number[], name = 'load.csv') {
  const file = join(scratchDir(), name);
  const rows = samplesOf(values).map(({ at, cpu, memory }) => `${at},${cpu},${memory}\n`);
  writeFileSync(file, `timestamp,cpu,memory\n${rows.join('')}`);
  return file;
}
