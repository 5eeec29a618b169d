import type { Logger } from 'pino';
import type { AccessObserver } from '../proxy/incoming.js';
import type { Trace } from '../proxy/trace.js';

/** One log line for each call. It holds no path, header or body, so it names no record or key. */
export class AccessLog implements AccessObserver {
  isOn = false;

  constructor(private readonly log: Logger | undefined) {}

  finished(trace: Trace, _: unknown, address: string | undefined): void {
    if (!this.isOn) return;
    const { id, pool, ledger, client, status, outcome, source, node } = trace;
    const height = trace.height >= 0 ? trace.height : undefined;
    const ms = Math.round(trace.ms * 10) / 10;
    this.log?.info(
      {
        kind: 'access',
        pool,
        ledger,
        id,
        client,
        address,
        status,
        outcome,
        source,
        node,
        height,
        ms,
      },
      trace.route,
    );
  }
}
