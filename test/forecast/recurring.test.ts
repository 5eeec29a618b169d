import { describe, expect, test } from 'vitest';
import { importModule } from '../../src/health/registry.js';
import { RecurringWork } from '../../src/forecast/recurring/recurring-work.js';
import { seededRandom } from '../../src/random.js';
import { contextWith, drive, samplesOf, START } from './support.js';

const createDefault = async (context = contextWith()) =>
  (await importModule('lof-arima-bp'))(context);

/** `count` starts, in seconds. */
function every(period: number, count: number, { first = 20.3, jitter = 0, seed = 1 } = {}) {
  const random = seededRandom(seed);
  return Array.from(
    { length: count },
    (_, run) => first + run * period + jitter * (2 * random() - 1),
  );
}

/** Value `t` is the mean over the second that ends at `t`. Each job is a start and a length. */
function hostWith(jobs: number[][], seconds: number, seed = 1) {
  const random = seededRandom(seed);
  const taken = new Float64Array(Math.ceil(seconds));
  for (const [start, length] of jobs) {
    for (let t = Math.ceil(start); t < Math.min(taken.length, start + length + 1); t++) {
      taken[t] += Math.min(t, start + length) - Math.max(t - 1, start);
    }
  }
  return Array.from(taken, (share) => 0.88 - 0.75 * Math.min(1, share) + 0.04 * random());
}

const lasting = (length: number, starts: number[]) => starts.map((start) => [start, length]);

function learnt(values: number[]) {
  const work = new RecurringWork(1000);
  values.forEach((value, second) => work.observe(value, START + 1000 * second));
  return work.stalls(10);
}

const covers = (stalls, second: number) =>
  stalls.some(({ from, to, margin }) => {
    return from - margin <= START + 1000 * second && START + 1000 * second < to + margin;
  });

test.each([
  { period: 3, length: 1, repeats: 6 },
  { period: 3.4, length: 1.5, repeats: 6 },
  { period: 7.25, length: 0.7, repeats: 6 },
  { period: 13.7, length: 1.5, repeats: 4 },
  { period: 13.7, length: 1.5, repeats: 7, jitter: 1 },
  { period: 61.5, length: 6, repeats: 4, jitter: 1 },
  { period: 300.2, length: 20, repeats: 4, jitter: 3 },
])('foresees $length s of work every $period s, ±$jitter, after $repeats runs', (job) => {
  const starts = every(job.period, job.repeats + 1, job);
  const next = starts.at(-1)!;
  const stalls = learnt(hostWith(lasting(job.length, starts), next - 0.5));
  expect([next, next + job.length - 0.1].map((at) => covers(stalls, at))).toEqual([true, true]);
  expect(covers(stalls, next + (job.length + job.period) / 2)).toBe(false);
  expect(stalls[0].period! / 1000 / job.period).toBeCloseTo(1, 1);
});

test('follows a loop that sleeps between runs, and so drifts off any grid', () => {
  const random = seededRandom(2);
  let start = 0;
  const starts = Array.from({ length: 60 }, () => (start += 19 + 2 * random()));
  const foreseen = starts.slice(20).filter((next) => {
    return covers(learnt(hostWith(lasting(2, starts), next - 3)), next);
  });
  expect(foreseen.length).toBeGreaterThanOrEqual(37);
});

test('tells two jobs apart, amid stalls at random', () => {
  const random = seededRandom(3);
  const strays = Array.from({ length: 12 }, () => 600 * random());
  const jobs = [...lasting(1.5, [...every(11.3, 60), ...strays]), ...lasting(7, every(97, 7))];
  const periods = learnt(hostWith(jobs, 620)).map(({ period }) => Math.round(period! / 1000));
  expect(new Set(periods)).toEqual(new Set([11, 97]));
});

