import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bilstm } from '../../src/forecast/models/bilstm.js';
import { unpackSamples } from '../../src/health/packed-samples.js';
import { startHealth } from '../health/harness.js';
import { scratchDir } from '../support/cli.js';
import { contextWith, samplesOf } from './support.js';

const RELEASED = join(import.meta.dirname, '../fixtures/released');
const samples = samplesOf(Array.from({ length: 200 }, (_, t) => (t % 5 === 0 ? 0.6 : 0.9)));
/** What release 0.1.0 forecast from those samples, with the network that both files hold. */
const FORECAST = [0.9016, 0.8975, 0.8958, 0.9046, 0.8997, 0.9007, 0.9, 0.8986, 0.9014, 0.9006].map(
  (value) => expect.closeTo(value, 3),
);

test('a model file of release 0.1.0 gives the forecast that it gave there', async () => {
  const options = { model: join(RELEASED, 'forecaster.model') };
  const module = await bilstm.createModule(contextWith(options, samples));
  expect(module.assess('a')).toEqual({ forecast: FORECAST, note: 'bilstm from the model file' });
  await module.close();
});

test('a network that release 0.1.0 saved in its database serves without retraining', async () => {
  const dir = scratchDir();
  copyFileSync(join(RELEASED, 'module-state.db'), join(dir, 'chainvane.db'));
  const { store } = await startHealth({ dir, health: { retention: { samples: '36500d' } } });
  const stored = unpackSamples(await store.call('samples', 'a', 1000));
  const state = await store.call('load', 'bilstm', 'a/1');
  const context = contextWith({ epochs: 3, epochSize: 64, layers: [2, 2], niceness: 0 }, stored);
  context.save('a/1', state);
  const module = await bilstm.createModule(context);
  expect(stored).toEqual(samples);
  expect(module.assess('a')).toEqual({ forecast: FORECAST, note: 'bilstm version 1' });
  await module.close();
});
