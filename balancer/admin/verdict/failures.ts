import type { Errors } from '../traffic/error-rate.js';

/** Fewer than these are bad luck. */
const FEWEST_FAILURES = 3;
const STREAK = 5;

export const percent = (fraction: number): string => `${Math.round(100 * fraction)}%`;

/** The share that fails. An unbroken run counts as all, however well things went before it. */
export function failedShare({ requests, failures, inARow }: Errors): number {
  if (failures < FEWEST_FAILURES) return 0;
  return inARow >= STREAK ? 1 : failures / requests;
}

/** Such as "each of the last 12 reads", or "20% of recent reads". */
export function describeErrors(errors: Errors, what: string): string {
  const share = failedShare(errors);
  return share === 1
    ? `each of the last ${errors.inARow} ${what}`
    : `${percent(share)} of recent ${what}`;
}
