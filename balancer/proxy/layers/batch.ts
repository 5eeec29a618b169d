import type { Answer } from '../../../src/chains/answer.js';
import { isWrite, type Batch, type Call } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import { optionsFor } from '../../../src/config/route-rules.js';
import type { Ledger } from '../../consensus/ledger.js';
import { concatInTurns, COPIED_PER_TURN } from '../concat-in-turns.js';
import type { Abort, Incoming, Reply } from '../incoming.js';
import { Request, SharedBlock, type Classified } from '../request.js';
import { respondNow, type Respond, type Service } from '../service.js';
import { Trace } from '../trace.js';
import type { Recorder } from '../recorder.js';

interface Ledgers {
  readonly config: PoolConfig;
  ledger(name: string): Ledger;
}

const TRACED_PARTS = 10;

/** Makes a request of each call. Those of a batch are routed one by one, and joined again. */
export function batch(
  fleet: Ledgers,
  recorder: Recorder,
  next: Service,
): Service<Classified, Reply> {
  const requestFor = (call: Call, trace: Trace, incoming: Incoming): Request => {
    const options = optionsFor(fleet.config.routes, call);
    const request = new Request(call, fleet.ledger(call.ledger), options, trace, incoming);
    trace.isEarly = Math.max(request.minHeight, call.height ?? -1) > request.ledger.view.height;
    recorder.start(request, call);
    return request;
  };

  function askAll(work: Batch, incoming: Incoming, respond: Respond<Reply>): Abort {
    const { calls } = work;
    const { trace, memory } = incoming;
    const block = new SharedBlock();
    const answers = new Array<Answer>(calls.length);
    const aborts = new Array<Abort | undefined>(calls.length);
    // Writes keep their order, since a later one may depend on an earlier one's nonce.
    const writes = calls.flatMap((call, index) => (isWrite(call) ? index : [])).reverse();
    let left = calls.length;
    let lowest = Infinity;
    let reason: Refusal | undefined;
    trace.parts = [];

    const reply = (answer: Answer): void =>
      respond(recorder.finishBatch(incoming, answer, lowest === Infinity ? -1 : lowest));
    const finish = (): void => {
      const size = answers.reduce((sum, { body }) => sum + body.length, 0);
      if (size <= COPIED_PER_TURN || !work.joinInPieces) return reply(work.join(answers));
      const { pieces, ...head } = work.joinInPieces(answers);
      void concatInTurns(pieces).then((body) => reply({ ...head, body }));
    };
    const ask = (index: number): void => {
      const call = calls[index] as Call;
      const request = requestFor(call, new Trace(trace.id, trace.startedAt), incoming);
      if (index < TRACED_PARTS) trace.parts?.push(request.trace);
      request.trace.batchSize = calls.length;
      request.accepts = 'whole';
      request.batch = answers;
      request.block = block;
      const done: Respond = (result) => {
        // An answer from a node was counted as it arrived.
        const isCounted = 'code' in result || request.trace.source !== 'cache';
        const fits = isCounted || memory.grow(result.answer.body.length);
        answers[index] = recorder.finish(request, call, fits ? result : refusals.overBudget).answer;
        if (request.trace.height >= 0) lowest = Math.min(lowest, request.trace.height);
        if (--left === 0) finish();
        else if (isWrite(call)) queueMicrotask(askNextWrite);
      };
      if (reason) done(reason);
      else aborts[index] = next(request, done);
    };
    const askNextWrite = (): void => {
      const index = writes.pop();
      if (index !== undefined) ask(index);
    };

    if (calls.length === 0) finish();
    askNextWrite();
    for (const [index, call] of calls.entries()) if (!isWrite(call)) ask(index);
    return (why) => {
      reason ??= why;
      // From the back, or each call that ends would start one that waits behind it.
      for (const abort of aborts.toReversed()) abort?.(why);
    };
  }

  return ({ incoming, work }, respond) => {
    if (work.kind === 'batch') {
      if (incoming.accepts !== 'tunnel') return askAll(work, incoming, respond);
      return respondNow(respond, recorder.finish(incoming, undefined, refusals.denied));
    }
    const request = requestFor(work, incoming.trace, incoming);
    return next(request, (result) => respond(recorder.finish(request, work, result)));
  };
}
