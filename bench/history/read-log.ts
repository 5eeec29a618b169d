import { timestamp, type FailedRead, type Read } from './history.js';
import type { ReadOperation } from './subject.js';

export interface Reply {
  /** 0 when none came. */
  readonly status: number;
  readonly body: string;
  /** Whether the body ended as it should. */
  readonly isWhole: boolean;
  header(name: string): string | undefined;
}

/** The reads of a few milliseconds. */
export interface ReadBatch {
  readonly count: number;
  readonly uncached: number;
  readonly reads: readonly Read[];
  readonly failed: readonly FailedRead[];
}

/**
 * Records reads in little memory. Of those in a batch that are alike in all but their times, two
 * are kept: the first to end, which later reads are held to, and the last to begin, which is held
 * to the most. If any read of the group went back in time, the second did.
 */
export class ReadLog {
  private groups = new Map<string, { firstToEnd: Read; lastToStart: Read }>();
  private failed: FailedRead[] = [];
  private count = 0;
  private uncached = 0;

  /** Notes a read that has just ended, and gives whether it succeeded. */
  add(operation: ReadOperation, isCacheable: boolean, start: number, reply: Reply): boolean {
    const end = timestamp();
    const { name, ledger } = operation;
    const { status, body, isWhole } = reply;
    const node = reply.header('x-sim-node');
    if (status !== 200 || !isWhole || !operation.succeeded(body)) {
      const cutOffBy = status === 200 && !isWhole ? node : undefined;
      const reason = `${status} ${body.slice(0, 160)}`;
      this.failed.push({ name, ledger, start, end, reason, cutOffBy });
      return false;
    }
    const height = operation.isFixed
      ? undefined
      : (operation.heightOf?.(body) ?? Number(reply.header('x-sim-height')));
    if (Number.isNaN(height)) throw new Error(`${name} was answered without its true height`);
    const claimed = reply.header('x-chainvane-height');
    const isStray = height !== undefined && reply.header('x-sim-stray') !== undefined;
    const flaw = isStray ? 'stray' : operation.isAltered?.(body) ? 'altered' : undefined;
    const label = claimed === undefined ? undefined : Number(claimed);
    this.keep({ name, ledger, start, end, node, height, label, flaw });
    if (!isCacheable) this.uncached++;
    return true;
  }

  keep(read: Read): void {
    const key = `${read.ledger} ${read.height} ${read.label} ${read.flaw}`;
    const group = this.groups.get(key);
    if (!group) this.groups.set(key, { firstToEnd: read, lastToStart: read });
    else if (read.start > group.lastToStart.start) group.lastToStart = read;
    this.count++;
  }

  /** Hands over what has been noted since the last time. */
  take(): ReadBatch {
    const { count, uncached, failed } = this;
    const kept = [...this.groups.values()].flatMap((group) => Object.values(group));
    this.groups = new Map();
    this.failed = [];
    this.count = this.uncached = 0;
    return { count, uncached, failed, reads: [...new Set(kept)] };
  }
}
