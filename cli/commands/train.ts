import { resolve } from 'node:path';
import type { Command } from 'commander';
import { formatDuration } from '../../src/duration.js';
import { UserError } from '../../src/errors.js';
import { blaming, isLiveLoad, labelOf } from '../../src/forecast/input/datasets.js';
import { writeModelFile } from '../../src/forecast/model-file.js';
import { loadTrainableModel } from '../../src/forecast/registry.js';
import { FORECAST_STEPS } from '../../src/health/module.js';
import { checkOutput } from '../check-output.js';
import {
  addForecastFlags,
  fitSettings,
  requireTimes,
  type ForecastFlags,
} from '../forecast/flags.js';
import { readInputs } from '../forecast/read-inputs.js';
import { withProgress } from '../progress.js';

type Flags = ForecastFlags & { model: string; out: string };

export function register(program: Command): void {
  const command = program
    .command('train')
    .description('train a forecaster on an export or stored history, and save it')
    .argument('<file>', "a CSV file, a monitoring export or a balancer's data directory")
    .requiredOption('--model <name>', 'a neural model, such as bilstm or bc-lstm')
    .requiredOption('--out <file>', 'where to save it');
  addForecastFlags(command).action(train);
}

async function train(file: string, flags: Flags): Promise<void> {
  const { model: name, out, horizon } = flags;
  checkOutput(out, [file]);
  const model = await loadTrainableModel(name);
  const datasets = await readInputs([file], flags);
  const [dataset] = datasets;
  if (!dataset || datasets.length > 1) {
    const nodes = datasets.map(({ node }) => node).join(', ');
    throw new UserError(`${file} holds the nodes ${nodes}. Choose one with --node.`);
  }

  await blaming(dataset, () => requireTimes(dataset));
  const { series, target } = dataset;
  const { stepMs } = series;
  const started = performance.now();
  const fitted = await withProgress(({ report }) => {
    const onProgress = (done: number, note = name): void => report(done, note);
    return blaming(dataset, () =>
      model.fit(series, { ...fitSettings(flags, dataset), onProgress }),
    );
  });
  await writeModelFile(out, { name, stepMs, horizon, target, fitted });
  fitted.dispose?.();

  const ms = performance.now() - started;
  const values = series.target.length;
  const { summary } = fitted;
  const servable = isLiveLoad(dataset) && horizon >= FORECAST_STEPS;
  if (flags.json) {
    const seconds = ms / 1000;
    const about = { model: name, out, target, horizon, stepMs, values, seconds, summary, servable };
    console.log(JSON.stringify(about));
    return;
  }
  console.log(
    `Trained ${name} on ${values} values of ${labelOf(dataset)} in ${formatDuration(ms)}.`,
  );
  if (summary) console.log(summary);
  console.log(
    servable
      ? `Saved ${out}. To serve it:\n\nhealth:\n  forecaster: ${name}\n  options:\n` +
          `    ${name}:\n      model: ${JSON.stringify(resolve(out))}`
      : `Saved ${out}. The balancer cannot serve it: that takes residual load at one-second ` +
          `steps, with a horizon of at least ${FORECAST_STEPS}.`,
  );
}
