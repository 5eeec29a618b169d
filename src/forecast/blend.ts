import { Scoreboard } from './scoreboard.js';

/** A model with 2% more error than the best gets about half its weight. */
const SHARPNESS = 40;
/** The long memory tells models apart, and the short one notices when the load's pattern changes. */
const LONG_MEMORY = 1000;
const SHORT_MEMORY = 10;
const SHORT_SHARE = 0.15;

/** Weighs rival forecasts of one series by their recent errors. */
export class Blend {
  private readonly long: Scoreboard;
  private readonly short: Scoreboard;

  constructor(rivals: number, horizon: number) {
    this.long = new Scoreboard(rivals, Math.max(LONG_MEMORY, 10 * horizon));
    this.short = new Scoreboard(rivals, Math.max(SHORT_MEMORY, horizon));
  }

  observe(actual: number): void {
    this.long.observe(actual);
    this.short.observe(actual);
  }

  /** Each rival's error: a product of the two, so that it must be good on both counts. */
  scores(): number[] {
    return Array.from(
      this.long.errors,
      (error, rival) => error ** (1 - SHORT_SHARE) * this.short.errors[rival]! ** SHORT_SHARE,
    );
  }

  /** Each rival's share of the blend. They sum to 1. */
  weights(): number[] {
    const scores = this.scores();
    const best = Math.min(...scores);
    const weights = scores.map((score) => (score === best ? 1 : (best / score) ** SHARPNESS));
    const total = weights.reduce((sum, weight) => sum + weight);
    return weights.map((weight) => weight / total);
  }

  /** Blends one forecast from each rival, and keeps them to be scored. */
  combine(forecasts: readonly ArrayLike<number>[]): Float64Array {
    this.long.enter(forecasts);
    this.short.enter(forecasts);
    const weights = this.weights();
    return new Float64Array(forecasts[0]!.length).map((_, step) =>
      weights.reduce((sum, weight, rival) => sum + weight * forecasts[rival]![step]!, 0),
    );
  }
}
