import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { messageOf, UserError } from '../errors.js';
import type { FleetEvent } from '../events.js';
import type { LoadSample, Rollup } from '../health/module.js';
import { searchEvents } from './event-search.js';
import { DATABASE_FILE, schemaVersion } from './schema.js';

const ALL = -1;

/** Reads what a balancer has stored. Series come oldest first, and `limit` keeps the latest. */
export class History {
  constructor(private readonly db: Database) {}

  /** Opens a data directory read-only, which is safe beside a running balancer. */
  static open(dataDir: string): History {
    const file = join(dataDir, DATABASE_FILE);
    if (!existsSync(file)) {
      throw new UserError(`${dataDir} holds no ${DATABASE_FILE}. Give a balancer's dataDir.`);
    }
    let db: Database | undefined;
    try {
      db = new Sqlite(file, { readonly: true });
      if (schemaVersion(db) === 0) throw new Error('it holds no history');
      return new History(db);
    } catch (error) {
      db?.close();
      throw new UserError(`Cannot read ${file}: ${messageOf(error)}.`);
    }
  }

  nodes(): string[] {
    return this.db.prepare<[], string>('SELECT name FROM nodes ORDER BY name').pluck().all();
  }

  samples(node: string, limit = ALL): LoadSample[] {
    return this.latest(`'sample' AS type, at, cpu, memory, residual FROM samples`, node, limit);
  }

  rollups(node: string, limit = ALL): Rollup[] {
    return this.latest('at, count, cpu, memory, residual FROM rollups', node, limit);
  }

  /** The latest events, newest first. */
  events(limit = ALL): FleetEvent[] {
    return searchEvents(this.db, { limit }).map(({ event }) => event);
  }

  state(module: string, key: string): Uint8Array | undefined {
    return this.db
      .prepare<[string, string], Buffer>(
        'SELECT state FROM module_state WHERE module = ? AND key = ?',
      )
      .pluck()
      .get(module, key);
  }

  close(): void {
    this.db.close();
  }

  private latest<Row>(columns: string, node: string, limit: number): Row[] {
    return this.db
      .prepare<[string, number], Row>(`SELECT ${columns} WHERE node = ? ORDER BY at DESC LIMIT ?`)
      .all(node, limit)
      .reverse();
  }
}
