import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load-config.js';
import { readModelFile } from '../../src/forecast/model-file.js';
import { bilstm } from '../../src/forecast/models/bilstm.js';
import { seriesOfSamples } from '../../src/forecast/series.js';
import { importModule } from '../../src/health/registry.js';
import { runCli, scratchDir } from '../support/cli.js';
import { contextWith, drive, samplesOf, spiky, writeLoadCsv } from './support.js';

it('saves a model that the config it prints will serve', async () => {
  const out = join(scratchDir(), 'a.model');
  const flags = '--model bilstm --layers 4,4 --epochs 2 --epoch-size 64 --threads 1'.split(' ');
  const { stdout } = await runCli(['train', writeLoadCsv(spiky(400)), '--out', out, ...flags]);
  const pools = 'pools: { main: { chain: asch, nodes: [{ name: a, url: "http://127.0.0.1:1" }] } }';
  const text = `${pools}\n${stdout.slice(stdout.indexOf('health:'))}`;
  const { health } = parseConfig(text, { file: 'test.yaml' });

  const create = await importModule(health.forecaster);
  const module = await create(contextWith(health.options[health.forecaster]));
  onTestFinished(() => module.close());
  const samples = samplesOf(spiky(60, 2));
  const fitted = await bilstm.load((await readModelFile(out)).state);
  const [expected] = await fitted.forecast(seriesOfSamples(samples), [samples.length]);
  expect(drive(module, samples).at(-1).forecast).toEqual(
    Array.from(expected, (value) => expect.closeTo(value, 4)),
  );

  writeFileSync(out, readFileSync(out).subarray(0, 200));
  await expect(readModelFile(out)).rejects.toThrow(/not a whole model file/);
});

it('refuses a model with nothing to save, and never overwrites its input', async () => {
  const file = writeLoadCsv(spiky(50));
  const train = (model: string, out: string) =>
    runCli(['train', file, '--model', model, '--out', out]);
  expect((await train('arima', `${file}.model`)).stderr).toContain('learns as it runs');
  expect((await train('bilstm', file)).stderr).toContain('would be overwritten');
});
