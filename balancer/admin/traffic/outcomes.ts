import type { Trace } from '../../proxy/trace.js';

/** `answer` and `fault` tell how well the node works. `neutral` tells nothing of that. */
type Meaning = 'answer' | 'fault' | 'neutral';

/** Each text completes a sentence that starts with the node's name. */
const RESULTS = new Map<string, readonly [Meaning, string]>([
  ['good', ['answer', 'answered']],
  ['not-found', ['answer', 'did not find it']],
  ['caller-fault', ['answer', 'rejected the request as faulty']],
  ['refused', ['fault', 'was not ready, and did nothing']],
  ['node-error', ['fault', 'answered with an error']],
  ['node-fault', ['fault', 'answered with a fault of its own']],
  ['pruned', ['neutral', 'no longer keeps data that old']],
  ['unsupported', ['neutral', 'lacks the method, or caps requests of this size']],
  ['too-old', ['neutral', 'answered from a state that may be too old, so the answer was dropped']],
  ['ahead', ['neutral', 'answered from a block that it alone held, so the answer was dropped']],
  ['repack', ['neutral', 'turned down the batch that the call was sent in']],
  ['throttled', ['neutral', 'asked for fewer requests']],
  ['cancelled', ['neutral', 'had not answered']],
]);

/** Any other result is a transport failure, which is already in plain words. */
export const isTransportFailure = (result: string): boolean => !RESULTS.has(result);
export const describeResult = (result: string): string => RESULTS.get(result)?.[1] ?? result;
export const meaningOf = (result: string): Meaning => RESULTS.get(result)?.[0] ?? 'fault';

/** Whether the client was failed, through no fault of its own. */
export function isFailure({ outcome, status }: Pick<Trace, 'outcome' | 'status'>): boolean {
  const meaning = RESULTS.get(outcome)?.[0];
  // Some chains give a caller's mistake status 500, and JSON-RPC gives a node's error status 200.
  if (meaning === 'answer') return false;
  return meaning === 'fault' || outcome === 'cut-off' || status >= 500;
}
