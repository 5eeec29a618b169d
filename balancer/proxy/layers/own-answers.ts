import type { ChainAdapter } from '../../../src/chains/adapter.js';
import type { Answer } from '../../../src/chains/answer.js';
import type { PartCaller } from '../../../src/chains/call.js';
import { refusals } from '../../../src/chains/refusal.js';
import { preferPrimaries } from '../../consensus/view.js';
import { SharedBlock, type Request } from '../request.js';
import {
  isRefusal,
  isResponse,
  ownResponse,
  respondNow,
  runTask,
  type Layer,
  type Result,
  type Service,
  type Task,
} from '../service.js';
import { servesFrom, waitForView } from '../view-wait.js';

const MAX_TRACED_ATTEMPTS = 16;

/** Lets the adapter answer a call by itself: outright, from the served block, or in parts. */
export function ownAnswers(fleet: { readonly adapter: ChainAdapter }): Layer {
  async function answer(request: Request, next: Service, task: Task): Promise<Result> {
    const { call, ledger, minHeight, trace, memory } = request;
    const current = await task.ask(waitForView, servesFrom(ledger, minHeight));
    if (isRefusal(current)) return current;
    const view = (request.block ??= new SharedBlock()).in(ledger.view);
    if (!view?.served) return refusals.reorganised;
    if (!call.split) return fromServedBlock(request) ?? task.ask(next, request);

    const parts: { answer: Answer; result: Result }[] = [];
    const ask: PartCaller['ask'] = async (part) => {
      const asked = request.derive(part);
      const given = await task.ask(next, asked);
      // A part from a node was counted as it arrived.
      const isCounted = isRefusal(given) || asked.trace.source === 'balancer';
      const fits = isCounted || memory.grow(given.answer.body.length);
      const result = fits ? given : refusals.overBudget;
      const answer = isRefusal(result) ? fleet.adapter.refuse(result, part) : result.answer;
      if (trace.attempts.length < MAX_TRACED_ATTEMPTS) trace.attempts.push(...asked.trace.attempts);
      parts.push({ answer, result });
      return { answer, outcome: isRefusal(result) ? result.code : result.verdict.outcome };
    };
    const caps = (name: string): number[] =>
      preferPrimaries(ledger.view.usable).map(({ node }) => node.capabilities.cap(name));

    const joined = await call.split({ height: view.height, caps, ask });
    if (task.reason) return task.reason;
    // The parts of a read could come from two branches. What a session gave must not be dropped.
    if (call.kind === 'read' && ledger.view.epoch !== view.epoch) return refusals.reorganised;
    // An adapter that gives up passes on a part's error, which is then what the metrics count.
    const same = parts.findLast((part) => part.answer.body.equals(joined.body))?.result;
    if (same) return same;
    const { replica } = parts.map(({ result }) => result).find(isResponse) ?? {};
    return { ...ownResponse(joined, view.height), replica };
  }

  return (next) => (request, respond) => {
    const { call } = request;
    if (call.answer) return respondNow(respond, ownResponse(call.answer));
    if (!call.answerAt && !call.split) return next(request, respond);
    const atOnce = call.split ? undefined : fromServedBlock(request);
    if (atOnce) return respondNow(respond, atOnce);
    return runTask(respond, (task) => answer(request, next, task));
  };
}

/** Undefined unless a node holds the served block, since the chain may have moved on unseen. */
function fromServedBlock({ call, ledger, block, minHeight }: Request): Result | undefined {
  const { holders, height, floor } = ledger.view;
  if (holders.length === 0 || height < Math.max(floor, minHeight)) return undefined;
  const head = (block ? block.in(ledger.view) : ledger.view)?.served?.head;
  if (!head) return refusals.reorganised;
  return call.answerAt && ownResponse(call.answerAt(head), head.height);
}
