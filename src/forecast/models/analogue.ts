import { DAY_MS } from '../../duration.js';
import { learnerModel } from '../learner-model.js';
import type { Learner, LearnerSetting } from '../learner.js';
import { SlidingWindow } from '../sliding-window.js';

const MATCHES = 16;
/** A match looks at about this many of the latest values. */
const MATCH_STEPS = 6;
/** What is left, one step later, of the difference between now and a match. */
const OFFSET_FADE = 0.7;
/** A moment two hours or more from this time of day counts as this many times further off. */
const OTHER_TIME_PENALTY = 10;
const FINE_HISTORY = 1200;
const COARSE_HISTORY = 10_000;

interface Match {
  readonly lag: number;
  readonly distance: number;
}

/** Nearest neighbours in time: finds the past moments most like now, and averages what followed. */
class Analogue implements Learner {
  private readonly window: SlidingWindow;
  /** For each lag, the fading mean square difference between the series and itself that far back. */
  private readonly distances: Float64Array;
  /** Only for a series coarse enough to keep days of it. */
  private readonly penalties?: Float64Array;

  constructor(private readonly setting: LearnerSetting) {
    const coarse = setting.stepMs >= 60_000;
    this.distances = new Float64Array(coarse ? COARSE_HISTORY : FINE_HISTORY);
    this.window = new SlidingWindow(this.distances.length);
    if (!coarse) return;
    this.penalties = this.distances.map((_, lag) => {
      const days = (lag * setting.stepMs) / DAY_MS;
      const hoursOff = 24 * Math.abs(days - Math.round(days));
      return 1 + (OTHER_TIME_PENALTY - 1) * Math.min(1, hoursOff / 2);
    });
  }

  observe(value: number): void {
    this.window.push(value);
    const { values } = this.window;
    const { distances } = this;
    const newest = values.length - 1;
    for (let lag = 1; lag <= newest; lag++) {
      const square = (value - values[newest - lag]!) ** 2;
      distances[lag]! += (square - distances[lag]!) / Math.min(MATCH_STEPS, values.length - lag);
    }
  }

  forecast(): Float64Array {
    const { values } = this.window;
    const last = values.at(-1)!;
    const matches = this.bestMatches(values.length);
    const nearest = matches[0]?.distance ?? 0;
    const weights = matches.map(({ distance }) =>
      distance > nearest ? (nearest / distance) ** 2 : 1,
    );
    const total = weights.reduce((sum, weight) => sum + weight, 0);

    const forecast = new Float64Array(this.setting.horizon).fill(last);
    for (const [index, { lag }] of matches.entries()) {
      const then = values.length - lag;
      let offset = last - values[then - 1]!;
      for (let step = 0; step < forecast.length; step++) {
        offset *= OFFSET_FADE;
        forecast[step]! += (weights[index]! / total) * (values[then + step]! + offset - last);
      }
    }
    return forecast;
  }

  /** Nearest first. A match lies at least a horizon back, so that what followed it is known. */
  private bestMatches(known: number): Match[] {
    const matches: Match[] = [];
    let limit = Infinity;
    for (let lag = this.setting.horizon; lag < known - MATCH_STEPS; lag++) {
      const distance = this.distances[lag]! * (this.penalties?.[lag] ?? 1);
      if (distance >= limit) continue;
      let place = Math.min(matches.length, MATCHES - 1);
      for (; place > 0 && matches[place - 1]!.distance > distance; place--) {
        matches[place] = matches[place - 1]!;
      }
      matches[place] = { lag, distance };
      limit = matches[MATCHES - 1]?.distance ?? Infinity;
    }
    return matches;
  }
}

export const analogue = learnerModel(() => (setting) => new Analogue(setting));
