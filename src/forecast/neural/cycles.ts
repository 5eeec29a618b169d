import type { Series } from '../model.js';

const DAY_MS = 86_400_000;

/** The day and the week, where the series holds `fewest` of them. Fewer would be memorised. */
export function cyclesIn({ target, stepMs }: Series, fewest: number): number[] {
  const spanMs = target.length * stepMs;
  return [DAY_MS, 7 * DAY_MS].filter((ms) => ms > stepMs && spanMs >= fewest * ms);
}
