type Forecast = ArrayLike<number>;

/** Scores rival forecasts of one series against the values that then arrive. */
export class Scoreboard {
  /** Each rival's absolute error, summed with older errors fading. */
  readonly errors: Float64Array;
  /** How many errors each of those sums holds, faded likewise. */
  weight = 0;
  /** How many forecast values have been checked. */
  scored = 0;
  private pending: { madeAt: number; forecasts: readonly Forecast[] }[] = [];
  private readonly decay: number;
  private now = 0;

  /** An error fades to a third after `memory` values. Only the first `steps` steps are scored. */
  constructor(
    rivals: number,
    memory: number,
    private readonly steps = Infinity,
  ) {
    this.errors = new Float64Array(rivals);
    this.decay = 1 - 1 / memory;
  }

  /** One forecast from each rival, all starting at the next value. */
  enter(forecasts: readonly Forecast[]): void {
    this.pending.push({ madeAt: this.now, forecasts });
  }

  observe(actual: number): void {
    const { errors, pending } = this;
    const now = this.now++;
    for (let rival = 0; rival < errors.length; rival++) {
      let error = errors[rival]! * this.decay;
      for (const { madeAt, forecasts } of pending) {
        error += Math.abs(forecasts[rival]![now - madeAt]! - actual);
      }
      errors[rival] = error;
    }
    this.weight = this.weight * this.decay + pending.length;
    this.scored += pending.length;
    const steps = Math.min(this.steps, pending[0]?.forecasts[0]!.length ?? 0);
    while (pending[0] && this.now - pending[0].madeAt >= steps) pending.shift();
  }

  /** After a gap in the series, the values that the open forecasts were for never come. */
  dropPending(): void {
    this.pending = [];
  }

  /** The rival with the least error. The earlier one wins a tie. */
  get leader(): number {
    return this.errors.indexOf(Math.min(...this.errors));
  }
}
