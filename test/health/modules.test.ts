import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/clock.js';
import { healthSchema } from '../../src/config/health-schema.js';
import { scratchDir } from '../support/cli.js';
import { startHealth, writeModule } from './harness.js';

const ten = (value: number) => Array(10).fill(value);
const FIXED = `return { observe() {}, assess: () => ({ forecast: Array(10).fill(context.options.level) }) };`;

async function startWith(body: string, health: object = {}, clock = systemClock) {
  const dir = scratchDir();
  const forecaster = writeModule(dir, 'mine', body);
  const rig = await startHealth({ dir, clock, health: { forecaster, ...health } });
  (await rig.connect('a')).keepSampling(0.6);
  return { ...rig, forecaster, a: rig.service.node('a') };
}

test("serves a user's module, and scores it beside the last value", async () => {
  const { service, a } = await startWith(FIXED, { options: { './mine.mjs': { level: 0.4 } } });
  await expect.poll(() => a.signals.forecast).toEqual(ten(0.4));
  expect(a.signals.forecaster).toBe('./mine.mjs');
  expect(service.node('b').signals.forecast).toEqual([]);
  await expect
    .poll(() => service.status().accuracy.find(({ model }) => model === './mine.mjs'))
    .toMatchObject({ mae: expect.closeTo(0.2), lastValueMae: 0 });
});

describe('sets a module aside, and repeats the last value', () => {
  test.each([
    ['throws at start', `throw new Error('no licence');`, /no licence/],
    ['throws', `return { observe() { throw new Error('boom'); }, assess() {} };`, /boom/],
    ['rejects', `return { async observe() { throw new Error('later'); }, assess() {} };`, /later/],
    ['hangs', `return { observe() {}, assess() { for (;;); } };`, /no answer/],
    ['hangs in a query', `return { assess(n) { for (;;) context.history(n, 9); } };`, /no answer/],
    ['exits', `return { observe() { process.exit(3); }, assess() {} };`, /code 3/],
    ['gives NaN', `return { assess: () => ({ forecast: Array(10).fill(NaN) }) };`, /NaN/],
    ['gives too few', `return { assess: () => ({ forecast: [1] }) };`, /10 numbers/],
    [
      'forecasts percentages',
      `return { assess: () => ({ forecast: Array(10).fill(60) }) };`,
      /is 60/,
    ],
    ['lacks a method', `return { observe() {}, asses() {} };`, /with assess\(\)/],
    ['is async', `return { async assess() {} };`, /async/],
  ])('when it %s', async (_, body, reason) => {
    const timeout = reason.test('no answer') ? '200ms' : '10s';
    const module = body.includes('observe') ? body : body.replace('{ as', '{ observe() {}, as');
    const { service, events, a } = await startWith(module, { timeout });
    await expect
      .poll(() => service.status().modules[0])
      .toMatchObject({ state: 'set-aside', reason: expect.stringMatching(reason) });
    await expect.poll(() => a.signals.forecast).toEqual(ten(0.6));
    expect(a.signals.forecaster).toBe('last-value');
    expect(events('module').at(-1)?.message).toMatch(reason);
  });
});

test.each([
  ['return { penalty: 50 };', 'mine.mjs:4: `penalty` is 50, but must be a fraction from 0 to 1'],
  ['return { penality: 0.5 };', 'mine.mjs:4: unknown key `penality`. Did you mean "penalty"?'],
  [
    'return { anomalies: [{ at: 1, kind: "k", mesage: "m" }] };',
    'mine.mjs:4: unknown key `mesage`',
  ],
  ['return context.missing.penalty;', 'mine.mjs:4: Cannot read properties of undefined'],
  ['throw new Error("boom");', 'mine.mjs:4: boom'],
  ['return { penalty: };', 'mine.mjs:4: Unexpected token'],
])('names the fault and the line of `%s`', async (line, reason) => {
  const { service, a } = await startWith(`return {\n observe() {},\n assess() {\n ${line}\n } };`);
  await expect.poll(() => service.status().modules[0]?.reason).toContain(reason);
  expect(a.signals.penalty).toBe(0);
});

test('a prepared config changes nothing until it is committed', async () => {
  const { service } = await startHealth();
  const health = healthSchema.parse({ forecaster: 'arima' });
  const tokens = { perNode: new Map() };
  const prepared = await service.prepare({ health, baseDir: '.', nodes: ['c'], tokens });
  expect(service.status().modules).toEqual([]);
  prepared.commit();
  expect(service.status().modules).toMatchObject([{ name: 'arima' }]);
});

