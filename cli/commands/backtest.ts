import { Option, type Command } from 'commander';
import writeFileAtomic from 'write-file-atomic';
import { backtest, testOrigins } from '../../src/forecast/backtest/backtest.js';
import { comparisonRows, medianRows, winnerOf } from '../../src/forecast/backtest/comparison.js';
import type { ModelScore, Winner } from '../../src/forecast/backtest/comparison.js';
import { plotted, renderReport, type Plotted } from '../../src/forecast/backtest/report.js';
import { blaming, labelOf, type Dataset } from '../../src/forecast/input/datasets.js';
import { loadModel, MODEL_NAMES, QUICK_MODELS } from '../../src/forecast/registry.js';
import { checkOutput } from '../check-output.js';
import { numberWhere } from '../flag-values.js';
import {
  addForecastFlags,
  fitSettings,
  modelOptions,
  type ForecastFlags,
} from '../forecast/flags.js';
import { readInputs } from '../forecast/read-inputs.js';
import { withProgress } from '../progress.js';
import { formatTable } from '../table.js';

type Flags = ForecastFlags & { model: string[]; test: number; report?: string };

interface ScoredSeries {
  readonly dataset: Dataset;
  readonly scores: ModelScore[];
  readonly models: Plotted[];
}

const share = numberWhere(
  (value) => value > 0 && value < 1,
  'Give a share between 0 and 1, such as 0.2.',
);

export function register(program: Command): void {
  const command = program
    .command('backtest')
    .description('score forecasters on exports or stored history')
    .argument(
      '<files...>',
      "CSV files, exports of Prometheus, CloudWatch, sar, sadf or vmstat, or a balancer's data directory",
    )
    .addOption(
      new Option('--model <names>', `comma-separated, from ${MODEL_NAMES.join(', ')}`)
        .argParser((text) => [...new Set(text.split(',').map((name) => name.trim()))])
        .default(QUICK_MODELS, 'those that need no training'),
    )
    .option('--test <share>', 'the last part of each series, which is scored', share, 0.2)
    .option('--report <file.html>', 'plot forecast against actual');
  addForecastFlags(command).action(async (files: string[], flags: Flags) => {
    if (flags.report) checkOutput(flags.report, files);
    const scored = await scoreAll(files, flags);
    const scores = scored.flatMap((series) => series.scores);
    const winner = winnerOf(scores, modelOptions(flags));
    console.log((flags.json ? asJson : asText)(scored, winner));
    if (flags.report)
      await writeFileAtomic(flags.report, renderReport(scored, winner, flags.horizon));
  });
}

async function scoreAll(files: readonly string[], flags: Flags): Promise<ScoredSeries[]> {
  const methods = await Promise.all(
    flags.model.map(async (model) => ({ model, method: await loadModel(model) })),
  );
  // Every file is checked before any model runs.
  const plans = await Promise.all(
    (await readInputs(files, flags)).map((dataset) =>
      blaming(dataset, () => {
        const settings = fitSettings(flags, dataset);
        return { dataset, settings, origins: testOrigins(dataset, flags.test, settings) };
      }),
    ),
  );

  return withProgress(async ({ report }) => {
    const scored: ScoredSeries[] = [];
    let finished = 0;
    for (const { dataset, settings, origins } of plans) {
      const outcome: ScoredSeries = { dataset, scores: [], models: [] };
      for (const { model, method } of methods) {
        const onProgress = (done: number, note = labelOf(dataset)): void =>
          report((finished + done) / (plans.length * methods.length), `${model}: ${note}`);
        onProgress(0);
        const trial = await blaming(dataset, () =>
          backtest(dataset, origins, method, { ...settings, onProgress }),
        );
        outcome.scores.push({ model, ...trial.score });
        if (flags.report) outcome.models.push(plotted(model, trial));
        finished++;
      }
      scored.push(outcome);
    }
    return scored;
  });
}

function asJson(scored: readonly ScoredSeries[], winner: Winner): string {
  const results = scored.flatMap(({ dataset: { file, node, target }, scores }) =>
    scores.map((score) => ({ file, node, target, ...score })),
  );
  return JSON.stringify({ results, winner: winner.model });
}

function asText(scored: readonly ScoredSeries[], winner: Winner): string {
  const blocks = scored.map(({ dataset, scores }) => [
    labelOf(dataset),
    ...aligned(comparisonRows(scores)),
    ...scores.flatMap(({ model, summary }) => (summary ? `${model}: ${summary}` : [])),
  ]);
  if (scored.length > 1) {
    const medians = medianRows(scored.flatMap(({ scores }) => scores));
    blocks.push([`Median of ${scored.length} series`, ...aligned(medians)]);
  }
  return [...blocks.map((lines) => lines.join('\n  ')), winner.text, winner.config].join('\n\n');
}

function aligned([header = [], ...rows]: readonly string[][]): string[] {
  return formatTable(header, rows).split('\n');
}
