import type { SampleFrame } from '../../src/protocol/frames.js';
import type { Random } from '../../src/random.js';
import { residualLoad } from '../../src/residual-load.js';

export const TOKEN = 'bench';

export function nodeNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `node-${index}`);
}

/** A noisy wave, so that the models have real fitting to do. */
export function sampleAt(at: number, random: Random): SampleFrame {
  const cpu = 0.4 + 0.2 * Math.sin(at / 20_000) + 0.2 * random();
  return { type: 'sample', at, cpu, memory: 0.5, residual: residualLoad(cpu, 0.5) };
}
