// The rule that keeps reads from going back in time. The height behind an answer is known only as
// a range: the answer is accepted by its low end, once the served height covers its high end.
import type { Verdict } from '../../src/chains/adapter.js';
import type { Ledger } from '../consensus/ledger.js';
import type { Attempt } from './attempt.js';
import type { CallDemand } from './call-demand.js';

/** The height to label the answer with, or why it may not be given. */
export type Finding = number | 'too-old' | 'seek-higher';

/** Undefined when the high end can be had only from a probe of the node. */
export function weighAtOnce(
  ledger: Ledger,
  demand: CallDemand,
  attempt: Attempt,
  verdict: Verdict,
): Finding | undefined {
  const { replica, tip, pinned } = attempt;
  const { height, fixedAt = Infinity } = verdict;
  const low = lowOf(attempt, verdict);
  const isGood = verdict.outcome === 'good' && replica.height >= demand.needed;
  demand.isSettled ||= isGood && fixedAt <= ledger.finalHeight;
  if (demand.isSettled && isGood) return demand.floor;
  if (low < demand.floor) return demand.isSettled ? 'seek-higher' : 'too-old';
  if (!replica.tip || low > replica.height) return undefined;

  const isExact = pinned >= 0 || height !== undefined || fixedAt <= low;
  const isSealed =
    tip === replica.tip &&
    low === tip.head.height &&
    ledger.slots.isSealed(tip.head, replica.node.clockOffset);
  if (!isExact && !isSealed) return undefined;
  if (low > ledger.served.height) ledger.raise(replica.tip);
  return unlessAnotherIsAhead(ledger, demand, verdict, low);
}

/** To be called after a probe that began after the answer arrived. */
export function weighAfterProbe(
  ledger: Ledger,
  demand: CallDemand,
  attempt: Attempt,
  verdict: Verdict,
): Finding {
  const { replica } = attempt;
  const low = lowOf(attempt, verdict);
  // The node has failed, gone back or stopped being credible, so nothing is known of the answer.
  if (!replica.tip || replica.height < Math.max(0, low)) return 'too-old';
  ledger.raise(replica.tip);
  return unlessAnotherIsAhead(ledger, demand, verdict, low);
}

function lowOf({ pinned, tip }: Attempt, verdict: Verdict): number {
  return pinned >= 0 ? pinned : (verdict.height ?? verdict.low ?? tip?.head.height ?? -1);
}

/** Not-found is final only from the best known height. It gets one retry. */
function unlessAnotherIsAhead(
  ledger: Ledger,
  { call, wantsBest }: CallDemand,
  { outcome }: Verdict,
  low: number,
): Finding {
  const mayBeHigher = outcome === 'not-found' || (call.height ?? -1) > low;
  return mayBeHigher && low < ledger.best && !wantsBest ? 'seek-higher' : low;
}
