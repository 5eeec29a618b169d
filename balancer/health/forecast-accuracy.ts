import { Scoreboard } from '../../src/forecast/scoreboard.js';
import { ROUTING_STEPS } from '../../src/health/module.js';

/** Samples after which an error counts for a third. */
const MEMORY = 300;
/** A model gives way once this many of its values have been checked and found this much worse. */
const LEAST_SCORED = 20;
const WORSE = 1.05;
/** On a flat series both errors are tiny, and their ratio means nothing. */
const NEGLIGIBLE_ERROR = 0.002;

export interface ModelAccuracy {
  readonly model: string;
  /** Mean absolute error, weighted towards the last five minutes. */
  readonly mae: number;
  /** The error of repeating the last value, at the very same moments. */
  readonly lastValueMae: number;
  /** How many forecast values have been checked. */
  readonly scored: number;
  /** The errors are over this many seconds ahead, which are those that routing uses. */
  readonly steps: number;
}

/** One model's record on one node, against the last value's. */
export class ForecastScore {
  readonly board = new Scoreboard(2, MEMORY, ROUTING_STEPS);
  /** Routing is using the last value instead. The model is still scored, and may win its place back. */
  givesWay = false;

  constructor(readonly model: string) {}

  enter(forecast: readonly number[], lastValue: number): void {
    this.board.enter([forecast, new Array<number>(ROUTING_STEPS).fill(lastValue)]);
  }

  observe(actual: number): void {
    this.board.observe(actual);
    const { errors } = this;
    if (!errors || this.board.scored < LEAST_SCORED) return;
    const allowed = (this.givesWay ? 1 : WORSE) * errors.lastValueMae;
    this.givesWay = errors.mae > allowed + NEGLIGIBLE_ERROR;
  }

  get errors(): Pick<ModelAccuracy, 'mae' | 'lastValueMae'> | undefined {
    const { errors, weight } = this.board;
    const [error = 0, lastValueError = 0] = errors;
    return weight > 0 ? { mae: error / weight, lastValueMae: lastValueError / weight } : undefined;
  }
}

/** Each model's errors, averaged over the nodes that it serves. */
export function accuracyByModel(scores: readonly ForecastScore[]): ModelAccuracy[] {
  const scored = scores.filter(({ errors }) => errors);
  return [...new Set(scored.map(({ model }) => model))].map((model) => {
    const boards = scored.filter((score) => score.model === model).map(({ board }) => board);
    const sum = (part: (board: Scoreboard) => number): number =>
      boards.reduce((total, board) => total + part(board), 0);
    const weight = sum((board) => board.weight);
    return {
      model,
      mae: sum(({ errors }) => errors[0] ?? 0) / weight,
      lastValueMae: sum(({ errors }) => errors[1] ?? 0) / weight,
      scored: sum((board) => board.scored),
      steps: ROUTING_STEPS,
    };
  });
}
