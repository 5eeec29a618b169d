import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { field } from '../../src/chains/answer.js';
import { messageOf, UserError } from '../../src/errors.js';

export interface DataLock {
  /** Why the folder could not be locked. A bad disk never stops routing. */
  readonly problem?: string;
  release(): void;
}

/**
 * Keeps a second balancer out of `dataDir`. Node.js has no file locks, so this holds SQLite's on an
 * empty file. The system drops it when the process dies, so a `kill -9` leaves nothing stale.
 */
export function lockDataDir(dataDir: string): DataLock {
  let file: Database.Database | undefined;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    file = new Database(join(dataDir, 'lock'), { timeout: 0 });
    file.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return { release: () => file?.close() };
  } catch (error) {
    file?.close();
    if (field(error, 'code') === 'SQLITE_BUSY') {
      throw new UserError(
        `another balancer is using ${dataDir}: stop it, or give this one a dataDir of its own`,
      );
    }
    const problem = `${dataDir} is not locked against a second balancer: ${messageOf(error)}`;
    return { problem, release: () => undefined };
  }
}