describe('a schedule that', () => {
  const before = every(12, 20);
  const last = before.at(-1)!;

  test('ends is dropped after two repeats, and not after one', () => {
    const stallsAfter = (repeats: number) =>
      learnt(hostWith(lasting(1.5, before), last + 12 * repeats + 4));
    expect(stallsAfter(1)).not.toEqual([]);
    expect(stallsAfter(2)).toEqual([]);
  });

  test('changes is dropped within two repeats, and learnt anew', () => {
    const after = every(16.5, 5, { first: last + 16.5 });
    const jobs = lasting(1.5, [...before, ...after]);
    expect(learnt(hostWith(jobs, after[1]))).toEqual([]);
    const stalls = learnt(hostWith(jobs, after[4] - 1));
    expect(stalls).toMatchObject([{ period: expect.closeTo(16_500, -3) }]);
    expect(covers(stalls, after[4])).toBe(true);
  });
});

describe('the default forecaster', () => {
  test('learns an hourly job from stored samples, beside a frequent one', async () => {
    const hourly = every(3600, 5, { first: 500.5, jitter: 1 });
    const jobs = [...lasting(30, hourly), ...lasting(1.5, every(13.1, 1200))];
    const samples = samplesOf(hostWith(jobs, hourly[4] - 5));
    const module = await createDefault(contextWith({}, samples.slice(0, -1)));
    const [{ stalls, forecast }] = drive(module, samples.slice(-1));
    expect(covers(stalls, hourly[4] + 15)).toBe(true);
    expect(forecast[9]).toBeLessThan(0.3);
  });

  test('learns a daily job across restarts, though samples are kept for under a day', async () => {
    const daily = every(86_400, 4, { first: 700 });
    const stored = [];
    const context = contextWith({}, stored);
    let stalls;
    for (const [day, start] of daily.entries()) {
      const values = hostWith([[600, 40]], day < 3 ? 700 : 590, day + 1);
      stored.splice(0, Infinity, ...samplesOf(values, start - 600));
      const module = await createDefault(context);
      ({ stalls } = module.assess('a'));
      await module.close();
    }
    expect(covers(stalls, daily[3])).toBe(true);
  });

  test('starts afresh from saved state that it cannot read', async () => {
    const context = contextWith({}, samplesOf(hostWith(lasting(1.5, every(10, 9)), 105)));
    context.save('recurring-work/a', Uint8Array.of(123, 0, 255));
    expect((await createDefault(context)).assess('a').stalls).toHaveLength(1);
  });

  const jumps = (chance: number, noise: number) => (random) => {
    let level = 0.5;
    return () => (level = random() < chance ? 0.1 + 0.8 * random() : level) + noise * random();
  };
  const walk = (random) => {
    let level = 0.5;
    return () => (level = Math.min(1, Math.max(0, level + 0.05 * (random() - 0.5))));
  };
  const jobsAtRandom = (length: number) => (random) => {
    const starts = Array.from({ length: 300 / (length + 4) }, () => 1200 * random());
    const values = hostWith(lasting(length, starts), 1200);
    return () => values.shift();
  };

  test.each([
    ['a random walk', walk],
    ['frequent jumps', jumps(0.05, 0.02)],
    ['rare jumps', jumps(0.005, 0.003)],
    ['short jobs at random', jobsAtRandom(1.5)],
    ['long jobs at random', jobsAtRandom(8)],
  ])('is within 2% of the last value on %s', async (_, series) => {
    const values: number[] = Array.from({ length: 1200 }, series(seededRandom(11)));
    const assessments = drive(await createDefault(), samplesOf(values)).slice(0, -10);
    for (const step of [0, 1, 9]) {
      const errorOf = (predict) =>
        assessments.reduce((sum, _, t) => sum + Math.abs(predict(t) - values[t + step + 1]), 0);
      const error = errorOf((t) => assessments[t].forecast[step]);
      expect(error / errorOf((t) => values[t])).toBeLessThan(1.02);
    }
  });
});
