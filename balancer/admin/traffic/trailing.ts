import { WINDOW_MS } from './error-rate.js';

/** How fast some ever-growing counts grew over the last ten seconds. */
export class Trailing {
  private readonly readings: { at: number; counts: readonly number[] }[] = [];

  /** Call about once a second. Counts are taken to have been zero a second before the first call. */
  note(at: number, counts: readonly number[]): void {
    const { readings } = this;
    if (readings.length === 0) readings.push({ at: at - 1000, counts: [] });
    readings.push({ at, counts });
    while (at - (readings[1]?.at ?? at) >= WINDOW_MS) readings.shift();
  }

  get perSecond(): number[] {
    const [first, last] = [this.readings[0], this.readings.at(-1)];
    if (!first || !last) return [];
    const seconds = (last.at - first.at) / 1000;
    return last.counts.map((count, index) => (count - (first.counts[index] ?? 0)) / seconds);
  }
}
