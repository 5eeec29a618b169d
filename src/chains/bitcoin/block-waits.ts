import type { Clock } from '../../clock.js';
import type { ChainFeed, Head } from '../adapter.js';
import type { Answer } from '../answer.js';
import { codes, errorAnswer, resultAnswer, RpcError, type RpcRequest } from '../jsonrpc/index.js';
import { isHash, isHeight, type Params } from './bitcoin-call.js';

/** Under the default request timeout. */
const LONGEST_WAIT_MS = 50_000;
const BAD_PARAMS = new RpcError(codes.invalidParams, 'Give a valid block and timeout');
const NO_TIP = new RpcError(codes.unavailable, 'No block is served yet');
const STILL_WAITING = new RpcError(
  codes.unavailable,
  `The block did not come within ${LONGEST_WAIT_MS / 1000} s: ask again`,
);

type Goal = (tip: Head, start: Head | undefined) => boolean;

/**
 * Answers the `waitfor…` calls from the served block. On a node each would hold one of only four
 * threads, so four clients could silence it.
 */
export class BlockWaits {
  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
  ) {}

  /** Undefined for any other method. */
  for(rpc: RpcRequest, params: Params): (() => Promise<Answer>) | undefined {
    if (!rpc.method.startsWith('waitfor')) return undefined;
    const goal = goalOf(rpc.method, params);
    const timeout = params.timeout ?? 0;
    if (!goal || !isHeight(timeout)) return () => Promise.resolve(errorAnswer(rpc, BAD_PARAMS));
    return async () => {
      const isMet = await this.until(goal, Math.min(timeout || Infinity, LONGEST_WAIT_MS));
      // A caller that gave no timeout would take any result to mean that its block has come.
      if (!isMet && timeout === 0) return errorAnswer(rpc, STILL_WAITING);
      const tip = this.feed.served();
      if (!tip) return errorAnswer(rpc, NO_TIP);
      return resultAnswer(rpc, JSON.stringify({ hash: tip.id, height: tip.height }));
    };
  }

  private until(goal: Goal, timeout: number): Promise<boolean> {
    const start = this.feed.served();
    return new Promise((resolve) => {
      const finish = (isMet: boolean): void => {
        timer.cancel();
        stopListening();
        resolve(isMet);
      };
      const check = (): void => {
        const tip = this.feed.served();
        if (tip && goal(tip, start)) finish(true);
      };
      const timer = this.clock.after(timeout, () => finish(false));
      const stopListening = this.feed.onServed(check);
      check();
    });
  }
}

function goalOf(method: string, params: Params): Goal | undefined {
  const { height, blockhash, current_tip: known } = params;
  if (isHeight(height)) return (tip) => tip.height >= height;
  if (isHash(blockhash)) return (tip) => tip.id === blockhash.toLowerCase();
  if (method !== 'waitfornewblock') return undefined;
  return (tip, start) => tip.id !== (isHash(known) ? known.toLowerCase() : start?.id);
}
