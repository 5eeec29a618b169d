import { DAY_MS } from '../../../src/duration.js';
import type { RecordEvent } from '../../../src/events.js';
import type { Request } from '../request.js';
import type { Service } from '../service.js';
import type { JournalEntry } from './journal.js';

/** What `chainvane writes` shows. */
export type WriteStatus = JournalEntry & { readonly resends: number };

/** The means to send a signed write again. One that a node signed holds a secret, and has none. */
export interface Resendable {
  readonly request: Request;
  readonly send: Service;
  readonly bytes: number;
}

const LOST_LISTED_MS = 30 * DAY_MS;

/** One transaction that a node has acknowledged. */
export class TrackedWrite {
  /** The block in which it was last confirmed. */
  height = -1;
  resendable: Resendable | undefined;
  /** The name of the node that last took it. */
  taker: string;
  /** Monotonic, as `checkAt` is. */
  pendingSince = 0;
  checkAt = -Infinity;
  /** The served height when it was first missed by the nodes that should have had it. */
  missingSince: number | undefined;
  resends = 0;
  isConfirmed = false;
  private listeners: ((outcome: number | 'lost') => void)[] = [];

  constructor(
    public entry: JournalEntry,
    /** The key of the client that it is counted against. */
    readonly owner = '',
  ) {
    this.taker = entry.node;
  }

  get id(): string {
    return this.entry.transaction;
  }

  get isLost(): boolean {
    return this.entry.state === 'lost';
  }

  get status(): WriteStatus {
    return { ...this.entry, resends: this.resends };
  }

  /** A lost write leaves the list in the end. Its event and its audit line remain. */
  hasExpired(wallTime: number): boolean {
    return this.isLost && wallTime - this.entry.acknowledgedAt > LOST_LISTED_MS;
  }

  outcome(): Promise<number | 'lost'> {
    if (this.isLost) return Promise.resolve('lost');
    if (this.isConfirmed) return Promise.resolve(this.height);
    return new Promise((resolve) => this.listeners.push(resolve));
  }

  confirm(height: number): void {
    this.isConfirmed = true;
    this.height = height;
    if (this.isLost) this.entry = { ...this.entry, state: 'pending', reason: null };
    for (const listener of this.listeners.splice(0)) listener(height);
  }

  lose(reason: string, record: RecordEvent): void {
    this.isConfirmed = false;
    this.entry = { ...this.entry, state: 'lost', reason };
    const { pool, ledger, requestId } = this.entry;
    const message = `The write of request ${requestId} was acknowledged and is lost: ${reason}`;
    record({ kind: 'write-lost', pool, ledger, message });
    for (const listener of this.listeners.splice(0)) listener('lost');
  }
}
