import type { ChainAdapter } from '../../../src/chains/adapter.js';
import type { Batch, Call } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { View } from '../../consensus/view.js';
import type { Abort, Handle, Incoming, Reply } from '../incoming.js';
import type { Classified } from '../request.js';
import { respondNow, type Service } from '../service.js';
import { heightWaitFor, waitForView } from '../view-wait.js';
import type { Recorder } from '../recorder.js';

interface Classifier {
  readonly adapter: ChainAdapter;
  readonly config: PoolConfig;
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

/** About twice what it takes to read. */
const PAUSE_MS_PER_MB = 3;

const megabytes = ({ message }: Incoming): number =>
  'kind' in message ? 0 : (message.body?.length ?? 0) >> 20;

/** Writes on a WebSocket must keep their order, so there only a read may be put off. */
function mayPutOff({ accepts }: Incoming, work: Call | Batch | Refusal): boolean {
  return !('code' in work) && (accepts === 'stream' || work.kind === 'read');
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
    if (megabytes(incoming) > 0 && mayPutOff(incoming, work)) {
      // Reading it and sending it each take milliseconds, so other requests go first for a while.
      const { clock } = fleet.main;
      let reason: Refusal | undefined;
      let abort: Abort | undefined = (why) => (reason ??= why);
      clock.after(
        PAUSE_MS_PER_MB * megabytes(incoming),
        () => (abort = pass(incoming, reason ?? work, reply)),
      );
      return (why) => abort?.(why);
    }
    const { main: ledger } = fleet;
    if (work !== refusals.noNode || hasHolder(ledger.view)) return pass(incoming, work, reply);

    // Until a block is served, the adapter may not know which ledgers exist.
    const ms = Math.min(heightWaitFor(ledger), fleet.config.timeouts.request);
    const condition = { ledger, ms, isMet: hasHolder };
    let abort = waitForView(condition, (result) => {
      abort = pass(incoming, 'code' in result ? result : read(incoming), reply);
    });
    return (reason) => abort?.(reason);
  };
}
