import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { DAY, HOUR, SLOT_MS, slotStart } from '../../src/plan/slots.js';
import { seededRandom } from '../../src/random.js';
import { migrate } from '../../src/store/schema.js';

/** A series of slots from a function of the hours since its start. */
export const seriesOf = (hours: number, valueAt: (hour: number) => number) =>
  Float64Array.from({ length: hours * HOUR }, (_, slot) => valueAt(slot / HOUR));

/** Multiplies a value by up to `spread` either way. */
export function noise(spread: number, seed = 1) {
  const random = seededRandom(seed);
  return (value: number) => value * (1 + spread * (2 * random() - 1));
}

interface Past {
  days: number;
  /** The pool's requests a second, by the hour of a day that starts now. */
  demand: (hour: number) => number;
  /** The fraction of each node's one core that other work takes. */
  ownLoad?: (hour: number) => number;
}

/** Stores the past of a pool of nodes a, b and c, on which a request takes 10 ms of CPU. */
export function storePast(dir: string, { days, demand, ownLoad = () => 0.1 }: Past) {
  mkdirSync(dir, { recursive: true });
  const db = new Sqlite(join(dir, 'chainvane.db'));
  migrate(db);
  const add = (table: string, ...row: unknown[]) =>
    db.prepare(`INSERT INTO ${table} VALUES (${row.map(() => '?').join()})`).run(row);
  const jitter = noise(0.03);
  db.transaction(() => {
    for (const node of 'abc') add('nodes', node);
    for (let slot = 0; slot < days * DAY; slot++) {
      const at = slotStart(Date.now()) + (slot + 1 - days * DAY) * SLOT_MS;
      const hour = (slot / HOUR) % 24;
      const rate = jitter(demand(hour));
      add('pool_demand', 'main', at, 300, 300 * rate);
      for (const node of 'abc') {
        add('node_traffic', node, at, 300, 100 * rate, 5 * rate);
        add('rollups', node, at, 300, ownLoad(hour) + (0.01 * rate) / 3, 0.5, 0.5);
      }
    }
  })();
  db.close();
}
