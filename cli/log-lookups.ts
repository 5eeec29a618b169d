import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { Command } from 'commander';
import { readState, statePath } from '../agent/logs/state-file.js';
import { UserError } from '../src/errors.js';
import { SERIES_SIZE } from '../src/logs/live/naming.js';
import { linesAround } from '../src/logs/offline/lines-around.js';
import { wholeNumber } from './flag-values.js';

/** The subcommands for a node's host. The single-file agent carries them too. */
export function addLogLookups(logs: Command): void {
  logs
    .command('show')
    .description("on a node's host, print the lines behind an anomaly in status")
    .argument('<file>', 'the log that the anomaly names, or its rotated copy, plain or .gz')
    .requiredOption(
      '--offset <byte>',
      'the position that the anomaly names',
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    )
    .option('--context <lines>', 'lines to print on each side', wholeNumber(0, 1000), 10)
    .option('--json', 'print JSON')
    .action(show);
  logs
    .command('ids')
    .description("on a node's host, print the template behind each id that its agent sends")
    .requiredOption('--node <name>', "the agent's --node")
    .option('--state-dir <folder>', "the agent's --state-dir")
    .option('--json', 'print JSON')
    .action(ids);
}

async function show(
  file: string,
  options: { offset: number; context: number; json?: boolean },
): Promise<void> {
  const lines = (await linesAround(file, options.offset, options.context)).map(
    ({ offset, text }) => ({ offset, text }),
  );
  const marked = lines.map(
    ({ offset, text }) =>
      `${offset === options.offset ? '>' : ' '} ${stripVTControlCharacters(text)}`,
  );
  console.log(options.json ? JSON.stringify({ lines }) : marked.join('\n'));
}

async function ids(options: { node: string; stateDir?: string; json?: boolean }): Promise<void> {
  const path = statePath(options.node, options.stateDir);
  if (!existsSync(path)) {
    throw new UserError(
      `${path} does not exist. Give the --node and --state-dir of an agent that follows a log.`,
    );
  }
  const { series, shapes } = await readState(path);
  const rows = shapes.map(({ tokens }, i) => ({
    id: series * SERIES_SIZE + i + 1,
    text: tokens.join(' '),
  }));
  console.log(
    options.json
      ? JSON.stringify({ templates: rows })
      : rows.map(({ id, text }) => `#${id} ${text}`).join('\n'),
  );
}
