import {
  hourlyRegression,
  ORIGIN_STEP,
  ORIGINS_IN_HOUR,
  type HourlyHistory,
} from './hourly-regression.js';
import { DAY, HOUR, ofHour, runningMeans, WEEK, type Statistic } from './slots.js';

/** A forecaster serves a lead hour when it has beaten the regression there over this span. */
export const TRIAL = 2 * DAY;
/** Two days of errors are few, so a narrow win is likely to be luck. */
const WINNING_RATIO = 0.8;
/** The share of hours that should stay under `high`. */
const COVERAGE = 0.95;
/** With fewer past errors than this, `high` is `expected` and a fixed margin. */
const FEWEST_ERRORS = 6 * ORIGINS_IN_HOUR;
const UNTRIED_MARGIN = 0.25;

export interface HourForecast {
  readonly expected: number;
  /** Exceeded in about one hour of twenty. */
  readonly high: number;
  readonly forecaster: string;
}

/** A forecaster that competes with the regression. */
export interface Challenger {
  readonly name: string;
  /** The hour that starts `lead` hours after slot `origin`, or NaN where it has no forecast. */
  forecast(origin: number, lead: number): number;
}

/** Forecasts of one lead hour from each origin, and how far under the truth each fell. */
interface Entry {
  readonly name: string;
  readonly forecasts: Float64Array;
  readonly errors: Float64Array;
}

/**
 * Forecasts each of the `count` hours after a series of slots, up to a day, with whichever
 * forecaster has lately been best that far ahead. Empty when the last hour was not measured.
 */
export function comingHours(
  series: Float64Array,
  statistic: Statistic,
  count: number,
  challengers: readonly Challenger[] = [],
): HourForecast[] {
  if (Number.isNaN(ofHour(series, series.length - HOUR, statistic))) return [];
  const history = hourlyHistory(series, statistic);
  const { hours, origins } = history;
  const regression = hourlyRegression(history);
  const earlier = (name: string, back: number): Challenger => ({
    name,
    forecast: (origin, lead) => hours[origin + lead * HOUR - back] ?? NaN,
  });
  const rivals = [earlier('yesterday', DAY), earlier('last-week', WEEK), ...challengers];

  return Array.from({ length: count }, (_, lead) => {
    const entry = (name: string, forecasts: Float64Array): Entry => {
      const errors = forecasts.map((forecast, i) => {
        const start = origins[i]! + lead * HOUR;
        return start + HOUR <= series.length ? hours[start]! - forecast : NaN;
      });
      return { name, forecasts, errors };
    };
    const holder = entry('regression', regression(lead));
    const entries = rivals.map((rival) =>
      entry(
        rival.name,
        Float64Array.from(origins, (origin) => rival.forecast(origin, lead)),
      ),
    );
    const { name, forecasts, errors } = winnerOf(holder, entries);
    const expected = Math.max(0, forecasts.at(-1)!);
    const margin = marginOf(errors, lead) ?? UNTRIED_MARGIN * expected;
    return { expected, high: expected + margin, forecaster: name };
  });
}

function hourlyHistory(values: Float64Array, statistic: Statistic): HourlyHistory {
  const first = values.findIndex((value) => !Number.isNaN(value));
  const origins: number[] = [];
  for (let origin = values.length; origin > first; origin -= ORIGIN_STEP) origins.push(origin);
  const hours = values.map((_, start) => ofHour(values, start, statistic));
  return { values, hours, origins: origins.reverse() };
}

/** Compares squared errors over the origins of the trial at which both forecast. */
function winnerOf(holder: Entry, rivals: readonly Entry[]): Entry {
  const trial = TRIAL / ORIGIN_STEP;
  let [winner, best] = [holder, WINNING_RATIO];
  for (const rival of rivals.filter(({ forecasts }) => Number.isFinite(forecasts.at(-1)))) {
    let [count, own, held] = [0, 0, 0];
    for (let i = Math.max(0, holder.errors.length - trial); i < holder.errors.length; i++) {
      if (Number.isNaN(rival.errors[i]! + holder.errors[i]!)) continue;
      count++;
      own += rival.errors[i]! ** 2;
      held += holder.errors[i]! ** 2;
    }
    const ratio = Math.sqrt(own / held);
    if (count >= trial / 2 && ratio < best) [winner, best] = [rival, ratio];
  }
  return winner;
}

/**
 * What to add to a forecast to reach `COVERAGE`. Each past error is measured against how uncertain
 * its hour looked beforehand, so the margin widens in a restless spell and at a time of day that
 * has surprised before, and narrows in a calm one.
 */
function marginOf(errors: Float64Array, lead: number): number | undefined {
  const [hour, day] = [ORIGINS_IN_HOUR, 24 * ORIGINS_IN_HOUR];
  const size = runningMeans(errors.map(Math.abs));
  const uncertainty = (i: number): number => {
    const known = i + 1 - (lead + 1) * hour;
    const usual = size(known - 7 * day, known);
    let [days, sameHour] = [0, 0];
    for (let then = i - day; then >= Math.max(0, i - 7 * day); then -= day) {
      const error = size(then - hour, then + hour + 1);
      if (Number.isNaN(error)) continue;
      days++;
      sameHour += error;
    }
    return usual + (size(known - 3 * hour, known) || usual) + 2 * (sameHour / days || usual);
  };
  const surprises = errors
    .map((error, i) => (error === 0 ? 0 : error / uncertainty(i)))
    .filter(Number.isFinite)
    .sort();
  if (surprises.length < FEWEST_ERRORS) return undefined;
  const surprise = surprises[Math.floor(COVERAGE * surprises.length)]!;
  return Math.max(0, surprise * uncertainty(errors.length - 1)) || 0;
}
