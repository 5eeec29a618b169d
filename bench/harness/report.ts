import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { UserError } from '../../src/errors.js';

export interface Report {
  readonly markdown: string;
  /** SVG text, shown above the tables. */
  readonly chart?: { readonly title: string; readonly svg: string };
}

type Cell = string | number;

/** Whole from 10 up, with two significant digits below that. */
export function figure(value: number): string {
  if (!Number.isFinite(value)) return 'failed';
  const digits = value >= 10 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 };
  return value.toLocaleString('en-US', digits);
}

export function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const text = (cell: Cell): string => (typeof cell === 'number' ? figure(cell) : cell);
  const rule = head.map((_, column) => (column === 0 ? '---' : '--:'));
  return [head, rule, ...rows].map((row) => `| ${row.map(text).join(' | ')} |`).join('\n');
}

export async function tidy(markdown: string): Promise<string> {
  return format(markdown, { ...(await resolveConfig(import.meta.url)), parser: 'markdown' });
}

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->` in a page. */
export async function publish(page: string, name: string, report: Report): Promise<void> {
  const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const [before, rest] = readFileSync(page, 'utf8').split(open);
  const after = rest?.split(close)[1];
  if (after === undefined) throw new UserError(`${page} has no place marked ${open} … ${close}`);
  let { markdown } = report;
  if (report.chart) {
    const file = `charts/${name}.svg`;
    mkdirSync(join(dirname(page), 'charts'), { recursive: true });
    writeFileSync(join(dirname(page), file), report.chart.svg);
    markdown = `![${report.chart.title}](${file})\n\n${markdown}`;
  }
  writeFileSync(page, await tidy([before, open, '', markdown, '', close + after].join('\n')));
}
