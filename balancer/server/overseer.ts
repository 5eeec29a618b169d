import type { Call } from '../../src/chains/call.js';
import type { Refusal } from '../../src/chains/refusal.js';
import type { Oversight } from '../proxy/ask.js';
import type { Cancellable } from '../proxy/job.js';
import type { Pool } from '../proxy/pool.js';
import type { Trace } from '../proxy/trace.js';
import type { Visitor } from './clients.js';
import type { Gateway } from './gateway.js';

/** Applies a client's rules and the audit to each call of a batch or a WebSocket. */
export class Overseer implements Oversight, Cancellable {
  isCancelled = false;
  readonly underWay = new Set<Cancellable>();

  constructor(
    private readonly gateway: Gateway,
    private readonly pool: Pool,
    private readonly visitor: () => Visitor,
  ) {}

  admit(call: Call): Promise<Refusal | undefined> | Refusal | undefined {
    return this.visitor().client?.admit(this.pool.name, call);
  }

  finished(trace: Trace, call: Call): void {
    this.gateway.finished(trace, call, this.visitor().address);
  }

  cancel(): void {
    this.isCancelled = true;
    for (const job of this.underWay) job.cancel();
  }
}
