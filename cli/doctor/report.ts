import { Option } from 'commander';
import { formatDuration } from '../../src/duration.js';
import { duration } from '../flag-values.js';
import { formatTable } from '../table.js';
import { list } from '../../src/prose.js';
import type { Diagnosis, PoolSummary } from './diagnose.js';
import type { Step } from './finding.js';

const IDS_SHOWN = 5;

export function watchOption(): Option {
  const description = 'the longest time to watch the nodes (default: three blocks, up to 30s)';
  return new Option('--watch <duration>', description).argParser(duration);
}

export function announceWatch(): void {
  if (process.stderr.isTTY) console.error('Watching the nodes for a few blocks...');
}

export function formatDiagnosis({ pools, steps }: Diagnosis): string {
  const numbered = steps.map((step, index) => formatStep(step, index + 1, pools.length > 1));
  const advice =
    steps.length === 0 ? 'Nothing to do.' : ['What to do, in this order:', ...numbered].join('\n');
  // Some of the words come from nodes, which must not get to steer the terminal.
  return [...pools.map(formatPool), advice].join('\n\n').replace(/(?!\n)\p{Cc}/gu, '');
}

function formatPool({ name, chain, watchedMs, ledgers }: PoolSummary): string {
  const rows = (ledgers[0]?.nodes ?? []).map((node, index) => [
    node.name,
    ...ledgers.map(({ nodes }) => String(nodes[index]?.height ?? '-')),
  ]);
  return [
    `Pool ${name} (${chain}), watched for ${formatDuration(watchedMs)}`,
    rows.length > 0 ? formatTable(['node', ...ledgers.map((ledger) => ledger.name)], rows) : [],
    ledgers
      .filter(({ forgers }) => forgers.length > 0)
      .map((ledger) => `${ledger.name} is forged by ${list(ledger.forgers)}.`),
  ]
    .flat()
    .join('\n');
}

function formatStep(step: Step, number: number, namesPool: boolean): string {
  const { severity, pool, message, advice, transactions = [] } = step;
  const label = `${severity === 'problem' ? 'Problem' : 'Warning'}${namesPool ? ` in ${pool}` : ''}`;
  const more = transactions.length > IDS_SHOWN ? ['(--json lists the rest)'] : [];
  const details = [advice, ...transactions.slice(0, IDS_SHOWN), ...more];
  return [`${number}. ${label}: ${message}`, ...details.map((line) => `   ${line}`)].join('\n');
}
