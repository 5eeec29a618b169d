import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import Sqlite, { type Database, type Options } from 'better-sqlite3';
import { messageOf, UserError } from '../errors.js';

const BINARY_FAULT = /Could not locate the bindings file|NODE_MODULE_VERSION|did not self-register/;

/** Opens a database, and names the cure when the install left SQLite without a usable binary. */
export function openSqlite(file: string, options: Options): Database {
  try {
    return new Sqlite(file, options);
  } catch (error) {
    if (!BINARY_FAULT.test(messageOf(error))) throw error;
    // npm runs a package's own script on request, whatever it allows of dependencies.
    const folder = dirname(createRequire(import.meta.url).resolve('better-sqlite3/package.json'));
    throw new UserError(
      'better-sqlite3 has no binary for this Node.js, because npm blocked its install script or ' +
        `Node.js was changed. Run \`npm run install --prefix "${folder}"\`, and start again`,
      { cause: error },
    );
  }
}
