/** Old errors count for half after about seven minutes. */
const DECAY_PER_SECOND = 1 - 1 / 600;
const MAX_MODELS = 32;

/** A forecast that routing used, and the sample that it started from. */
export interface ServedForecast {
  readonly model: string;
  readonly values: readonly number[];
  readonly lastValue: number;
}

export interface ModelAccuracy {
  readonly model: string;
  /** Mean absolute error over all steps, weighted towards the last ten minutes. */
  readonly mae: number;
  /** The error of repeating the last value, at the very same moments. */
  readonly lastValueMae: number;
  /** How many forecast values have been checked. */
  readonly scored: number;
}

interface Sums {
  error: number;
  lastValueError: number;
  weight: number;
  scored: number;
}

/** Scores the forecasts that were really served against the samples that followed. */
export class ForecastAccuracy {
  private readonly models = new Map<string, Sums>();

  /** `served` is one node's latest forecasts, newest first, of which `actual` is the next step. */
  score(served: readonly ServedForecast[], actual: number): void {
    served.forEach(({ model, values, lastValue }, step) => {
      const sums = this.sumsOf(model);
      if (!sums) return;
      sums.error += Math.abs((values[step] ?? lastValue) - actual);
      sums.lastValueError += Math.abs(lastValue - actual);
      sums.weight++;
      sums.scored++;
    });
  }

  age(seconds: number): void {
    const kept = DECAY_PER_SECOND ** seconds;
    for (const [model, sums] of this.models) {
      sums.error *= kept;
      sums.lastValueError *= kept;
      sums.weight *= kept;
      if (sums.weight < 0.5) this.models.delete(model);
    }
  }

  report(): ModelAccuracy[] {
    return [...this.models].map(([model, { error, lastValueError, weight, scored }]) => ({
      model,
      mae: error / weight,
      lastValueMae: lastValueError / weight,
      scored,
    }));
  }

  private sumsOf(model: string): Sums | undefined {
    if (!this.models.has(model) && this.models.size < MAX_MODELS) {
      this.models.set(model, { error: 0, lastValueError: 0, weight: 0, scored: 0 });
    }
    return this.models.get(model);
  }
}
