import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { labelOf, type Dataset } from '../input/datasets.js';
import type { Trial } from './backtest.js';
import { comparisonRows, medianRows, ranked, type ModelScore, type Winner } from './comparison.js';
import { REPORT_SCRIPT, REPORT_STYLE } from './report-page.js';

/** One model's score on one series, with its first and last step from each origin. */
export interface Plotted extends ModelScore {
  readonly nearest: (number | null)[];
  readonly furthest: (number | null)[];
}

export interface ReportSection {
  readonly dataset: Dataset;
  readonly models: readonly Plotted[];
}

/** Lines each forecast up with the value that it forecast, over the test part. */
export function plotted(model: string, { score, forecasts }: Trial): Plotted {
  const padding = new Array<null>(forecasts[0]!.length - 1).fill(null);
  return {
    model,
    ...score,
    nearest: [...forecasts.map((forecast) => rounded(forecast[0]!)), ...padding],
    furthest: [...padding, ...forecasts.map((forecast) => rounded(forecast.at(-1)!))],
  };
}

/** One HTML page that needs no network. */
export function renderReport(
  sections: readonly ReportSection[],
  winner: Winner,
  horizon: number,
): string {
  const charts = sections.map(({ dataset: { series, actual }, models }) => {
    const [best] = ranked(models);
    const start = actual.length - models[0]!.nearest.length;
    return {
      times: Array.from(series.times.subarray(start), (time) => time / 1000),
      actual: Array.from(actual.subarray(start), rounded),
      // More lines than the best model's would hide the actual values, so the rest start off.
      models: models.map(({ model, nearest, furthest }) => ({
        model,
        nearest,
        furthest,
        show: model === best!.model,
      })),
    };
  });
  const medians = medianRows(sections.flatMap(({ models }) => models));
  const targets = [...new Set(sections.map(({ dataset }) => dataset.target))].join(', ');
  const title = `Backtest of ${escapeHtml(targets)}, horizon ${horizon}`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${uplotFile('uPlot.min.css')}${REPORT_STYLE}</style>
<h1>${title}</h1>
<section class="winner">
<p>${escapeHtml(winner.text)}</p>
<pre>${escapeHtml(winner.config)}</pre>
</section>
<p class="note">The best model is first in each table, and lower is better. A Q of 1 is as good as
the naive forecast. Routing, where shown, is the error over the steps that routing reads, as a
multiple of the last value's. Drag over a plot to zoom, double-click to zoom out, and click a name to show or
hide its line. Dates are in UTC.</p>
<label>Plot the forecasts made <select id="ahead">
<option value="furthest">${horizon} steps ahead</option>
<option value="nearest">1 step ahead</option>
</select></label>
${sections.length > 1 ? `<h2>Median of ${sections.length} series</h2>${table(medians)}` : ''}
${sections.map(renderSection).join('\n')}
<script type="application/json" id="charts">${JSON.stringify(charts).replaceAll('<', '\\u003c')}</script>
<script>${uplotFile('uPlot.iife.min.js')}</script>
<script>${REPORT_SCRIPT}</script>
</html>
`;
}

function renderSection({ dataset, models }: ReportSection): string {
  const notes = [
    ...dataset.notes,
    ...models.flatMap(({ model, summary }) => (summary ? `${model}: ${summary}` : [])),
  ];
  return `<h2>${escapeHtml(labelOf(dataset))}</h2>
${table(comparisonRows(models))}
${notes.map((note) => `<p class="note">${escapeHtml(note)}</p>`).join('')}
<div class="chart"></div>`;
}

function table(rows: readonly string[][]): string {
  const lines = rows.map((cells, row) => {
    const tag = row === 0 ? 'th' : 'td';
    return `<tr>${cells.map((cell) => `<${tag}>${escapeHtml(cell)}</${tag}>`).join('')}</tr>`;
  });
  return `<div class="scroll" tabindex="0"><table>${lines.join('')}</table></div>`;
}

function rounded(value: number): number | null {
  return Number.isNaN(value) ? null : Number(value.toPrecision(6));
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function uplotFile(name: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`uplot/dist/${name}`), 'utf8');
}
