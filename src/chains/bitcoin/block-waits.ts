import type { Clock } from '../../clock.js';
import type { ChainFeed, Head } from '../adapter.js';
import type { Answer } from '../answer.js';
import { codes, errorAnswer, resultAnswer, RpcError, type RpcRequest } from '../jsonrpc/index.js';
import { isHash, isHeight } from './bitcoin-call.js';

/** Under the default request timeout. Callers already expect the current tip after a timeout. */
const LONGEST_WAIT_MS = 50_000;
const BAD_PARAMS = new RpcError(codes.invalidParams, 'Give a valid block and timeout');
const NO_TIP = new RpcError(codes.unavailable, 'No block is served yet');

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
  for(
    rpc: RpcRequest,
    params: Partial<Record<string, unknown>>,
  ): (() => Promise<Answer>) | undefined {
    if (!rpc.method.startsWith('waitfor')) return undefined;
    const goal = goalOf(rpc.method, params);
    const timeout = params.timeout ?? 0;
    if (!goal || !isHeight(timeout)) return () => Promise.resolve(errorAnswer(rpc, BAD_PARAMS));
    return async () => {
      await this.until(goal, Math.min(timeout || Infinity, LONGEST_WAIT_MS));
      const tip = this.feed.served();
      if (!tip) return errorAnswer(rpc, NO_TIP);
      return resultAnswer(rpc, JSON.stringify({ hash: tip.id, height: tip.height }));
    };
  }

  private until(goal: Goal, timeout: number): Promise<void> {
    const start = this.feed.served();
    return new Promise((resolve) => {
      const finish = (): void => {
        timer.cancel();
        stopListening();
        resolve();
      };
      const check = (): void => {
        const tip = this.feed.served();
        if (tip && goal(tip, start)) finish();
      };
      const timer = this.clock.after(timeout, finish);
      const stopListening = this.feed.onServed(check);
      check();
    });
  }
}

function goalOf(method: string, params: Partial<Record<string, unknown>>): Goal | undefined {
  const { height, blockhash, current_tip: known } = params;
  if (isHeight(height)) return (tip) => tip.height >= height;
  if (isHash(blockhash)) return (tip) => tip.id === blockhash.toLowerCase();
  if (method !== 'waitfornewblock') return undefined;
  return (tip, start) => tip.id !== (isHash(known) ? known.toLowerCase() : start?.id);
}
