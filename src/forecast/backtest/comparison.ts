import type { Score } from './backtest.js';

export interface ModelScore extends Score {
  readonly model: string;
}

const figure = (value = NaN): string => {
  if (!Number.isFinite(value)) return '-';
  return value >= 1000 ? Math.round(value).toLocaleString('en-US') : value.toPrecision(4);
};
const fixed = (value: number, digits: number, unit = ''): string =>
  Number.isFinite(value) ? value.toFixed(digits) + unit : '-';

const COLUMNS: Record<string, (score: ModelScore) => string> = {
  Model: ({ model }) => model,
  MAE: ({ mae }) => figure(mae),
  RMSE: ({ rmse }) => figure(rmse),
  MSE: ({ mse }) => (mse >= 1e7 || (mse > 0 && mse < 1e-3) ? mse.toExponential(3) : figure(mse)),
  MSSE: ({ msse }) => figure(msse),
  MAPE: ({ mape }) => fixed(mape, 2, '%'),
  RMSPE: ({ rmspe }) => fixed(rmspe, 2, '%'),
  Q: ({ q }) => fixed(q, 3),
  Time: ({ seconds }) => fixed(seconds, 1, ' s'),
};

/** A header and one row for each model on one series, as text. */
export function comparisonRows(scores: readonly ModelScore[]): string[][] {
  const columns = Object.entries(COLUMNS).filter(
    ([title]) => title !== 'MSSE' || scores[0]?.msse !== undefined,
  );
  return [
    columns.map(([title]) => title),
    ...scores.map((score) => columns.map(([, cellOf]) => cellOf(score))),
  ];
}

/** Medians over several series, in measures that have no unit. */
export function medianRows(scores: readonly ModelScore[]): string[][] {
  const models = [...new Set(scores.map(({ model }) => model))];
  return [
    ['Model', 'MAE ÷ last-value', 'Q'],
    ...models.map((model) => {
      const own = scores.filter((score) => score.model === model);
      const medians = (['relativeMae', 'q'] as const).map((key) => median(own.map((s) => s[key])));
      return [model, ...medians.map((value) => fixed(value, 3))];
    }),
  ];
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
