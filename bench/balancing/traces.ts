import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../src/errors.js';
import { readDatasets } from '../../src/forecast/input/datasets.js';

/** The used fraction of a host's CPU, one value a second. */
export type Trace = readonly number[];

const BUSY_FROM = 0.1;

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The traces in a folder that are busy enough to disturb a node. */
export async function readBusyTraces(folder: string): Promise<Trace[]> {
  const traces: Trace[] = [];
  for (const file of readdirSync(folder)
    .filter((name) => /\.csv$/i.test(name))
    .sort()) {
    for (const { series } of await readDatasets(join(folder, file), { target: 'residual' })) {
      const trace = Array.from(series.cpu ?? []);
      if (mean(trace) >= BUSY_FROM) traces.push(trace);
    }
  }
  if (traces.length > 0) return traces;
  throw new UserError(`${folder} has no CSV file whose CPU use averages ${BUSY_FROM} or more`);
}
