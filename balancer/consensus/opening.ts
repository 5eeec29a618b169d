// The saved served height is out of date if the disk failed before a restart. Blocks were then
// served only from `copies` nodes, so the first heads that are seen bound what clients were shown.
// Say 100 is saved, and the nodes are at 109, 108 and 103. With two copies, reads wait for 108.
import type { ChainTime } from './chain-time.js';

export interface FirstHeads {
  /** Those of the winning branch, highest first. Their block ids may not have been compared yet. */
  readonly heights: readonly number[];
  readonly copies: number;
  /** An absent node may have been the second copy of the leader's block. */
  readonly isAnyAbsent: boolean;
}

/** A lone leader is served once the others' tips are no longer current. This is the time to notice. */
const MARGIN_MS = 2000;
/** How much longer it waits while block ids are still being fetched. */
const COMPARING_MS = 10_000;

/** The height that may have been served before a restart, below which no read is answered. */
export class Opening {
  height: number;
  private readonly until: number;

  constructor(
    { heights, copies, isAnyAbsent }: FirstHeads,
    private readonly time: ChainTime,
  ) {
    this.height = heights[isAnyAbsent ? 0 : Math.min(copies, heights.length) - 1] ?? -1;
    this.until = time.now + time.currentFor + MARGIN_MS;
  }

  /** Blocks that cannot be served in time may be invented, so they are not waited for any longer. */
  review(servable: number, isComparing: boolean): void {
    const isOver = this.time.now >= this.until + (isComparing ? COMPARING_MS : 0);
    if (isOver) this.height = Math.min(this.height, servable);
  }
}
