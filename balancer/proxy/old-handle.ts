// Offers the server's seam over the routing core that is being replaced.
import { PassThrough } from 'node:stream';
import { isWrite, type Call } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { RoutePattern } from '../../src/config/route-rules.js';
import type { ClientConfig } from '../../src/config/schema.js';
import { Replica } from '../consensus/replica.js';
import { askBatch, classifySafely, describeCall, describeReply } from './ask.js';
import { CallDemand } from './call-demand.js';
import { headersToSend } from './headers.js';
import type { Abort, AccessObserver, Incoming, Reply } from './incoming.js';
import type { Cancellable } from './job.js';
import { place } from './place.js';
import type { Pool } from './pool.js';
import type { Trace } from './trace.js';

export function permits(pool: string, config: ClientConfig | undefined, call: Call): boolean {
  if (!config) return true;
  const { pools, readOnly, allow, deny } = config;
  const matches = (rule: RoutePattern): boolean => rule.matches(call.request.method, call.names);
  return (
    (pools?.includes(pool) ?? true) &&
    !(readOnly && isWrite(call)) &&
    (allow?.some(matches) ?? true) &&
    !deny.some(matches)
  );
}

export function handle(
  pool: Pool,
  observers: readonly AccessObserver[],
  { message, client, trace, accepts, minHeight }: Incoming,
  reply: (reply: Reply) => void,
): Abort {
  const { headers } = 'kind' in message ? message.request : message;
  const hasCredentials =
    (client.config ?? headers.authorization ?? headers.cookie ?? headers['x-api-key']) !==
    undefined;
  const caller = { address: client.address, hasCredentials, keyHeader: undefined, minHeight };
  let call: Call | undefined;
  const finished = (part: Trace, made: Call | undefined): void => {
    part.ms = pool.clock.now() - part.startedAt;
    for (const observer of observers) observer.finished(part, made, client.address);
  };
  const oversight = {
    isCancelled: false,
    underWay: new Set<Cancellable>(),
    finished,
    admit: (made: Call) =>
      permits(pool.name, client.config, made) ? client.takeToken?.() : refusals.denied,
  };
  const finish = (result: Reply): void => {
    if (oversight.isCancelled) return;
    oversight.isCancelled = true;
    finished(trace, call);
    reply(result);
  };
  const refuse = (refusal: Refusal): void => {
    if (oversight.isCancelled) return;
    const answer = pool.adapter.refuse(refusal, call);
    Object.assign(trace, { outcome: refusal.code, status: answer.status });
    finish({ answer, refusal });
  };
  const body = Buffer.alloc(0);
  const tunnel = (made: Call): void => {
    if (made.kind !== 'timeless') return refuse(refusals.denied);
    const ledger = pool.fleet.ledger(made.ledger);
    const demand = new CallDemand(pool, ledger, made, pool.costs.of(made), -1);
    const placement = place(pool, ledger, demand, pool.clock.now());
    if (typeof placement === 'string') return refuse(refusals.noNode);
    if (!(placement instanceof Replica)) return refuse(placement);
    const { link, load, name } = placement.node;
    load.sessions++;
    Object.assign(trace, { node: name, source: 'node', outcome: 'good', status: 101 });
    finish({
      answer: { status: 101, headers: [], body },
      tunnel: {
        origin: link.origin,
        path: link.locate(made.request.url),
        headers: headersToSend(made, caller, link.headers),
        tls: link.tls ?? {},
        release: () => load.sessions--,
      },
    });
  };
  const route = (made: Call, refusal: Refusal | undefined): void => {
    if (oversight.isCancelled) return;
    if (refusal) return refuse(refusal);
    if (accepts === 'tunnel') return tunnel(made);
    const underWay = pool.route({
      call: made,
      caller,
      trace,
      refuse,
      reply(answer, basis) {
        describeReply(trace, answer.status, basis);
        finish({ answer });
      },
      stream:
        accepts === 'stream'
          ? (head, basis) => {
              describeReply(trace, head.status, basis);
              const stream = new PassThrough();
              finish({ answer: { status: head.status, headers: head.headers, body }, stream });
              return stream;
            }
          : undefined,
    });
    if (underWay) oversight.underWay.add(underWay);
  };
  const start = (): void => {
    const result = 'kind' in message ? message : classifySafely(pool, message);
    const { main } = pool.fleet;
    if (result === refusals.noNode && !main.isOpen) main.waiters.add({ wake: start });
    else if ('code' in result) refuse(result);
    else if (result.kind === 'batch') {
      void askBatch(pool, result, caller, trace, oversight).then((answer) => finish({ answer }));
    } else {
      describeCall(trace, pool, (call = result));
      const barred = oversight.admit(result);
      if (barred instanceof Promise) void barred.then((refusal) => route(result, refusal));
      else route(result, barred);
    }
  };
  trace.pool = pool.name;
  trace.client = client.config?.name;
  start();
  return (reason) => {
    if (oversight.isCancelled) return;
    for (const job of oversight.underWay) job.cancel();
    refuse(reason);
  };
}
