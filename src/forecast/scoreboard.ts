/** Scores rival forecasts of one series against the values that then arrive. */
export class Scoreboard {
  /** Each rival's absolute error, summed with older errors fading. */
  readonly errors: Float64Array;
  private readonly pending: { madeAt: number; forecasts: readonly ArrayLike<number>[] }[] = [];
  private readonly decay: number;
  private now = 0;

  /** An error fades to a third after about `memory` steps. */
  constructor(rivals: number, memory: number) {
    this.errors = new Float64Array(rivals);
    this.decay = 1 - 1 / memory;
  }

  /** One forecast from each rival, all starting at the next value. */
  enter(forecasts: readonly ArrayLike<number>[]): void {
    this.pending.push({ madeAt: this.now, forecasts });
  }

  observe(actual: number): void {
    const { errors, pending } = this;
    const now = this.now++;
    if (pending.length === 0) return;
    for (let rival = 0; rival < errors.length; rival++) {
      let error = errors[rival]! * this.decay;
      for (const { madeAt, forecasts } of pending) {
        error += Math.abs(forecasts[rival]![now - madeAt]! - actual);
      }
      errors[rival] = error;
    }
    while (pending[0] && this.now - pending[0].madeAt >= pending[0].forecasts[0]!.length) {
      pending.shift();
    }
  }

  /** The rival with the least error. The earlier one wins a tie. */
  get leader(): number {
    return this.errors.indexOf(Math.min(...this.errors));
  }
}
