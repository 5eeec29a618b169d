import type { ChainFeed } from '../adapter.js';
import type { FinalityTag } from './block-ref.js';

type Heights = Partial<Record<FinalityTag, number>>;

/** The pool's own `safe` and `finalized` blocks. Each node has its own idea of them. */
export class Finality {
  /** By node name: what it said when `headId` was its head. */
  readonly reports = new Map<string, Heights & { readonly headId: string }>();
  private readonly given: Heights = {};

  constructor(private readonly feed: ChainFeed) {}

  /** The highest block that most serving nodes give the tag. Undefined on chains without it. */
  heightOf(tag: FinalityTag): number | undefined {
    const reported = this.feed
      .holders()
      .flatMap(({ name }) => this.reports.get(name)?.[tag] ?? [])
      .sort((a, b) => a - b);
    const agreed = reported[(reported.length - 1) >> 1] ?? this.given[tag];
    const served = this.feed.served();
    if (agreed === undefined || !served) return undefined;
    // It falls only with the served height.
    return (this.given[tag] = Math.min(served.height, Math.max(agreed, this.given[tag] ?? 0)));
  }
}
