import type { Writable } from 'node:stream';
import type { Outcome } from '../../src/chains/adapter.js';
import type { Answer } from '../../src/chains/answer.js';
import type { Call } from '../../src/chains/call.js';
import type { Refusal } from '../../src/chains/refusal.js';
import type { Trace } from './trace.js';

export type AnswerHead = Omit<Answer, 'body'>;

/** What an answer rests on. */
export interface Basis {
  readonly node: string;
  readonly outcome: Outcome;
  /** The lowest height that it may be based on, or -1 where there is none. */
  readonly height: number;
  /** It concerns a final block alone, so it holds at every later height. */
  readonly isSettled: boolean;
}

/** Who is asking, as far as routing must know. */
export interface Caller {
  /** Sent to the node in `x-forwarded-for`. */
  readonly address: string;
  /** Its answers are never shared with another caller. */
  readonly hasCredentials: boolean;
  /** The header that carried a key meant for the balancer alone. */
  readonly keyHeader: string | undefined;
  readonly minHeight: number;
}

/** One call on its way through routing. Exactly one of its methods is called, unless cancelled. */
export interface Job {
  readonly call: Call;
  readonly caller: Caller;
  readonly trace: Trace;
  reply(answer: Answer, basis: Basis): void;
  refuse(refusal: Refusal): void;
  /** Takes an answer too large to hold. Without it, answers are held up to a larger limit. */
  stream?(head: AnswerHead, basis: Basis): Writable | undefined;
}

export interface Cancellable {
  cancel(): void;
}
