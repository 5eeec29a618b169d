import { isWrite } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import { isRefusal, respondNow, runTask, type Layer } from '../service.js';
import type { WriteTracker } from '../writes/write-tracker.js';

/**
 * Has each acknowledged write followed into a block. Its reply waits until it is in the journal, or
 * until it is confirmed if the client asks for that or the journal cannot be written.
 */
export function writes(tracker: WriteTracker): Layer {
  return (next) => (request, respond) => {
    const { call, ledger, trace, awaitsConfirmation } = request;
    if (!isWrite(call)) return next(request, respond);
    if (awaitsConfirmation && !tracker.canFollow)
      return respondNow(respond, refusals.cannotConfirm);
    // A write that could not be followed could be lost unreported.
    if (tracker.isFullFor(request.client.key)) return respondNow(respond, refusals.tooManyPending);

    const sentAt = ledger.view.height;
    return runTask(respond, async (task) => {
      const result = await task.ask(next, request);
      if (isRefusal(result) || result.verdict.outcome !== 'good' || !result.replica) return result;
      trace.transactions = result.verdict.transactions;
      ledger.pollers.expectBlock(result.replica);
      const followed = tracker.follow(request, { node: result.replica.node.name, sentAt }, next);
      const naming = (refusal: Refusal): Refusal => {
        const ids = trace.transactions?.join(', ') ?? 'not known';
        return { ...refusal, message: `${refusal.message}. Its transaction id is ${ids}` };
      };
      if (!followed) return awaitsConfirmation ? naming(refusals.unconfirmed) : result;
      if (!awaitsConfirmation && (await task.wait(followed.saved)) === true) return result;

      const height = await task.wait(followed.outcome());
      if (typeof height === 'number') return { ...result, height };
      if (height === 'lost') return naming(refusals.writeLost);
      // The client has gone, and the audit log should say that the write was taken.
      return height === refusals.cancelled ? result : naming(refusals.unconfirmed);
    });
  };
}
