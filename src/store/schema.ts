import type { Database } from 'better-sqlite3';
import { UserError } from '../errors.js';

export const DATABASE_FILE = 'chainvane.db';
export const ROLLUP_MS = 300_000;

/** Entry `n` takes a database from version `n` to `n + 1`. Add entries; never change one. */
const MIGRATIONS = [
  `CREATE TABLE nodes (name TEXT PRIMARY KEY) WITHOUT ROWID;
   CREATE TABLE samples (
     node TEXT, at INTEGER, cpu REAL NOT NULL, memory REAL NOT NULL, residual REAL NOT NULL,
     PRIMARY KEY (node, at)
   ) WITHOUT ROWID;
   CREATE TABLE rollups (
     node TEXT, at INTEGER, count INTEGER NOT NULL,
     cpu REAL NOT NULL, memory REAL NOT NULL, residual REAL NOT NULL,
     PRIMARY KEY (node, at)
   ) WITHOUT ROWID;
   CREATE TABLE events (
     id INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL, message TEXT NOT NULL,
     pool TEXT, ledger TEXT, node TEXT
   );
   CREATE INDEX events_by_time ON events (at);
   CREATE INDEX events_by_kind ON events (kind);
   CREATE TABLE module_state (
     module TEXT, key TEXT, state BLOB NOT NULL, PRIMARY KEY (module, key)
   );`,
  `ALTER TABLE samples ADD available REAL;
   CREATE TABLE pool_demand (
     pool TEXT, at INTEGER, seconds REAL NOT NULL, requests INTEGER NOT NULL,
     PRIMARY KEY (pool, at)
   ) WITHOUT ROWID;
   CREATE TABLE node_traffic (
     node TEXT, at INTEGER, seconds REAL NOT NULL, requests INTEGER NOT NULL, busy REAL NOT NULL,
     PRIMARY KEY (node, at)
   ) WITHOUT ROWID;`,
];

/** The file's schema version. Throws when a later release wrote it. */
export function schemaVersion(db: Database, known = MIGRATIONS.length): number {
  const version = db.pragma('user_version', { simple: true }) as number;
  if (version > known) {
    throw new UserError(
      `${db.name} was written by a newer Chainvane (schema ${version}; this one knows ${known}). ` +
        'Upgrade, or choose another dataDir',
    );
  }
  return version;
}

/** Brings the schema up to date, wholly or not at all. */
export function migrate(db: Database, migrations: readonly string[] = MIGRATIONS): void {
  db.transaction(() => {
    const missing = migrations.slice(schemaVersion(db, migrations.length));
    for (const sql of missing) db.exec(sql);
    if (missing.length > 0) db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}
