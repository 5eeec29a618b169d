import { createHmac } from 'node:crypto';
import { createWriteStream, mkdirSync, openSync, type WriteStream } from 'node:fs';
import { dirname } from 'node:path';
import type { Call } from '../../src/chains/call.js';
import { queryOf } from '../../src/chains/normalize-path.js';
import type { Clock } from '../../src/clock.js';
import type { Config } from '../../src/config/schema.js';
import { messageOf, UserError } from '../../src/errors.js';
import type { FleetEvent } from '../../src/events.js';
import type { AccessObserver } from '../proxy/incoming.js';
import type { Trace } from '../proxy/trace.js';
import type { Prepared } from './prepared.js';

export interface AuditEntry {
  readonly at: string;
  readonly caller: string | undefined;
  readonly address: string | undefined;
  readonly requestId: string;
  readonly pool: string;
  readonly ledger: string;
  readonly route: string;
  readonly node: string | undefined;
  readonly height: number | undefined;
  readonly outcome: string;
  readonly status: number;
  readonly pathHash: string | undefined;
  /** One for each `name=value` of the query, since an identifier may be among them. */
  readonly queryHashes: readonly string[];
  /** For a raw ledger route: the prefix of the paths whose data it shows. */
  readonly exposesHash: string | undefined;
  /** For a write: the transactions that it made. */
  readonly transactionHashes: readonly string[] | undefined;
}

/** A disk that stalls may cost this much memory, and then entries are dropped and counted. */
const MAX_UNWRITTEN_BYTES = 16 * 2 ** 20;
const MAX_HASHED_PARAMETERS = 32;
const REOPEN_AFTER_MS = 5000;

export function keyedHash(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('hex').slice(0, 32);
}

export function queryHashes(key: string, url: string): string[] {
  const parameters = [...queryOf(url)].slice(0, MAX_HASHED_PARAMETERS);
  return parameters.map(([name, value]) => keyedHash(key, `${name}=${value}`));
}

export function transactionHash(key: string, id: string): string {
  return keyedHash(key, `transaction ${id.trim().toLowerCase().replace(/^0x/, '')}`);
}

/** Appends each access to a file, naming no record. */
export class AuditLog implements AccessObserver {
  private config: Config['audit'];
  private file: WriteStream | undefined;
  private openedAt = 0;
  private lost = 0;

  constructor(private readonly clock: Clock) {}

  get problem(): string | undefined {
    if (this.lost === 0) return undefined;
    return `The audit log could not be written, and lacks at least ${this.lost} entries`;
  }

  /** Opens the file afresh, so that a reload follows its rotation. */
  prepare(config: Config['audit']): Prepared {
    const file = config && this.open(config.file);
    return {
      commit: () => {
        this.file?.end();
        this.file = file;
        this.config = config;
      },
      discard: () => file?.end(),
    };
  }

  finished(trace: Trace, call: Call | undefined, address: string | undefined): void {
    if (!this.config || trace.kind === 'batch') return;
    const { key } = this.config;
    const [name] = call?.names ?? [];
    const [exposed] = call?.exposes ?? [];
    this.append({
      at: new Date(this.clock.wall()).toISOString(),
      caller: trace.client,
      address,
      requestId: trace.id,
      pool: trace.pool,
      ledger: trace.ledger,
      route: trace.route,
      node: trace.node,
      height: trace.height >= 0 ? trace.height : undefined,
      outcome: trace.outcome,
      status: trace.status,
      pathHash: name === undefined ? undefined : keyedHash(key, name),
      queryHashes: call ? queryHashes(key, call.request.url) : [],
      exposesHash: exposed && keyedHash(key, exposed),
      transactionHashes: trace.transactions?.map((id) => transactionHash(key, id)),
    } satisfies AuditEntry);
  }

  record({ at, ...event }: FleetEvent): void {
    this.append({ at: new Date(at).toISOString(), ...event });
  }

  async close(): Promise<void> {
    const { file } = this;
    this.config = undefined;
    if (file) await new Promise((resolve) => file.end(resolve));
  }

  private append(entry: object): void {
    if (!this.config) return;
    if (this.file?.destroyed && this.clock.now() - this.openedAt > REOPEN_AFTER_MS) {
      try {
        this.file = this.open(this.config.file);
      } catch {
        // The entry is counted as lost below.
      }
    }
    const { file } = this;
    if (!file || file.destroyed || file.writableLength > MAX_UNWRITTEN_BYTES) this.lost++;
    else file.write(`${JSON.stringify(entry)}\n`);
  }

  private open(path: string): WriteStream {
    this.openedAt = this.clock.now();
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const fd = openSync(path, 'a', 0o600);
      return createWriteStream(path, { fd }).on('error', () => this.lost++);
    } catch (error) {
      throw new UserError(`cannot open the audit log: ${messageOf(error)}`);
    }
  }
}
