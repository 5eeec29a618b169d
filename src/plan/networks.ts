import { z } from 'zod';
import type { ModelOptions, Series } from '../forecast/model.js';
import { loadTrainableModel } from '../forecast/registry.js';
import { comingHours, TRIAL, type Challenger, type HourForecast } from './coming-hours.js';
import { ORIGIN_STEP } from './hourly-regression.js';
import { HOUR, measuredSlots, ofHour, SLOT_MS, WEEK, type Slots, type Statistic } from './slots.js';

/** How much of a pool's demand is read. BiLSTM is told the day of the week once it has three. */
export const DEMAND_SLOTS = 4 * WEEK;
/** The networks compete for this many hours ahead: BC-LSTM's spans of 1, 1, 2 and 4 hours. */
export const NETWORK_HOURS = 8;
/** Demand is sized by its peaks, and a node's own load by its means. */
const ENTRANTS: Record<Statistic, readonly string[]> = {
  peak: ['bilstm', 'bc-lstm'],
  mean: ['bc-lstm'],
};
/** Requests come first, so training takes one idle core and a small swarm. */
const TRAINING = { threads: 1, niceness: 19, epochs: 30, particles: 3, rounds: 2 };

/** The networks that won some hour of one series, in the form in which they are stored. */
export const networksSchema = z.object({
  /** Unix milliseconds. They learnt from what came over `TRIAL` before this. */
  trainedAt: z.number(),
  saved: z.record(z.string(), z.base64()),
});

export type Networks = z.output<typeof networksSchema>;

/** Networks need a week to learn from, and are trained afresh each week. */
export function isTrainingDue({ end, values }: Slots, networks: Networks | undefined): boolean {
  const age = Math.abs(end - (networks?.trainedAt ?? -Infinity));
  return age >= WEEK * SLOT_MS && measuredSlots(values) >= WEEK;
}

/** Trains each network on all but the latest days, and keeps those that win on those days. */
export async function trainNetworks(
  slots: Slots,
  statistic: Statistic,
  options: ModelOptions = {},
): Promise<Networks> {
  const end = slots.end - TRIAL * SLOT_MS;
  const training = seriesOf({ end, values: slots.values.subarray(0, -TRIAL) }, statistic);
  const saved: Networks['saved'] = {};
  for (const name of ENTRANTS[statistic]) {
    const model = await loadTrainableModel(name);
    const fitted = await model.fit(training, {
      horizon: NETWORK_HOURS * HOUR,
      segmentBase: statistic === 'mean' ? HOUR : undefined,
      seed: 1,
      options: { ...TRAINING, ...options },
    });
    saved[name] = Buffer.from(await fitted.save()).toString('base64');
    fitted.dispose?.();
  }
  const trainedAt = slots.end;
  const hours = await forecastHours(slots, statistic, NETWORK_HOURS, { trainedAt, saved });
  const winners = Object.entries(saved).filter(([name]) =>
    hours.some(({ forecaster }) => forecaster === name),
  );
  return { trainedAt, saved: Object.fromEntries(winners) };
}

/** `comingHours`, with the networks among the challengers. */
export async function forecastHours(
  slots: Slots,
  statistic: Statistic,
  count: number,
  networks: Networks | undefined,
): Promise<HourForecast[]> {
  const challengers: Challenger[] = [];
  if (networks && measuredSlots(slots.values) >= TRIAL) {
    for (const name of Object.keys(networks.saved)) {
      challengers.push(await challengerOf(name, networks, slots, statistic));
    }
  }
  return comingHours(slots.values, statistic, count, challengers);
}

/** A network forecasts only from origins that it did not learn from. */
async function challengerOf(
  name: string,
  { saved, trainedAt }: Networks,
  slots: Slots,
  statistic: Statistic,
): Promise<Challenger> {
  const series = seriesOf(slots, statistic);
  const { length } = series.target;
  const unseen = Math.min(length - 1, WEEK, TRIAL + (slots.end - trainedAt) / SLOT_MS);
  const origins: number[] = [];
  for (let back = 0; back <= unseen; back += ORIGIN_STEP) origins.unshift(length - back);

  const fitted = await (await loadTrainableModel(name)).load(Buffer.from(saved[name]!, 'base64'));
  const forecasts = await fitted.forecast(series, origins);
  fitted.dispose?.();
  return {
    name,
    forecast(origin, lead) {
      const steps = forecasts[origins.length - 1 - (slots.values.length - origin) / ORIGIN_STEP];
      if (!steps || lead >= NETWORK_HOURS) return NaN;
      const start = lead * HOUR;
      return statistic === 'peak' ? steps[start + HOUR - 1]! : ofHour(steps, start, 'mean');
    },
  };
}

/**
 * What a network reads, with each gap filled by the value before it. For peaks, a slot holds the
 * peak of the hour that it ends, since the peak of a smooth forecast would be too low.
 */
function seriesOf({ end, values }: Slots, statistic: Statistic): Series {
  const known = values.subarray(values.findIndex((value) => !Number.isNaN(value)));
  let last = NaN;
  const target = known.map((value, i) => {
    const read = statistic === 'peak' ? ofHour(known, i + 1 - HOUR, 'peak') : value;
    return (last = Number.isNaN(read) ? last : read);
  });
  const times = known.map((_, i) => end - (known.length - i) * SLOT_MS);
  return { stepMs: SLOT_MS, times, target };
}
