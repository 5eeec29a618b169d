import type { Stall } from '../../health/module.js';
import { areAlike, type Burst, quantile, startOf } from './bursts.js';

const REMEMBERED_RUNS = 16;
/** In samples: how well a start can be told, and the jitter assumed until runs show otherwise. */
const RESOLUTION = 0.12;
const ASSUMED_JITTER = 0.15;
/** A missed stall costs far more than a false one, so margins cover nearly all of the jitter. */
const MARGIN_DEVIATIONS = 2;
const MISSES_TO_END = 2;

/** One run of a job. `turn` counts periods, including those in which it was not seen. */
export interface Run extends Burst {
  readonly turn: number;
}

const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;
const sumOfSquares = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value ** 2, 0);
const sorted = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);

/** The evidence, in nats, that a burst within `deviation` of its time is not there by chance. */
export function evidenceOf(deviation: number, meanGap: number, stepMs: number): number {
  return Math.max(0, Math.log(meanGap / (2 * Math.max(deviation, 0.25 * stepMs))));
}

/** One recurring job: when it will next run, for how long, and how sure that is. */
export class Schedule {
  period = 0;
  /** Runs that were foreseen and then came. */
  hits = 0;
  private misses = 0;
  private nextTurn = 0;
  /** The start of turn 0, on the line through the coming turns. */
  private origin = 0;
  private jitter = 0;
  private depth = 0;
  private area = 0;
  private duration = 0;
  private durationJitter = 0;

  /** `runs` are oldest first, and at least three. */
  constructor(
    public runs: readonly Run[],
    public evidence: number,
    private readonly stepMs: number,
  ) {
    this.fit();
  }

  /** One that has never come true ends at its first miss. */
  get hasEnded(): boolean {
    return this.misses >= (this.hits > 0 ? MISSES_TO_END : 1);
  }

  /** Whether its timing is good enough to lower a forecast's mean error, as well as to route by. */
  get isSharp(): boolean {
    return this.jitter < Math.max(0.5 * this.stepMs, 0.3 * this.duration);
  }

  /** Takes a burst that has just ended as its next run, if it is on time and of the right size. */
  claim(burst: Burst): boolean {
    const deviation = Math.abs(startOf(burst, this.depth) - this.due);
    if (deviation > this.tolerance || !areAlike(burst.area, this.area)) return false;
    this.evidence += evidenceOf(Math.max(deviation, this.jitter), this.period, this.stepMs);
    this.hits++;
    this.misses = 0;
    this.runs = [...this.runs, { ...burst, turn: this.nextTurn }].slice(-REMEMBERED_RUNS);
    this.fit();
    return true;
  }

  /** A run that was due during some other burst may be hidden in it, and is no miss. */
  excuse(start: number, end: number): void {
    const slack = this.jitter + this.stepMs / 2;
    while (this.due > start - slack && this.due + this.duration < end + slack) this.nextTurn++;
  }

  /**
   * Moves past the turns that should have begun by `now`. One counts as missed unless a gap in the
   * samples, which ended at `clearSince`, or a burst that is still under way may have hidden it.
   */
  advance(now: number, open: Burst | undefined, clearSince: number): void {
    while (now > this.due + this.tolerance + this.stepMs && !this.isRunning(open, now)) {
      const isHidden = this.due < clearSince || (open !== undefined && open.seenAt < this.due);
      if (!isHidden) this.misses++;
      this.nextTurn++;
    }
  }

  /** The run under way, if any, and those that begin before `until`: at least one still to come. */
  stalls(now: number, until: number, open: Burst | undefined): Stall[] {
    const { period, depth, duration, stepMs } = this;
    const stallAt = (from: number, jitter: number): Stall => {
      const margin = Math.min(period / 4, MARGIN_DEVIATIONS * jitter + RESOLUTION * stepMs);
      return { from, to: from + duration, depth, margin, period };
    };
    const stalls: Stall[] = [];
    let from = this.due;
    if (open && this.isRunning(open, now)) {
      stalls.push(stallAt(startOf(open, depth), this.durationJitter));
      from += period;
    }
    do {
      stalls.push(stallAt(from, this.jitter));
      from += period;
    } while (from < until);
    return stalls;
  }

  private get due(): number {
    return this.origin + this.nextTurn * this.period;
  }

  private get tolerance(): number {
    const { period, jitter, stepMs } = this;
    // A few runs understate the jitter.
    const doubt = (0.4 * period) / this.runs.length;
    return Math.min(period / 3, Math.max(4 * jitter + 0.5 * stepMs, doubt));
  }

  private isRunning(open: Burst | undefined, now: number): boolean {
    if (!open) return false;
    const start = startOf(open, this.depth);
    return Math.abs(start - this.due) <= this.tolerance && now < start + this.period;
  }

  private fit(): void {
    const { runs } = this;
    // A short job seldom fills a whole sample, so the deeper runs show its true depth.
    this.depth = quantile(sorted(runs.map(({ peak }) => peak)), 0.8);
    this.area = quantile(sorted(runs.map(({ area }) => area)), 0.5);
    this.duration = this.area / this.depth;
    const differences = runs.map(({ area }) => Math.abs(area - this.area) / this.depth);
    this.durationJitter = quantile(sorted(differences), 0.68);
    this.nextTurn = runs.at(-1)!.turn + 1;
    this.fitTiming(
      runs.map(({ turn }) => turn),
      runs.map((run) => startOf(run, this.depth)),
    );
  }

  /**
   * A timer keeps to a grid however late one run is, whereas a loop that sleeps between runs drifts.
   * Both are fitted, and the one that would have predicted better is used.
   */
  private fitTiming(turns: readonly number[], starts: readonly number[]): void {
    const [meanTurn, meanStart] = [mean(turns), mean(starts)];
    const offsets = turns.map((turn) => turn - meanTurn);
    const period =
      offsets.reduce((sum, offset, run) => sum + offset * (starts[run]! - meanStart), 0) /
      sumOfSquares(offsets);
    const errors = starts.map((start, run) => start - meanStart - period * offsets[run]!);
    const drifts = errors.slice(1).map((error, run) => error - errors[run]!);

    const assumed = (ASSUMED_JITTER * this.stepMs) ** 2;
    const spread = (values: number[]): number =>
      Math.sqrt((sumOfSquares(values) + assumed) / (turns.length - 1.5));
    // A line is less sure just beyond its points than among them.
    const onGrid = spread(errors) * Math.sqrt(1 + 4 / turns.length);
    const drifting = spread(drifts) * Math.sqrt(1 + 1 / turns.length);
    this.period = period;
    this.jitter = Math.min(onGrid, drifting);
    this.origin = meanStart - period * meanTurn + (drifting < onGrid ? errors.at(-1)! : 0);
  }
}
