import type { Timer } from '../../src/clock.js';
import type { Ledger } from './ledger.js';
import type { Replica } from './replica.js';
import type { Tip } from './tip.js';

/** A backup leads the served height only once the others have clearly stalled. */
const BACKUP_GRACE_BLOCKS = 2;

/** The replicas that may lead the served height, highest first: backups only when no other can. */
export function leadersOf({ usable, served }: Ledger): Replica[] {
  const primaries = usable.filter(({ node }) => !node.config.backup);
  const canLead = primaries.some(({ height }) => height >= served.height);
  return highestFirst(canLead ? primaries : usable);
}

/** The highest tip that half of the leaders' capacity has. */
export function medianTip(leaders: readonly Replica[]): Tip | undefined {
  let missing = leaders.reduce((sum, { node }) => sum + node.cores, 0) / 2;
  return leaders.find(({ node }) => (missing -= node.cores) <= 0)?.tip;
}

function highestFirst(replicas: readonly Replica[]): Replica[] {
  return replicas.toSorted((a, b) => b.height - a.height);
}

/** Raises the served height with no read asking: at once for a widely held block, else later. */
export class Follower {
  private timer: Timer | undefined;

  constructor(private readonly ledger: Ledger) {}

  follow(leaders: readonly Replica[], blockTime: number): void {
    const { ledger } = this;
    const { served, usable } = ledger;
    // After a pause the median may be far from the best, and no reader should start from there.
    const atOnce = served.holders.size > 0 ? medianTip(leaders) : leaders[0]?.tip;
    if (atOnce && atOnce.head.height > served.height) return ledger.raise(atOnce);
    if (this.timer || !usable.some(({ height }) => height > served.height)) return;

    const leaderIsAhead = ledger.best > served.height;
    const wait = leaderIsAhead ? ledger.grace : BACKUP_GRACE_BLOCKS * blockTime;
    this.timer = ledger.clock.after(wait, () => {
      this.timer = undefined;
      const [highest] = leaderIsAhead ? leadersOf(ledger) : highestFirst(ledger.usable);
      if (highest?.tip) ledger.raise(highest.tip);
    });
  }

  cancel(): void {
    this.timer?.cancel();
    this.timer = undefined;
  }
}
