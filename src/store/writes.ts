import type { Database } from 'better-sqlite3';
import type { FleetEvent } from '../events.js';
import { ROLLUP_MS } from './schema.js';

/** Counted by kind, so that a flood of denials cannot push out the record of a fork. */
const MAX_EVENTS_PER_KIND = 100_000;

export type SampleRow = [
  node: string,
  at: number,
  cpu: number,
  memory: number,
  residual: number,
  available?: number,
];

/** A pool's traffic over some seconds. `busy` is the seconds that a node spent answering. */
export interface PoolCounts {
  readonly pool: string;
  readonly at: number;
  readonly seconds: number;
  readonly requests: number;
  readonly nodes: readonly { name: string; requests: number; busy: number }[];
}

/** Milliseconds for which each kind of row is kept. */
export interface Retention {
  readonly samples: number;
  readonly rollups: number;
  readonly events: number;
}

export function insertSamples(db: Database, rows: readonly SampleRow[]): void {
  const addNode = db.prepare('INSERT OR IGNORE INTO nodes VALUES (?)');
  const addSample = db.prepare('INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?)');
  for (const node of new Set(rows.map(([name]) => name))) addNode.run(node);
  for (const [node, at, cpu, memory, residual, available] of rows) {
    addSample.run(node, at, cpu, memory, residual, available);
  }
}

export function insertEvents(db: Database, events: readonly FleetEvent[]): void {
  const add = db.prepare('INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)');
  for (const { at, kind, message, pool, ledger, node } of events) {
    add.run(at, kind, message, pool, ledger, node);
  }
}

/** Adds a pool's counts to the five minutes that hold `at`. A node's are kept once it has samples. */
export function addTraffic(db: Database, { pool, at, seconds, requests, nodes }: PoolCounts): void {
  const start = at - (at % ROLLUP_MS);
  const added = 'seconds = seconds + excluded.seconds, requests = requests + excluded.requests';
  db.prepare(`INSERT INTO pool_demand VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET ${added}`).run(
    pool,
    start,
    seconds,
    requests,
  );
  const addNode = db.prepare(
    `INSERT INTO node_traffic SELECT name, ?, ?, ?, ? FROM nodes WHERE name = ?
     ON CONFLICT DO UPDATE SET ${added}, busy = busy + excluded.busy`,
  );
  for (const node of nodes) addNode.run(start, seconds, node.requests, node.busy, node.name);
}

export function saveState(db: Database, module: string, key: string, state: Uint8Array): void {
  db.prepare('INSERT OR REPLACE INTO module_state VALUES (?, ?, ?)').run(module, key, state);
}

/** Averages the samples since each node's latest rollup, which is redone as it fills. */
export function rollUp(db: Database, now: number): void {
  db.prepare(
    // CROSS JOIN fixes the join order: one index range for each node, and no scan of samples.
    `INSERT INTO rollups
     SELECT name, at - at % ${ROLLUP_MS} AS start, count(*), avg(cpu), avg(memory), avg(residual)
     FROM nodes CROSS JOIN samples
     WHERE node = name
       AND at >= (SELECT coalesce(max(at), 0) FROM rollups WHERE node = name AND at <= ?)
     GROUP BY name, start
     ON CONFLICT DO UPDATE SET
       count = excluded.count, cpu = excluded.cpu, memory = excluded.memory,
       residual = excluded.residual
     WHERE excluded.count > count`,
  ).run(now);
}

export function prune(db: Database, now: number, retention: Retention): void {
  const { samples, rollups } = retention;
  for (const [table, keptMs] of Object.entries({ samples, rollups, node_traffic: rollups })) {
    db.prepare(`DELETE FROM ${table} WHERE node IN nodes AND at < ?`).run(now - keptMs);
  }
  db.prepare('DELETE FROM pool_demand WHERE at < ?').run(now - rollups);
  db.exec(`DELETE FROM nodes WHERE NOT EXISTS (SELECT 1 FROM rollups WHERE node = name)
             AND NOT EXISTS (SELECT 1 FROM samples WHERE node = name)
             AND NOT EXISTS (SELECT 1 FROM node_traffic WHERE node = name)`);
  db.prepare('DELETE FROM events WHERE at < ?').run(now - retention.events);
  const trim = db.prepare(
    `DELETE FROM events WHERE kind = @kind AND id <= (
       SELECT id FROM events WHERE kind = @kind ORDER BY id DESC LIMIT 1 OFFSET ${MAX_EVENTS_PER_KIND})`,
  );
  for (const kind of db.prepare('SELECT DISTINCT kind FROM events').all()) trim.run(kind);
}
