import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { messageOf, UserError } from '../errors.js';
import type { FleetEvent } from '../events.js';
import type { LoadSample, Rollup } from '../health/module.js';
import { searchEvents } from './event-search.js';
import { openSqlite } from './open-sqlite.js';
import { DATABASE_FILE, schemaVersion } from './schema.js';

const ALL = -1;

type StoredSample = Omit<LoadSample, 'available'> & { readonly available: number | null };

/** A pool's requests a second, over the part of five minutes that was measured. */
export interface Demand {
  readonly at: number;
  readonly rate: number;
}

/** A node's five minutes: its used CPU, its requests a second and its seconds a second answering. */
export interface Usage extends Demand {
  readonly cpu: number;
  readonly busy: number;
}

/** A shorter count, at a start or a stop, could pass a burst off as the rate of five minutes. */
const FEWEST_SECONDS = 30;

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
      db = openSqlite(file, { readonly: true });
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
    // A database that is opened read-only is not migrated.
    const available = schemaVersion(this.db) < 2 ? 'NULL' : 'available';
    const columns = `'sample' AS type, at, cpu, memory, residual, ${available} AS available`;
    return this.latest<StoredSample>(`${columns} FROM samples`, node, limit).map(
      ({ available, ...sample }) => (available === null ? sample : { ...sample, available }),
    );
  }

  rollups(node: string, limit = ALL): Rollup[] {
    return this.latest('at, count, cpu, memory, residual FROM rollups', node, limit);
  }

  demand(pool: string, since: number): Demand[] {
    return this.db
      .prepare<[string, number], Demand>(
        `SELECT at, requests / seconds AS rate FROM pool_demand
         WHERE pool = ? AND at >= ? AND seconds >= ${FEWEST_SECONDS} ORDER BY at`,
      )
      .all(pool, since);
  }

  usage(node: string, since: number): Usage[] {
    return this.db
      .prepare<[string, number], Usage>(
        `SELECT at, cpu, requests / seconds AS rate, busy / seconds AS busy
         FROM node_traffic JOIN rollups USING (node, at)
         WHERE node = ? AND at >= ? AND seconds >= ${FEWEST_SECONDS} ORDER BY at`,
      )
      .all(node, since);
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
