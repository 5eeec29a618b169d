import { once } from 'node:events';
import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { mineFile, type MinedEntry } from '../../src/logs/offline/mine-file.js';
import { readModelFile, writeModelFile } from '../../src/logs/offline/model-file.js';
import type { OnBytes } from '../../src/logs/reading/read-entries.js';
import { MAX_SHAPES, TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { checkOutput } from '../check-output.js';
import { repeated } from '../flag-values.js';
import { addLogLookups } from '../log-lookups.js';
import { withProgress, type Progress } from '../progress.js';

const SESSION_HELP = 'separate interleaved sessions by this pattern, or by its first group';
const IGNORE = [
  '--ignore <regex>',
  'leave out the entries that match (repeats)',
  repeated,
] as const;
const ALWAYS_JSON = 'accepted for uniformity: the output is always JSON Lines';

export function register(program: Command): void {
  const logs = program.command('logs').description('mine log templates and find anomalies in logs');
  logs
    .command('templates')
    .description("print each entry's line and template id, as JSON Lines")
    .argument('<file>', 'a log, plain or .gz')
    .option('--text', "add each template's words, and the time and level that were read")
    .option(...IGNORE)
    .option('--json', ALWAYS_JSON)
    .action(templates);
  logs
    .command('train')
    .description('learn what is normal from healthy logs')
    .argument('<files...>', 'logs, plain or .gz')
    .requiredOption('--out <model>', 'where to write the model')
    .option('--session <regex>', SESSION_HELP)
    .option(...IGNORE)
    .option('--single-task', 'learn the order of events, and not their delays')
    .option('--json', 'print the summary as JSON')
    .action(train);
  logs
    .command('detect')
    .description('print each anomaly in a log, as JSON Lines')
    .argument('<file>', 'a log, plain or .gz')
    .requiredOption('--model <model>', 'a model from "logs train"')
    .option('--session <regex>', `${SESSION_HELP} (default: as in training)`)
    .option(...IGNORE)
    .option('--json', ALWAYS_JSON)
    .action(detect);
  addLogLookups(logs);
}

async function templates(
  file: string,
  options: { text?: boolean; ignore?: string[] },
): Promise<void> {
  const miner = new TemplateMiner();
  await withProgress(async (progress) => {
    const describe = ({ line, template, time, level }: MinedEntry): object => {
      if (!options.text) return { line, template };
      const iso = time === undefined ? null : new Date(time);
      return { line, template, time: iso, level: level ?? null, text: miner.text(template) };
    };
    const onBytes = reading([file], progress);
    for await (const batch of mineFile(file, miner, { ignore: options.ignore, onBytes })) {
      progress.clear();
      await printLines(batch.map(describe));
    }
  });
  if (miner.size === MAX_SHAPES) {
    console.error(`${file} has over ${MAX_SHAPES} kinds of line. The rest share template 0.`);
  }
}

async function train(
  files: string[],
  options: {
    out: string;
    session?: string;
    ignore?: string[];
    singleTask?: boolean;
    json?: boolean;
  },
): Promise<void> {
  checkOutput(options.out, files);
  // Loaded here, so that the other subcommands start without TensorFlow.js.
  const { trainFiles } = await import('../../src/logs/offline/train-files.js');
  const warnings: string[] = [];
  const { file, entries, kept } = await withProgress((progress) =>
    trainFiles(files, {
      ...options,
      onBytes: reading(files, progress),
      onProgress: (share) => progress.report(share, 'training'),
      onWarning: (warning) => {
        warnings.push(warning);
        progress.clear();
        console.error(
          `Warning: ${warning}. See what was read with "chainvane logs templates --text".`,
        );
      },
    }),
  );
  await writeModelFile(options.out, file);

  const { events, background, rare, delays, thresholds } = file.model;
  const found = events.length + background.length + rare.length;
  const summary = {
    out: options.out,
    entries,
    kept,
    templates: found,
    k: delays?.k ?? null,
    thresholds,
    warnings,
  };
  const checks = delays ? `paths and delays (k = ${delays.k})` : 'paths only';
  console.log(
    options.json
      ? JSON.stringify(summary)
      : `Wrote ${options.out}: ${found} templates from ${entries} entries, trained on ${kept} events. It checks ${checks}.`,
  );
}

async function detect(
  file: string,
  options: { model: string; session?: string; ignore?: string[] },
): Promise<void> {
  const model = await readModelFile(options.model);
  const { detectFile } = await import('../../src/logs/offline/detect-file.js');
  await withProgress(async (progress) => {
    const onBytes = reading([file], progress);
    for await (const reports of detectFile(file, model, { ...options, onBytes })) {
      // A bar and results cannot share one terminal.
      if (reports.length > 0 && process.stdout.isTTY) progress.clear();
      await printLines(reports);
    }
  });
}

function reading(files: readonly string[], { report }: Progress): OnBytes {
  let total = 0;
  for (const file of files) {
    const stats = statSync(file);
    if (stats.isFile() && stats.size === 0) console.error(`Warning: ${file} is empty.`);
    total += stats.size;
  }
  let read = 0;
  return (bytes) => report((read += bytes) / total, 'reading');
}

async function printLines(values: readonly object[]): Promise<void> {
  const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