test('tries a failed module again, with what it had saved', async () => {
  let skipped = 0;
  const clock = { ...systemClock, now: () => systemClock.now() + skipped };
  const { service, a } = await startWith(
    `if (!context.load('tried')) { context.save('tried', Uint8Array.of(1)); throw new Error('x'); }
     return { observe() {}, assess: () => ({ forecast: Array(10).fill(1.2) }) };`,
    {},
    clock,
  );
  await expect.poll(() => service.status().modules[0]?.state).toBe('set-aside');
  skipped = 5000;
  await expect.poll(() => a.signals.forecast).toEqual(ten(1));
  expect(service.status().modules).toEqual([{ name: './mine.mjs', state: 'running' }]);
});

test('swaps forecasters with no gap', async () => {
  // These are so near the truth that none gives way to the last value.
  const options = (level: number) => ({ options: { './mine.mjs': { level } } });
  const { configure, forecaster, a } = await startWith(FIXED, options(0.6001));
  await expect.poll(() => a.signals.forecast[0]).toBe(0.6001);
  await configure({ health: { forecaster, ...options(0.6002) } });
  await configure({ health: { forecaster, ...options(0.6003) } });
  const seen = new Set();
  await expect.poll(() => seen.add(a.signals.forecast[0]).has(0.6003), { interval: 1 }).toBe(true);
  expect([...seen]).toEqual([0.6001, 0.6003]);
});

test('changes nothing when a module file is missing', async () => {
  const { service, configure } = await startWith(FIXED);
  await expect(configure({ health: { forecaster: './gone.js' } })).rejects.toThrow(/not found/);
  expect(service.status().modules[0]?.name).toBe('./mine.mjs');
});

test('gives modules their history and state after a restart', async () => {
  const dir = scratchDir();
  const forecaster = writeModule(
    dir,
    'warm',
    `return {
       observe() {},
       assess: (node) => ({ note: context.history(node, 2).map((s) => s.residual) + ' ' + context.load('k') }),
       close: () => context.save('k', Uint8Array.of(42)),
     };`,
  );
  const first = await startHealth({ dir, health: { forecaster } });
  const agent = await first.connect('a');
  for (const residual of [0.1, 0.2, 0.3]) agent.sample(residual);
  await agent.settled();
  await expect.poll(() => first.service.status().modules[0]?.state).toBe('running');
  await first.stop();

  const { service } = await startHealth({ dir, health: { forecaster } });
  expect(service.history('a').map(({ residual }) => residual)).toEqual([0.1, 0.2, 0.3]);
  await expect.poll(() => service.node('a').signals.notes).toEqual(['0.2,0.3 42']);
});

test('feeds logs and conditions to a detector, and records each anomaly once', async () => {
  const dir = scratchDir();
  const detector = writeModule(
    dir,
    'detector',
    `const seen = {};
     let calls = 0;
     return {
       observe(node, o) { seen[node + o.type] = o; },
       assess: (node) => seen[node + 'log'] && {
         penalty: 0.5,
         note: String(++calls),
         anomalies: [{ at: 1, kind: 'path', message: seen.acondition.version + ' ' + seen.alog.events[0].template }],
       },
     };`,
  );
  const { service, configure, connect, events } = await startHealth({ dir });
  service.observe('a', { type: 'condition', at: 0, pool: 'main', healthy: true, version: '1.5' });
  await configure({ health: { detectors: [detector] } });
  const agent = await connect('a');
  agent.send({ type: 'log', file: 'debug.log', events: [{ template: 7, offset: 0 }] });
  agent.keepSampling(0.5);
  await expect.poll(() => Number(service.node('a').signals.notes[0])).toBeGreaterThan(2);
  expect([service.node('a').signals.penalty, service.node('b').signals.penalty]).toEqual([0.5, 0]);
  expect(events('anomaly')).toMatchObject([{ node: 'a', message: 'a: path: 1.5 7' }]);

  await configure({});
  expect(service.node('a').signals).toMatchObject({ penalty: 0, anomalies: [] });
});

test.each([
  [{ forecaster: 'nome' }, /Did you mean "none"/],
  [{ weights: { cpu: 0.9, memory: 0.2 } }, /sum to 1/],
  [{ retention: { samples: '5s' } }, /at least 10m/],
  [{ options: { nonsense: {} } }, /no module "nonsense"/],
])('explains the bad config %j', (config, message) => {
  expect(healthSchema.safeParse(config).error?.issues[0]?.message).toMatch(message);
});
