import type { ChainAdapter } from '../../../src/chains/adapter.js';
import type { Batch, Call } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { View } from '../../consensus/view.js';
import type { Abort, Handle, Incoming, Reply } from '../incoming.js';
import type { Classified } from '../request.js';
import { respondNow, type Service } from '../service.js';
import { patienceFor, waitForView } from '../view-wait.js';
import type { Recorder } from '../recorder.js';

interface Classifier {
  readonly adapter: ChainAdapter;
  readonly main: Ledger;
}

/** An adapter reads what any client sends, so a fault in it must cost only that request. */
export function classifySafely(
  adapter: ChainAdapter,
  message: Incoming['message'],
): Call | Batch | Refusal {
  if ('kind' in message) return message;
  try {
    return adapter.classify(message);
  } catch {
    return refusals.unreadable;
  }
}

const hasHolder = ({ holders }: View): boolean => holders.length > 0;

/** Has the adapter say what a request is. */
export function classify(
  fleet: Classifier,
  recorder: Recorder,
  next: Service<Classified, Reply>,
): Handle {
  const read = ({ message }: Incoming): Call | Batch | Refusal =>
    classifySafely(fleet.adapter, message);
  const pass = (
    incoming: Incoming,
    work: Call | Batch | Refusal,
    reply: (reply: Reply) => void,
  ): Abort | undefined => {
    if (!('code' in work)) return next({ incoming, work }, reply);
    return respondNow(reply, recorder.finish(incoming, undefined, work));
  };

  return (incoming, reply) => {
    recorder.start(incoming, undefined);
    const work = read(incoming);
    const { main: ledger } = fleet;
    if (work !== refusals.noNode || hasHolder(ledger.view)) return pass(incoming, work, reply);

    // Until a block is served, the adapter may not know which ledgers exist.
    const condition = { ledger, ms: patienceFor(ledger), isMet: hasHolder };
    let abort = waitForView(condition, (result) => {
      abort = pass(incoming, 'code' in result ? result : read(incoming), reply);
    });
    return (reason) => abort?.(reason);
  };
}
