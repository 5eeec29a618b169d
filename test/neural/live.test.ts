import * as tf from '@tensorflow/tfjs-core';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bcLstm } from '../../src/forecast/models/bc-lstm.js';
import { bilstm } from '../../src/forecast/models/bilstm.js';
import { liveOptions } from '../../src/forecast/neural/options.js';
import { Retrainer } from '../../src/forecast/neural/live/retrainer.js';
import type { LoadSample } from '../../src/health/module.js';
import { useBackend } from '../../src/neural/backend.js';
import { contextWith, sampleAt, spiky, writeLoadCsv } from '../forecast/support.js';
import { runCli, scratchDir } from '../support/cli.js';

const QUICK = {
  niceness: 0,
  epochs: 1,
  layers: [2, 2],
  minSamples: 100,
  maxSamples: 200,
  driftSamples: 30,
};
const PATIENTLY = { timeout: 50_000 };
const calm = (length: number) => spiky(length).map((value) => 0.5 + value / 100);

/** A module with its stored history, which outlives restarts. */
async function start(options: object, create = bilstm.createModule) {
  const stored: LoadSample[] = [];
  const context = contextWith(options, stored);
  let module = await create(context);
  onTestFinished(() => module.close!());
  return {
    context,
    assess: () => module.assess('a')!,
    note: () => module.assess('a')!.note,
    close: () => module.close!(),
    feed(values: number[]) {
      for (const value of values) {
        const sample = sampleAt(stored.length, value);
        stored.push(sample);
        module.observe('a', sample);
        module.assess('a');
      }
    },
    async restart(next = options) {
      await module.close!();
      module = await create({ ...context, options: { ...next } });
    },
  };
}

test('a node goes from the stand-in to its own model, through drift and restarts', async () => {
  await useBackend();
  const before = tf.memory().numTensors;
  const live = await start(QUICK);
  live.feed(calm(60));
  expect(live.assess()).toMatchObject({
    model: 'lof-arima-bp',
    forecast: { length: 10 },
    note: 'lof-arima-bp serves until bilstm is trained: 60 of 100 samples',
  });
  live.feed(calm(40));
  await expect.poll(live.note).toMatch(/is trained: training, \d+%/);
  await expect.poll(live.note, PATIENTLY).toBe('bilstm version 1');
  expect(live.assess().model).toBeUndefined();

  live.feed(calm(60));
  expect(live.note()).toBe('bilstm version 1');
  live.feed(spiky(30));
  await expect.poll(live.note).toMatch(/^bilstm version 1; retraining \(drift\)/);
  await expect.poll(live.note, PATIENTLY).toBe('bilstm version 2');

  const served = live.assess();
  await live.restart();
  expect(live.assess()).toEqual(served);

  const record = JSON.parse(new TextDecoder().decode(live.context.load('a/0')));
  live.context.save('a/0', Buffer.from(JSON.stringify({ ...record, state: 'AAAA' })));
  await live.restart();
  expect(live.note()).toBe('bilstm version 1; version 2 could not be read');

  await live.restart({ ...QUICK, layers: [3, 3] });
  expect(live.assess().model).toBe('lof-arima-bp');
  await live.close();
  expect(tf.memory().numTensors).toBe(before);
});

test('recurring jobs are foreseen while the stand-in serves', async () => {
  const live = await start({ minSamples: 1000 });
  live.feed(Array.from({ length: 95 }, (_, second) => (second % 10 < 8 ? 0.9 : 0.1)));
  expect(live.assess().stalls![0].period).toBeCloseTo(10_000, -2);
});

test('closing stops a training that is under way', async () => {
  const live = await start({ ...QUICK, epochs: 100_000, adaptive: false });
  live.feed(calm(100));
  await expect.poll(live.note, PATIENTLY).toMatch(/training, [1-9]\d*%/);
  await live.close();
  expect(live.context.load('a/1')).toBeUndefined();
});

test('a failed training is shown, and the stand-in serves on', async () => {
  const live = await start({ minSamples: 20 }, bcLstm.createModule);
  live.feed(calm(20));
  await expect.poll(live.note).toMatch(/training failed, and will be tried again: .* there are 20/);
  expect(live.assess().forecast).toHaveLength(10);
});

test('a model from `chainvane train` serves from the first sample', async () => {
  const model = join(scratchDir(), 'model.json');
  const args = ['--model', 'bc-lstm', '--out', model, '--epochs', '1', '--frames', '2'];
  expect(await runCli(['train', writeLoadCsv(spiky(200)), ...args])).toMatchObject({ code: 0 });
  const live = await start({ model }, bcLstm.createModule);
  live.feed([0.9]);
  expect(live.assess()).toMatchObject({
    forecast: { length: 10 },
    note: 'bc-lstm from the model file',
  });
  await expect(bilstm.createModule(contextWith({ model }))).rejects.toThrow(
    /holds a bc-lstm model/,
  );
});

test('bad options are refused at the start', async () => {
  await expect(bilstm.createModule(contextWith({ particles: 0 }))).rejects.toThrow(/"particles"/);
  await expect(bilstm.createModule(contextWith({ maxSamples: 9 }))).rejects.toThrow(/"maxSamples"/);
});

test('a model is replaced as history grows fourfold, until the history is full', () => {
  const retraining = new Retrainer(liveOptions.parse({}), 0);
  const trainings: [number, string][] = [];
  for (let second = 1; second <= 20_000; second++) {
    retraining.observe(0.5, Array(10).fill(0.51));
    if (!retraining.due) continue;
    trainings.push([second, retraining.due]);
    retraining.started(retraining.samples, 0.01);
  }
  expect(trainings).toEqual([
    [180, 'first'],
    [720, 'more history'],
    [2880, 'more history'],
    [3600, 'more history'],
  ]);
});
