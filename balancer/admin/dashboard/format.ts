type Known = number | null | undefined;

const shown =
  (format: (value: number) => string) =>
  (value: Known): string =>
    typeof value === 'number' && !Number.isNaN(value) ? format(value) : '–';

const precise = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const rounded = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

export const whole = shown((value) => rounded.format(value));
export const amount = shown((value) => (value < 10 ? precise : rounded).format(value));
export const percent = shown((fraction) => `${whole(100 * fraction)}%`);
export const finePercent = shown((fraction) => `${amount(100 * fraction)}%`);
export const latency = shown((ms) => (ms < 1000 ? `${amount(ms)} ms` : `${amount(ms / 1000)} s`));
export const bytes = shown((count) =>
  count < 2 ** 20 ? `${whole(count / 2 ** 10)} KB` : `${amount(count / 2 ** 20)} MB`,
);

export const timeOfDay = (at: number): string =>
  new Date(at).toLocaleTimeString(undefined, { hourCycle: 'h23' });

/** With the day too, unless that is the day of `now`. */
export function moment(at: number, now: number): string {
  const date = new Date(at);
  if (date.toDateString() === new Date(now).toDateString()) return timeOfDay(at);
  return `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })} ${timeOfDay(at)}`;
}

/** A fixed word such as `wrong-network`, as people write it. */
export const spaced = (word: string): string => word.replaceAll('-', ' ');
