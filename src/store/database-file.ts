import { closeSync, existsSync, mkdirSync, openSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { messageOf } from '../errors.js';
import { openSqlite } from './open-sqlite.js';
import { migrate, schemaVersion } from './schema.js';

function isCorruption(error: unknown): boolean {
  return error instanceof Sqlite.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code);
}

function open(file: string): Database {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // Only a new file is touched: closing a descriptor would drop this process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  const db = openSqlite(file, { timeout: 2000 });
  try {
    schemaVersion(db);
    // Each commit rewrites one page for every node, so small pages keep disk traffic down.
    db.pragma('page_size = 1024');
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = NORMAL');
    db.pragma('cache_size = -4096');
    db.pragma('journal_size_limit = 16777216');
    migrate(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** The database, opened on demand. Its faults are reported and never thrown. */
export class DatabaseFile {
  private db: Database | undefined;
  private damage: string | undefined;
  private failure: string | undefined;

  constructor(
    private readonly file: string,
    private readonly onProblem: (problem: string | undefined) => void,
  ) {}

  read<Result>(query: (db: Database) => Result): Result | undefined {
    try {
      return this.withDatabase(query);
    } catch (error) {
      this.report(`History cannot be read from ${this.file}: ${messageOf(error)}.`);
      return undefined;
    }
  }

  /** Runs `change` in a transaction, and says whether it was stored. */
  write(change: (db: Database) => void): boolean {
    try {
      const wroteRows = this.withDatabase((db) => {
        const changes = db.prepare('SELECT total_changes()').pluck();
        const before = changes.get();
        db.transaction(change).immediate(db);
        return changes.get() !== before;
      });
      // A transaction that changes nothing succeeds even on a full disk.
      if (wroteRows) this.report(undefined);
      return true;
    } catch (error) {
      this.report(`History is not being saved to ${this.file}: ${messageOf(error)}.`);
      return false;
    }
  }

  close(): void {
    this.db?.close();
    this.db = undefined;
  }

  private withDatabase<Result>(action: (db: Database) => Result): Result {
    try {
      return action((this.db ??= open(this.file)));
    } catch (error) {
      // Only once, because a failing disk would otherwise fill up with damaged copies.
      if (!isCorruption(error) || this.damage) throw error;
      this.setAside(error);
      return action((this.db = open(this.file)));
    }
  }

  private setAside(cause: unknown): void {
    this.close();
    const kept = `${this.file}.damaged-${new Date().toISOString().replaceAll(':', '')}`;
    for (const suffix of ['', '-wal', '-shm']) {
      if (existsSync(this.file + suffix)) renameSync(this.file + suffix, kept + suffix);
    }
    this.damage = `The database was damaged (${messageOf(cause)}). It is kept as ${kept}, and history starts afresh.`;
    this.onProblem(this.damage);
  }

  private report(failure: string | undefined): void {
    if (failure === this.failure) return;
    this.failure = failure;
    this.onProblem(failure ?? this.damage);
  }
}
