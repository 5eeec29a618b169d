import type { Sequence } from '../../src/logs/detection/model.js';
import { learnPairs, PairTable } from '../../src/logs/detection/pairs.js';

/** As in the detector, the steps after an alarm count as part of it. */
const AFTERMATH = 8;

/** The baseline: flags a new template, a pair that never came in a row, or a gap over its limit. */
export class PairBaseline {
  readonly table: PairTable;
  private readonly known: Set<number>;

  constructor(
    normal: readonly Sequence[],
    private readonly slackMs: number,
  ) {
    this.table = new PairTable(learnPairs(normal));
    this.known = new Set(normal.flatMap(({ templates }) => templates));
  }

  /** The indexes of the entries that it flags. */
  alarms({ templates, times }: Sequence): number[] {
    const alarms: number[] = [];
    const reported = new Set<number>();
    templates.forEach((to, i) => {
      const from = templates[i - 1];
      if (!this.known.has(to)) {
        if (!reported.has(to)) alarms.push(i);
        reported.add(to);
      } else if (from !== undefined && this.known.has(from)) {
        const gapMs = (times[i] ?? NaN) - (times[i - 1] ?? NaN);
        const muted = i - (alarms.at(-1) ?? -Infinity) <= AFTERMATH;
        if (!muted && this.isOdd(from, to, gapMs)) alarms.push(i);
      }
    });
    return alarms;
  }

  private isOdd(from: number, to: number, gapMs: number): boolean {
    return !this.table.get(from, to) || gapMs > this.table.gapLimit(from, to) + this.slackMs;
  }
}
