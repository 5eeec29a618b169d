// The one contract of the request path. A layer wraps the next service, and is one itself.
import type { Readable } from 'node:stream';
import type { Verdict } from '../../src/chains/adapter.js';
import type { Answer } from '../../src/chains/answer.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Replica } from '../consensus/replica.js';
import type { Abort, TunnelTarget } from './incoming.js';
import type { Request } from './request.js';

export interface Response {
  readonly answer: Answer;
  readonly verdict: Verdict;
  /** Undefined when the balancer answers by itself. */
  readonly replica: Replica | undefined;
  /** The lowest height that it may be based on, or -1 where there is none. */
  readonly height: number;
  /** `exact` is based on that very height, and `final` holds at every later one too. */
  readonly basis: 'at-least' | 'exact' | 'final';
  /** The whole body, in place of `answer.body`. Whoever drops the response must destroy it. */
  readonly stream?: Readable;
  readonly tunnel?: TunnelTarget;
}

export type Result = Response | Refusal;
export type Respond<Out = Result> = (result: Out) => void;

/**
 * Calls `respond` exactly once, perhaps before it returns. Aborting brings that call forward, and
 * does nothing after it. Callbacks are used since promises would cost as much as the proxying.
 */
export type Service<In = Request, Out = Result> = (
  request: In,
  respond: Respond<Out>,
) => Abort | undefined;

export type Layer = (next: Service) => Service;

/** Stacks layers on a service, the first outermost. */
export function compose(layers: readonly Layer[], inner: Service): Service {
  return layers.reduceRight((next, layer) => layer(next), inner);
}

/** Responds on the spot, which leaves nothing to abort. */
export function respondNow<Out>(respond: Respond<Out>, result: Out): Abort | undefined {
  respond(result);
  return undefined;
}

export function isRefusal(result: object): result is Refusal {
  return 'code' in result;
}

export function isResponse(result: Result): result is Response {
  return !isRefusal(result);
}

export const GOOD: Verdict = { outcome: 'good' };

/** An answer that no node gave. */
export function ownResponse(answer: Answer, height = -1): Response {
  return { answer, verdict: GOOD, replica: undefined, height, basis: 'exact' };
}

/** Drops a result that will not be passed on. */
export function discard(result: Result): void {
  if (!isRefusal(result)) result.stream?.destroy();
}

/** The steps of a layer that takes several, any of which may be aborted. */
export class Task {
  /** Why it was aborted, if it was. */
  reason: Refusal | undefined;
  private readonly underWay = new Set<Abort>();

  readonly abort: Abort = (reason) => {
    this.reason ??= reason;
    for (const abort of [...this.underWay]) abort(reason);
  };

  /** Runs one step. Once the task is aborted, it gives the reason instead. */
  ask<In, Out>(service: Service<In, Out>, request: In): Promise<Out | Refusal> {
    if (this.reason) return Promise.resolve(this.reason);
    return new Promise((resolve) => {
      const step = { isDone: false, abort: undefined as Abort | undefined };
      step.abort = service(request, (result) => {
        step.isDone = true;
        if (step.abort) this.underWay.delete(step.abort);
        resolve(result);
      });
      if (step.abort && !step.isDone) this.underWay.add(step.abort);
    });
  }

  /** Waits for something that cannot itself be stopped. */
  wait<Out>(promise: Promise<Out>): Promise<Out | Refusal> {
    return this.ask<undefined, Out | Refusal>((_, respond) => {
      void promise.then(respond);
      return respond;
    }, undefined);
  }
}

/** Writes a service as an async function, for work that is too rare for promises to matter. */
export function runTask(respond: Respond, steps: (task: Task) => Promise<Result>): Abort {
  const task = new Task();
  // An adapter's code may be among the steps, and a fault in it must cost only this request.
  void steps(task)
    .catch(() => refusals.unreadable)
    .then(respond);
  return task.abort;
}
