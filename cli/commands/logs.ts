import { once } from 'node:events';
import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { mineFile } from '../../src/logs/offline/mine-file.js';
import { readModelFile, writeModelFile } from '../../src/logs/offline/model-file.js';
import type { OnBytes } from '../../src/logs/reading/read-entries.js';
import { MAX_SHAPES, TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { checkOutput } from '../check-output.js';
import { addLogLookups } from '../log-lookups.js';
import { withProgress, type Progress } from '../progress.js';

const SESSION_HELP = 'separate interleaved sessions by this pattern, or by its first group';
const ALWAYS_JSON = 'accepted for uniformity: the output is always JSON Lines';

export function register(program: Command): void {
  const logs = program.command('logs').description('mine log templates and find anomalies in logs');
  logs
    .command('templates')
    .description("print each entry's line and template id, as JSON Lines")
    .argument('<file>', 'a log, plain or .gz')
    .option('--text', "add each template's words")
    .option('--json', ALWAYS_JSON)
    .action(templates);
  logs
    .command('train')
    .description('learn what is normal from healthy logs')
    .argument('<files...>', 'logs, plain or .gz')
    .requiredOption('--out <model>', 'where to write the model')
    .option('--session <regex>', SESSION_HELP)
    .option('--single-task', 'learn the order of events, and not their delays')
    .option('--json', 'print the summary as JSON')
    .action(train);
  logs
    .command('detect')
    .description('print each anomaly in a log, as JSON Lines')
    .argument('<file>', 'a log, plain or .gz')
    .requiredOption('--model <model>', 'a model from "logs train"')
    .option('--session <regex>', `${SESSION_HELP} (default: as in training)`)
    .option('--json', ALWAYS_JSON)
    .action(detect);
  addLogLookups(logs);
}

async function templates(file: string, options: { text?: boolean }): Promise<void> {
  const miner = new TemplateMiner();
  await withProgress(async (progress) => {
    for await (const batch of mineFile(file, miner, reading([file], progress))) {
      progress.clear();
      await printLines(
        options.text ? batch.map((each) => ({ ...each, text: miner.text(each.template) })) : batch,
      );
    }
  });
  if (miner.size === MAX_SHAPES) {
    console.error(`${file} has over ${MAX_SHAPES} kinds of line. The rest share template 0.`);
  }
}

async function train(
  files: string[],
  options: { out: string; session?: string; singleTask?: boolean; json?: boolean },
): Promise<void> {
  checkOutput(options.out, files);
  // Loaded here, so that the other subcommands start without TensorFlow.js.
  const { trainFiles } = await import('../../src/logs/offline/train-files.js');
  const { file, entries, kept } = await withProgress((progress) =>
    trainFiles(files, {
      ...options,
      onBytes: reading(files, progress),
      onProgress: (share) => progress.report(share, 'training'),
    }),
  );
  await writeModelFile(options.out, file);

  const { events, chatter, rare, delays, thresholds } = file.model;
  const found = events.length + chatter.length + rare.length;
  const summary = {
    out: options.out,
    entries,
    kept,
    templates: found,
    k: delays?.k ?? null,
    thresholds,
  };
  const checks = delays ? `paths and delays (k = ${delays.k})` : 'paths only';
  console.log(
    options.json
      ? JSON.stringify(summary)
      : `Wrote ${options.out}: ${found} templates from ${entries} entries, trained on ${kept} events. It checks ${checks}.`,
  );
}

async function detect(file: string, options: { model: string; session?: string }): Promise<void> {
  const model = await readModelFile(options.model);
  const { detectFile } = await import('../../src/logs/offline/detect-file.js');
  await withProgress(async (progress) => {
    const onBytes = reading([file], progress);
    for await (const reports of detectFile(file, model, { session: options.session, onBytes })) {
      // A bar and results cannot share one terminal.
      if (reports.length > 0 && process.stdout.isTTY) progress.clear();
      await printLines(reports);
    }
  });
}

function reading(files: readonly string[], { report }: Progress): OnBytes {
  const total = files.reduce((sum, file) => sum + statSync(file).size, 0);
  let read = 0;
  return (bytes) => report((read += bytes) / total, 'reading');
}

async function printLines(values: readonly object[]): Promise<void> {
  const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
