import { expect, it } from 'vitest';
import { comingHours, type Challenger } from '../../src/plan/coming-hours.js';
import { forecastHours, isTrainingDue, trainNetworks } from '../../src/plan/networks.js';
import { DAY, HOUR, HOUR_MS, ofHour } from '../../src/plan/slots.js';
import { noise, seriesOf } from './support.js';

const office = (hour: number) => (hour % 24 >= 9 && hour % 24 < 17 ? 100 : 10);

it('sees the morning rush from the night, across gaps in the history', () => {
  const jitter = noise(0.05);
  const series = seriesOf(4 * 24 + 6, (hour) =>
    hour > 30 && hour < 37 ? NaN : jitter(office(hour)),
  );
  const hours = comingHours(series, 'peak', 24);
  expect(hours.map(({ expected }) => expected > 50)).toEqual(
    hours.map((_, lead) => office(6 + lead) > 50),
  );
});

it('keeps about nineteen hours of twenty under the high figure, with little to spare', () => {
  const jitter = noise(0.3);
  const series = seriesOf(12 * 24, (hour) => jitter(100 + 50 * Math.sin((hour * Math.PI) / 12)));
  const ratios = [];
  for (let now = 4 * DAY; now < series.length; now += HOUR) {
    const [next] = comingHours(series.subarray(0, now), 'peak', 1);
    ratios.push(ofHour(series, now, 'peak') / next.high);
  }
  expect(ratios.filter((ratio) => ratio > 1).length / ratios.length).toBeLessThan(0.1);
  expect(ratios.toSorted()[ratios.length >> 1]).toBeGreaterThan(0.85);
});

it('lets a challenger serve only the hours where it has won', () => {
  const jitter = noise(0.5);
  const series = seriesOf(5 * 24 + 3, () => jitter(100));
  const past = series.subarray(0, 5 * DAY);
  const knowsSecondHour: Challenger = {
    name: 'seer',
    forecast: (origin, lead) => (lead === 1 ? ofHour(series, origin + HOUR, 'mean') : 500),
  };
  const untried: Challenger = {
    name: 'newcomer',
    forecast: (origin, lead) =>
      origin > 4.8 * DAY ? ofHour(series, origin + lead * HOUR, 'mean') : NaN,
  };
  const hours = comingHours(past, 'mean', 3, [untried, knowsSecondHour]);
  expect(hours.map(({ forecaster }) => forecaster)).toEqual(['regression', 'seer', 'regression']);
  expect(hours[1].expected).toBe(ofHour(series, 5 * DAY + HOUR, 'mean'));
});

it.each([
  ['one slot', Float64Array.of(NaN, 8), 8, 10],
  ['days of nothing', seriesOf(72, () => 0), 0, 0],
  ['days of one value', seriesOf(72, () => 8), 8, 8],
])('forecasts %s as it is', (_, series, expected, high) => {
  expect(comingHours(series, 'peak', 24)).toEqual(
    Array(24).fill({ expected, high, forecaster: 'regression' }),
  );
});

it('says nothing when the last hour was not measured', () => {
  expect(
    comingHours(
      seriesOf(30, (hour) => (hour < 28 ? 5 : NaN)),
      'peak',
      24,
    ),
  ).toEqual([]);
});

const SMALL = { niceness: 0, layers: [8, 8], units: 4, frames: 16 };

it('serves a network on a rhythm that the regression cannot read, and retires it when that ends', async () => {
  const wave = (hour: number) => 100 + 60 * Math.sin((2 * Math.PI * hour) / 2.7);
  const [jitter, week] = [noise(0.02), 7 * 24];
  const values = seriesOf(week + 72, (hour) => jitter(hour < week ? wave(hour) : 100));
  const upTo = (hours: number) => ({
    end: hours * HOUR_MS,
    values: values.subarray(0, hours * HOUR),
  });
  expect([week - 1, week].map((hours) => isTrainingDue(upTo(hours), undefined))).toEqual([
    false,
    true,
  ]);

  const networks = await trainNetworks(upTo(week), 'peak', { ...SMALL, epochs: 5 });
  const hours = await forecastHours(upTo(week), 'peak', 10, networks);
  const served = hours.flatMap((hour, lead) =>
    hour.forecaster.endsWith('lstm') ? { ...hour, lead } : [],
  );
  expect(served.length).toBeGreaterThan(3);
  const truth = seriesOf(week + 10, wave);
  for (const { expected, lead } of served) {
    expect(Math.abs(expected - ofHour(truth, (week + lead) * HOUR, 'peak'))).toBeLessThan(25);
  }

  expect(isTrainingDue(upTo(week + 72), networks)).toBe(false);
  const later = await forecastHours(upTo(week + 72), 'peak', 8, networks);
  expect(later.map(({ expected }) => Math.abs(expected - 100) < 25)).toEqual(Array(8).fill(true));
}, 120_000);
