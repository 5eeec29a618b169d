import { stringify } from 'yaml';
import { DEFAULT_FORECASTER, NAIVE_FORECASTER, type ModelOptions } from '../model.js';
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
  Routing: ({ routingMae = NaN }) => fixed(routingMae, 3),
  Q: ({ q }) => fixed(q, 3),
  MAE: ({ mae }) => figure(mae),
  RMSE: ({ rmse }) => figure(rmse),
  MSE: ({ mse }) => (mse >= 1e7 || (mse > 0 && mse < 1e-3) ? mse.toExponential(3) : figure(mse)),
  MSSE: ({ msse }) => figure(msse),
  MAPE: ({ mape }) => fixed(mape, 2, '%'),
  RMSPE: ({ rmspe }) => fixed(rmspe, 2, '%'),
  Time: ({ seconds }) => fixed(seconds, 1, ' s'),
};

/** The measure that ranks the models: the routing error where every series has it, or else Q. */
function rankedBy(scores: readonly ModelScore[]): 'routingMae' | 'q' {
  return scores.every(({ routingMae }) => routingMae !== undefined) ? 'routingMae' : 'q';
}

/** Best first, with an undefined score last. A tie is no reason to leave the default, so it wins one. */
function bestFirst<Item extends { model: string }>(
  items: readonly Item[],
  scoreOf: (item: Item) => number,
): Item[] {
  const rank = (item: Item): number => (Number.isNaN(scoreOf(item)) ? Infinity : scoreOf(item));
  const isDefault = ({ model }: Item): number => Number(model === DEFAULT_FORECASTER);
  return items.toSorted((a, b) => rank(a) - rank(b) || isDefault(b) - isDefault(a));
}

/** The models on one series, best first. */
export function ranked<Scored extends ModelScore>(scores: readonly Scored[]): Scored[] {
  const measure = rankedBy(scores);
  return bestFirst(scores, (score) => score[measure]!);
}

/** A header and one row for each model on one series, best first. */
export function comparisonRows(scores: readonly ModelScore[]): string[][] {
  const unused = [scores[0]?.msse ?? 'MSSE', scores[0]?.routingMae ?? 'Routing'];
  const columns = Object.entries(COLUMNS).filter(([title]) => !unused.includes(title));
  return [
    columns.map(([title]) => title),
    ...ranked(scores).map((score) => columns.map(([, cellOf]) => cellOf(score))),
  ];
}

type Medians = { model: string } & Record<'routingMae' | 'q' | 'relativeMae', number>;

/** Each model's medians over the series, in the measures that have no unit, best first. */
function mediansOf(scores: readonly ModelScore[]): Medians[] {
  const medians = [...new Set(scores.map(({ model }) => model))].map((model) => {
    const own = scores.filter((score) => score.model === model);
    const of = (key: Exclude<keyof Medians, 'model'>): number =>
      median(own.map((score) => score[key] ?? NaN));
    return { model, routingMae: of('routingMae'), q: of('q'), relativeMae: of('relativeMae') };
  });
  const measure = rankedBy(scores);
  return bestFirst(medians, (row) => row[measure]);
}

export function medianRows(scores: readonly ModelScore[]): string[][] {
  const rows = mediansOf(scores).map(({ model, routingMae, q, relativeMae }) => [
    model,
    ...[routingMae, q, relativeMae].map((value) => fixed(value, 3)),
  ]);
  const table = [['Model', 'Routing', 'Q', 'MAE ÷ last-value'], ...rows];
  return rankedBy(scores) === 'q' ? table.map((row) => row.toSpliced(1, 1)) : table;
}

export interface Winner {
  readonly model: string;
  /** Sentences on how it did, which lead up to `config`. */
  readonly text: string;
  /** YAML that makes the balancer use it. */
  readonly config: string;
}

/** The best model over all the series. `options` are the models' flags that it ran with. */
export function winnerOf(scores: readonly ModelScore[], options: ModelOptions): Winner {
  const [best, ...rest] = mediansOf(scores);
  const { model } = best!;
  const isRouting = rankedBy(scores) === 'routingMae';
  const value = best![rankedBy(scores)];
  const measure = isRouting
    ? `${fixed(value, 2)} times the last value's error over the steps that routing reads`
    : `a Q of ${fixed(value, 3)}`;
  const text = [
    `${model} ${rest.length > 0 ? 'wins, with' : 'has'} ${measure}.`,
    value >= 1 && model !== NAIVE_FORECASTER ? 'That is no better than the naive forecast.' : [],
    isRouting
      ? 'To route by it:'
      : 'Routing forecasts residual load at one-second steps, so confirm it on that before you set:',
  ];
  const settings = Object.keys(options).length > 0 ? { options: { [model]: options } } : {};
  const config = stringify({ health: { forecaster: model, ...settings } }).trimEnd();
  return { model, text: text.flat().join(' '), config };
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}
