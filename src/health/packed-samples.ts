import type { LoadSample } from './module.js';

/**
 * Samples as rows of time, CPU, memory, residual and available load. A fleet's history would otherwise be
 * 150,000 objects, to be kept on the serving thread and copied between threads.
 */
export type PackedSamples = Float64Array;

export const SAMPLE_WIDTH = 5;

export function packSamples(samples: readonly LoadSample[]): PackedSamples {
  const packed = new Float64Array(samples.length * SAMPLE_WIDTH);
  samples.forEach(({ at, cpu, memory, residual, available }, row) => {
    packed.set([at, cpu, memory, residual, available ?? NaN], row * SAMPLE_WIDTH);
  });
  return packed;
}

export function unpackSamples(packed: PackedSamples): LoadSample[] {
  return Array.from({ length: packed.length / SAMPLE_WIDTH }, (_, row) => {
    const cell = (column: number): number => packed[row * SAMPLE_WIDTH + column] ?? 0;
    const sample = { at: cell(0), cpu: cell(1), memory: cell(2), residual: cell(3) };
    return { type: 'sample', ...sample, ...(cell(4) >= 0 && { available: cell(4) }) };
  });
}
