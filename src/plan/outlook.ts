import { comingHours } from './coming-hours.js';
import { SLOT_MS, slotsOf, WEEK } from './slots.js';

const OUTLOOK_HOURS = 6;
/** How many five-minute rollups `outlook` reads. A second week forecasts a node no better. */
export const OUTLOOK_ROLLUPS = WEEK;

/**
 * Expected mean residual load for each of the coming hours, from five-minute rollups (`at` and
 * `now` in Unix milliseconds). Undefined when none is from the last hour.
 */
export function outlook(
  rollups: readonly { at: number; residual: number }[],
  now: number,
): number[] | undefined {
  const end = SLOT_MS * Math.ceil(now / SLOT_MS);
  const { values } = slotsOf(rollups, 'residual', end, OUTLOOK_ROLLUPS);
  const hours = comingHours(values, 'mean', OUTLOOK_HOURS);
  return hours.length > 0 ? hours.map(({ expected }) => Math.min(1, expected)) : undefined;
}
