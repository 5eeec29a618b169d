import type { Answer } from '../../src/chains/answer.js';
import { isWrite, type Batch, type Call, type ChainRequest } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Basis, Caller, Cancellable, Job } from './job.js';
import type { Pool } from './pool.js';
import { Trace } from './trace.js';

export const INTERNAL_CALLER: Caller = {
  address: '127.0.0.1',
  hasCredentials: false,
  keyHeader: undefined,
  minHeight: -1,
};

/** How the gateway takes part in calls that are gathered rather than piped to a client. */
export interface Oversight {
  /** Whether the client has gone. */
  readonly isCancelled: boolean;
  readonly underWay: Set<Cancellable>;
  admit(call: Call): Promise<Refusal | undefined> | Refusal | undefined;
  finished(trace: Trace, call: Call): void;
}

/** A batch takes this many slots at a time, so that one client cannot fill every node. */
const BATCH_WIDTH = 16;
const TRACED_PARTS = 10;
const MAX_BATCH_BYTES = 128 * 2 ** 20;

/** An adapter reads what any client sends, so a fault in it must cost only that request. */
export function classifySafely({ adapter }: Pool, request: ChainRequest): Call | Batch | Refusal {
  try {
    return adapter.classify(request);
  } catch {
    return refusals.unreadable;
  }
}

export function describeCall(trace: Trace, pool: Pool, call: Call): void {
  trace.pool = pool.name;
  trace.ledger = call.ledger;
  trace.route = call.route;
  trace.kind = call.kind;
}

export function describeReply(trace: Trace, status: number, basis: Basis): void {
  if (trace.source === 'balancer' && basis.node) trace.source = 'node';
  trace.node = basis.node || undefined;
  trace.outcome = basis.outcome;
  trace.height = basis.height;
  trace.status = status;
}

/** Routes a request, single or batch, and gives its whole answer. */
export async function askPool(
  pool: Pool,
  request: ChainRequest,
  caller: Caller,
  trace: Trace,
  oversight?: Oversight,
): Promise<Answer> {
  const classified = classifySafely(pool, request);
  if ('code' in classified) return pool.adapter.refuse(classified);
  return classified.kind === 'batch'
    ? askBatch(pool, classified, caller, trace, oversight)
    : askCall(pool, classified, caller, trace, oversight);
}

export async function askBatch(
  pool: Pool,
  batch: Batch,
  caller: Caller,
  trace: Trace,
  oversight?: Oversight,
): Promise<Answer> {
  const answers: Answer[] = [];
  const parts: Trace[] = [];
  let bytes = 0;
  let lastWrite: Promise<Answer> | undefined;
  const pending = batch.calls.entries();
  const work = async (): Promise<void> => {
    for (const [index, call] of pending) {
      const part = (parts[index] = new Trace(trace.id, pool.clock.now()));
      part.client = trace.client;
      const ask = (): Promise<Answer> =>
        askCall(pool, call, caller, part, oversight, bytes > MAX_BATCH_BYTES);
      // Writes keep their order, since a later one may depend on an earlier one's nonce.
      const asked = isWrite(call) ? (lastWrite = lastWrite?.then(ask) ?? ask()) : ask();
      const answer = (answers[index] = await asked);
      bytes += answer.body.length;
    }
  };
  await Promise.all(Array.from({ length: Math.min(BATCH_WIDTH, batch.calls.length) }, work));

  const heights = parts.map(({ height }) => height).filter((height) => height >= 0);
  const joined = batch.join(answers);
  Object.assign(trace, { pool: pool.name, kind: 'batch', route: 'batch', outcome: 'good' });
  trace.height = heights.length > 0 ? Math.min(...heights) : -1;
  trace.status = joined.status;
  trace.parts = parts.slice(0, TRACED_PARTS);
  return joined;
}

async function askCall(
  pool: Pool,
  call: Call,
  caller: Caller,
  trace: Trace,
  oversight: Oversight | undefined,
  isOverSize = false,
): Promise<Answer> {
  describeCall(trace, pool, call);
  const barred = isOverSize ? refusals.answerTooLarge : await oversight?.admit(call);
  return new Promise((resolve) => {
    let underWay: Cancellable | undefined;
    const finish = (answer: Answer): void => {
      oversight?.underWay.delete(job);
      oversight?.finished(trace, call);
      resolve(answer);
    };
    const job: Job & Cancellable = {
      call,
      caller,
      trace,
      reply(answer, basis) {
        describeReply(trace, answer.status, basis);
        finish(answer);
      },
      refuse(refusal) {
        trace.outcome = refusal.code;
        trace.status = refusal.status;
        finish(pool.adapter.refuse(refusal, call));
      },
      cancel: () => underWay?.cancel(),
    };
    // Once the client has gone, nobody waits for this promise, and it is collected unresolved.
    if (oversight?.isCancelled) return;
    oversight?.underWay.add(job);
    if (barred) job.refuse(barred);
    else underWay = pool.route(job);
  });
}
