import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LEVELS, type Level } from '../reading/level.js';
import { readEntries, type ReadOptions } from '../reading/read-entries.js';
import type { TemplateMiner } from '../templates/template-miner.js';

export interface MinedEntry {
  readonly line: number;
  readonly template: number;
  readonly time?: number;
  readonly level?: Level;
}

/** Numbers kept for each entry: its line, template, time and level. */
const FIELDS = 4;

/**
 * Streams each entry's final template id. Templates can merge up to the last line, so provisional
 * ids wait in a temporary file rather than in memory.
 */
export async function* mineFile(
  path: string,
  miner: TemplateMiner,
  options?: ReadOptions,
): AsyncGenerator<MinedEntry[]> {
  const folder = await mkdtemp(join(tmpdir(), 'chainvane-'));
  const spool = await open(join(folder, 'ids'), 'w+');
  // The open file outlives its name, so nothing is left behind however the process ends.
  await rm(folder, { recursive: true });
  try {
    for await (const entries of readEntries(path, options)) {
      const rows = new Float64Array(entries.length * FIELDS);
      entries.forEach(({ line, message, time = NaN, level }, i) => {
        const template = miner.add(message, level);
        rows.set([line, template, time, level ? LEVELS.indexOf(level) : -1], i * FIELDS);
      });
      await spool.appendFile(new Uint8Array(rows.buffer));
    }
    const rows = new Float64Array(4096 * FIELDS);
    for (let position = 0; ; position += rows.byteLength) {
      const { bytesRead } = await spool.read(rows, 0, rows.byteLength, position);
      if (bytesRead === 0) return;
      yield Array.from({ length: bytesRead / (FIELDS * rows.BYTES_PER_ELEMENT) }, (_, i) => {
        const at = i * FIELDS;
        const time = Number.isNaN(rows[at + 2]) ? undefined : rows[at + 2];
        return {
          line: rows[at]!,
          template: miner.resolve(rows[at + 1]!),
          time,
          level: LEVELS[rows[at + 3]!],
        };
      });
    }
  } finally {
    await spool.close();
  }
}
