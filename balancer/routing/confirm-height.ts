import type { Verdict } from '../../src/chains/adapter.js';
import type { Ledger } from '../fleet/ledger.js';
import type { Attempt } from './attempt.js';

/** The lowest height that an answer may be based on. */
export function lowOf({ pinned, tip }: Attempt, verdict: Verdict): number {
  return pinned >= 0 ? pinned : (verdict.height ?? verdict.low ?? tip?.head.height ?? -1);
}

/**
 * Raises the served height over an answer, if its highest possible height is known without asking
 * the node. Returns whether that was so.
 */
export function coverAtOnce(ledger: Ledger, attempt: Attempt, verdict: Verdict): boolean {
  const { replica, tip, pinned } = attempt;
  const low = lowOf(attempt, verdict);
  if (!tip || !replica.tip || low > replica.height) return false;
  const isExact =
    pinned >= 0 || verdict.height !== undefined || (verdict.fixedAt ?? Infinity) <= low;
  const isSealed =
    tip === replica.tip &&
    low === tip.head.height &&
    ledger.slots.isSealed(tip.head, replica.node.clockOffset);
  if (!isExact && !isSealed) return false;
  if (low > ledger.served.height) ledger.raise(replica.tip);
  return true;
}

/**
 * Does the same from a probe begun after the answer arrived. False when the node has failed,
 * gone back or stopped being credible since, so that nothing is known of the answer.
 */
export function coverByProbe(ledger: Ledger, attempt: Attempt, verdict: Verdict): boolean {
  const { replica } = attempt;
  if (!replica.tip || replica.height < Math.max(0, lowOf(attempt, verdict))) return false;
  ledger.raise(replica.tip);
  return true;
}
