/** Long enough to smooth bursts, and short enough to follow a change within a few seconds. */
const WINDOW_MS = 3000;

/** The cores that a ledger's reads keep busy. */
export class ReadDemand {
  /** Of the reads that can be pinned to a block. */
  pinned = 0;
  all = 0;
  private pinnedMs = 0;
  private allMs = 0;
  private since: number | undefined;

  /** `ms` is the work that a read is expected to take. */
  add(ms: number, isPinned: boolean): void {
    this.allMs += ms;
    if (isPinned) this.pinnedMs += ms;
  }

  update(now: number): void {
    const elapsed = now - (this.since ??= now);
    if (elapsed <= 0) return;
    const weight = 1 - Math.exp(-elapsed / WINDOW_MS);
    this.pinned += weight * (this.pinnedMs / elapsed - this.pinned);
    this.all += weight * (this.allMs / elapsed - this.all);
    this.pinnedMs = this.allMs = 0;
    this.since = now;
  }
}
