import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { QUICK_MODELS } from '../../src/forecast/registry.js';
import { importModule } from '../../src/health/registry.js';
import { seededRandom } from '../../src/random.js';
import { contextWith, drive, errorOf, sampleAt, samplesOf, spiky } from './support.js';

async function create(name: string, ...context: Parameters<typeof contextWith>) {
  const createModule = await importModule(name);
  const [options, stored] = context;
  // On a busy machine the default budget could change what `auto` serves.
  return createModule(contextWith({ cpuBudget: 1, ...options }, stored));
}

const isSound = ({ forecast }) => forecast.length === 10 && forecast.every((v) => v >= 0 && v <= 1);
const repeated = (value: number, count: number) => new Array(count).fill(value);

describe.each(QUICK_MODELS)('%s as a health module', (name) => {
  it('forecasts from the first sample, for each node apart', async () => {
    const module = await create(name);
    expect(module.assess('a')).toBeUndefined();
    module.observe('a', sampleAt(0, 0.7));
    module.observe('b', sampleAt(0, 0.2));
    expect(module.assess('a').forecast).toEqual(repeated(expect.closeTo(0.7, 9), 10));
    expect(module.assess('b').forecast).toEqual(repeated(expect.closeTo(0.2, 9), 10));
    module.forget('a');
    expect(module.assess('a')).toBeUndefined();
  });

  it.each([0, 0.83, 1])('holds a constant %d', async (level) => {
    const assessments = drive(await create(name), samplesOf(repeated(level, 400)));
    const misses = assessments.flatMap(({ forecast }) => forecast.map((v) => Math.abs(v - level)));
    expect(Math.max(...misses)).toBeLessThan(1e-9);
  });

  it.each([0, 0.02])('follows a step, under noise of %d', async (noise) => {
    const random = seededRandom(3);
    const values = [...repeated(0.9, 400), ...repeated(0.2, 100)].map((v) => v + noise * random());
    const assessments = drive(await create(name), samplesOf(values));
    expect(assessments.every(isSound)).toBe(true);
    // Ridge must wait until the old level has left its lags, and analogue for a match at the new one.
    expect(errorOf(assessments, values, { ridge: 465, analogue: 420 }[name] ?? 403)).toBeLessThan(
      0.05,
    );
  });

  it('stays within 0 to 1 on any runs, steps and gaps', async () => {
    const run = fc.record({
      level: fc.double({ min: 0, max: 1, noNaN: true }),
      length: fc.integer({ min: 1, max: 40 }),
      gap: fc.constantFrom(0, 0, 3, 120, 86_400, -3600),
    });
    const property = fc.asyncProperty(
      fc.array(run, { minLength: 5, maxLength: 15 }),
      async (runs) => {
        let second = 0;
        const samples = runs.flatMap(({ level, length, gap }) => {
          second += gap + length;
          return samplesOf(repeated(level, length), second - length);
        });
        expect(drive(await create(name), samples).every(isSound)).toBe(true);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });
});

describe('on a host with a regular job', () => {
  const values = spiky(700);
  const errorWith = async (name: string, options = {}) =>
    errorOf(drive(await create(name, options), samplesOf(values)), values, 500);

  it.each(QUICK_MODELS.slice(2))('%s learns the pattern that ARIMA cannot', async (name) => {
    expect(await errorWith(name)).toBeLessThan(0.3 * (await errorWith('arima')));
  });

  it('a threshold of 0 always corrects, and a huge one never does', async () => {
    // A tick this small is no job, so it is left to the network.
    const tick = values.map((value) => value / 4);
    const errorWith = async (name: string, options = {}) =>
      4 * errorOf(drive(await create(name, options), samplesOf(tick)), tick, 500);
    const [plain, corrected] = [await errorWith('arima'), await errorWith('arima-bp')];
    expect(await errorWith('lof-arima-bp', { threshold: 0 })).toBeCloseTo(corrected, 2);
    expect(await errorWith('lof-arima-bp', { threshold: 1e9 })).toBeGreaterThan(0.95 * plain);
  });

  it('BIC finds a better order than the default', async () => {
    expect(await errorWith('arima', { order: 'bic' })).toBeLessThan(await errorWith('arima'));
  });

  it('resumes warm from stored history, and counts no stored sample twice', async () => {
    const samples = samplesOf(values);
    const stored = samples.slice(0, 600);
    const module = await create('ridge', {}, stored);
    for (const sample of stored.slice(-2)) module.observe('a', sample);
    const warm = drive(module, samples.slice(600));
    expect(errorOf(warm, values.slice(600), 0)).toBeLessThan(0.01);
    expect(warm).toEqual(drive(await create('ridge', {}, stored), samples.slice(600)));
  });
});

it('names a bad option when the module is created', async () => {
  await expect(create('arima', { order: '1,2,1' })).rejects.toThrow(/"order": expected bic/);
  await expect(create('ridge', { lags: 0 })).rejects.toThrow(/"lags"/);
  await expect(create('auto', { candidates: ['ridg'] })).rejects.toThrow(/mean "ridge"/);
  await expect(create('auto', { candidates: ['auto'] })).rejects.toThrow(/its own candidate/);
});
