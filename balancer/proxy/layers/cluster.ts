import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { Ledger } from '../../consensus/ledger.js';
import { discard, isRefusal, runTask, type Layer, type Service } from '../service.js';

/** Whether the store was consulted, or else what the operator chose for when it is lost. */
export type SyncOutcome = 'synced' | 'serve' | 'refuse';

/** What balancers that share a store know of each other's served heights. */
export interface SharedHeights {
  /** Calls `done` after an exchange with the store that began after this call. */
  sync(done: (outcome: SyncOutcome) => void): void;
  heightOf(ledger: Ledger): {
    /** No balancer will answer from below this height, until a fall. */
    readonly stored: number;
    /** The height fell here, and the store has not accepted that yet. */
    readonly isFalling: boolean;
  };
}

/** Has a read note the shared height after it arrives, and store any rise before its reply. */
export function cluster(shared: SharedHeights | undefined): Layer {
  if (!shared) return (next) => next;
  const sync: Service<undefined, SyncOutcome | Refusal> = (_, respond) => {
    shared.sync(respond);
    return respond;
  };

  return (next) => (request, respond) => {
    const { call, ledger } = request;
    if (call.kind !== 'read' || call.answer) return next(request, respond);
    const height = shared.heightOf(ledger);
    return runTask(respond, async (task) => {
      for (;;) {
        let outcome = await task.ask(sync, undefined);
        if (typeof outcome !== 'string') return outcome;
        if (outcome === 'refuse') return refusals.storeLost;
        if (outcome === 'synced' && height.isFalling) continue;

        const { epoch } = ledger.view;
        const result = await task.ask(next, request);
        if (isRefusal(result)) return result;
        const served = ledger.view.height;
        const isUnstored = (): boolean => served > height.stored && ledger.view.epoch === epoch;
        while (outcome === 'synced' && isUnstored()) outcome = await task.ask(sync, undefined);
        const isSettled = outcome === 'synced' || outcome === 'serve';
        if (isSettled && ledger.view.epoch === epoch) return result;
        // It may rest on a fall that the other balancers will not accept.
        discard(result);
        if (!isSettled) return typeof outcome === 'string' ? refusals.storeLost : outcome;
      }
    });
  };
}
