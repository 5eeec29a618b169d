import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readEntries, type OnBytes } from '../reading/read-entries.js';
import type { TemplateMiner } from '../templates/template-miner.js';

export interface MinedEntry {
  readonly line: number;
  readonly template: number;
}

/**
 * Streams each entry's final template id. Templates can merge up to the last line, so provisional
 * ids wait in a temporary file rather than in memory.
 */
export async function* mineFile(
  path: string,
  miner: TemplateMiner,
  onBytes?: OnBytes,
): AsyncGenerator<MinedEntry[]> {
  const folder = await mkdtemp(join(tmpdir(), 'chainvane-'));
  const spool = await open(join(folder, 'ids'), 'w+');
  // The open file outlives its name, so nothing is left behind however the process ends.
  await rm(folder, { recursive: true });
  try {
    for await (const entries of readEntries(path, onBytes)) {
      const pairs = Float64Array.from(
        entries.flatMap(({ line, message }) => [line, miner.add(message)]),
      );
      await spool.appendFile(new Uint8Array(pairs.buffer));
    }
    const pairs = new Float64Array(8192);
    for (let position = 0; ; position += pairs.byteLength) {
      const { bytesRead } = await spool.read(pairs, 0, pairs.byteLength, position);
      if (bytesRead === 0) return;
      yield Array.from({ length: bytesRead / (2 * pairs.BYTES_PER_ELEMENT) }, (_, i) => ({
        line: pairs[2 * i]!,
        template: miner.resolve(pairs[2 * i + 1]!),
      }));
    }
  } finally {
    await spool.close();
  }
}
