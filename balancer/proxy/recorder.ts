import type { ChainAdapter } from '../../src/chains/adapter.js';
import type { Answer } from '../../src/chains/answer.js';
import type { Call } from '../../src/chains/call.js';
import type { Clock } from '../../src/clock.js';
import type { AccessObserver, Incoming, Reply } from './incoming.js';
import { BALANCER } from './request.js';
import { isRefusal, type Result } from './service.js';

type Recorded = Pick<Incoming, 'trace' | 'client'>;

/** Turns each result into a reply, and writes it into the trace, the metrics and the audit log. */
export class Recorder {
  constructor(
    private readonly fleet: { readonly name: string; readonly adapter: ChainAdapter },
    private readonly clock: Clock,
    private readonly observers: readonly AccessObserver[],
  ) {}

  /** A request that is still under way can be explained too. */
  start({ trace, client }: Recorded, call: Call | undefined): void {
    trace.pool = this.fleet.name;
    trace.client = client.config?.name;
    if (!call) return;
    trace.ledger = call.ledger;
    trace.route = call.route;
    trace.kind = call.kind;
  }

  finish(request: Recorded, call: Call | undefined, result: Result): Reply {
    const { trace } = request;
    let reply: Reply;
    if (isRefusal(result)) {
      reply = { answer: this.fleet.adapter.refuse(result, call), refusal: result };
      trace.outcome = result.code;
    } else {
      reply = result;
      trace.outcome = result.verdict.outcome;
      trace.node = result.replica?.node.name;
      trace.height = result.height;
      if (trace.source === 'balancer' && result.replica) trace.source = 'node';
    }
    trace.status = reply.answer.status;
    this.tell(request, call);
    return reply;
  }

  finishBatch(request: Recorded, answer: Answer, height: number): Reply {
    const { trace } = request;
    trace.kind = trace.route = 'batch';
    trace.outcome = 'good';
    trace.height = height;
    trace.status = answer.status;
    this.tell(request, undefined);
    return { answer };
  }

  private tell({ trace, client }: Recorded, call: Call | undefined): void {
    if (client === BALANCER) return;
    trace.ms = this.clock.now() - trace.startedAt;
    for (const observer of this.observers) observer.finished(trace, call, client.address);
  }
}
