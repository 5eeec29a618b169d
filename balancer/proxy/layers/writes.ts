import { isWrite } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import { isRefusal, respondNow, runTask, type Layer, type Respond } from '../service.js';
import type { WriteTracker } from '../writes/write-tracker.js';

/** Has each acknowledged write followed into a block, and holds the reply until then if asked. */
export function writes(tracker: WriteTracker): Layer {
  return (next) => (request, respond) => {
    const { call, ledger, trace, awaitsConfirmation } = request;
    if (!isWrite(call)) return next(request, respond);
    if (awaitsConfirmation && !tracker.canFollow)
      return respondNow(respond, refusals.cannotConfirm);
    // A write that could not be followed could be lost unreported.
    if (tracker.isFullFor(request.client.key)) return respondNow(respond, refusals.tooManyPending);

    const sentAt = ledger.view.height;
    let confirmed: Promise<number | 'lost'> | undefined;
    const follow =
      (done: Respond): Respond =>
      (result) => {
        if (!isRefusal(result) && result.verdict.outcome === 'good' && result.replica) {
          trace.transactions = result.verdict.transactions;
          ledger.pollers.expectBlock(result.replica);
          confirmed = tracker.follow(request, result.replica, sentAt, next);
        }
        done(result);
      };
    if (!awaitsConfirmation) return next(request, follow(respond));

    return runTask(respond, async (task) => {
      const result = await task.ask((sent, done: Respond) => next(sent, follow(done)), request);
      if (isRefusal(result) || result.verdict.outcome !== 'good') return result;
      const naming = (refusal: Refusal): Refusal => {
        const ids = trace.transactions?.join(', ') ?? 'not known';
        return { ...refusal, message: `${refusal.message}. Its transaction id is ${ids}` };
      };
      const height = confirmed ? await task.wait(confirmed) : refusals.unconfirmed;
      if (typeof height === 'number') return { ...result, height };
      if (height === 'lost') return naming(refusals.writeLost);
      // The client has gone, and the audit log should say that the write was taken.
      return height === refusals.cancelled ? result : naming(refusals.unconfirmed);
    });
  };
}
