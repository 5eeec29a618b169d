/** Each completes a sentence that starts with the node's name. */
const RESULTS = new Map([
  ['good', 'answered'],
  ['not-found', 'did not find it'],
  ['caller-fault', 'rejected the request as faulty'],
  ['refused', 'was not ready, and did nothing'],
  ['pruned', 'no longer keeps data that old'],
  ['node-fault', 'answered with a fault of its own'],
  ['too-old', 'answered from a state that may be too old, so the answer was dropped'],
  ['throttled', 'asked for fewer requests'],
  ['cancelled', 'had not answered'],
]);

/** A transport failure is already in plain words. */
export function describeResult(result: string): string {
  return RESULTS.get(result) ?? result;
}

export function isTransportFailure(result: string): boolean {
  return !RESULTS.has(result);
}
