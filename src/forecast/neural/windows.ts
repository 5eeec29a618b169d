import * as tf from '@tensorflow/tfjs-core';
import { UserError } from '../../errors.js';
import type { Series } from '../model.js';
import { segmentEnds } from '../score.js';
import { inputsOf, type Blueprint } from './blueprint.js';

/** Keeps a wild value from overflowing 32-bit arithmetic. The gates saturate long before. */
const INPUT_LIMIT = 100;

export function outputsOf({ horizon, segmentBase }: Blueprint): number {
  return segmentBase ? segmentEnds(segmentBase, horizon).length : horizon;
}

/** Turns a series into what a network reads and learns, and its outputs back into forecasts. */
export class Windows {
  private readonly features: Float32Array;
  private readonly ends?: number[];

  constructor(
    private readonly blueprint: Blueprint,
    private readonly series: Series,
  ) {
    const { channels, cycles, segmentBase, horizon } = blueprint;
    const columns = channels.map(({ column, centre, spread }) => {
      const values = series[column];
      if (!values) throw new UserError(`This model reads a ${column} column, and there is none.`);
      return values.map((value) =>
        Math.max(-INPUT_LIMIT, Math.min(INPUT_LIMIT, (value - centre) / spread)),
      );
    });
    for (const period of cycles) {
      const angles = series.times.map((time) => (2 * Math.PI * (time % period)) / period);
      columns.push(angles.map(Math.sin), angles.map(Math.cos));
    }
    this.features = new Float32Array(series.target.length * columns.length).map(
      (_, i) => columns[i % columns.length]![Math.floor(i / columns.length)]!,
    );
    if (segmentBase) this.ends = segmentEnds(segmentBase, horizon);
  }

  /** `[frames, origins, frameWidth, inputs]`. The first value stands in for any before it. */
  inputs(origins: readonly number[]): tf.Tensor {
    const { frames, frameWidth } = this.blueprint;
    const inputs = inputsOf(this.blueprint);
    const values = new Float32Array(frames * origins.length * frameWidth * inputs);
    let to = 0;
    for (let frame = 0; frame < frames; frame++) {
      for (const origin of origins) {
        const start = origin - (frames - frame) * frameWidth;
        for (let step = start; step < start + frameWidth; step++) {
          const from = Math.max(0, step) * inputs;
          for (let i = 0; i < inputs; i++) values[to++] = this.features[from + i]!;
        }
      }
    }
    return tf.tensor(values, [frames, origins.length, frameWidth, inputs]);
  }

  /** `[origins, outputs]`: each coming value, or the mean up to each segment's end. */
  targets(origins: readonly number[]): tf.Tensor {
    const outputs = outputsOf(this.blueprint);
    const values = new Float32Array(origins.length * outputs);
    origins.forEach((origin, row) => {
      const anchor = this.anchorAt(origin);
      for (let i = 0; i < outputs; i++) {
        const actual = this.ends
          ? this.mean(origin, origin + this.ends[i]!)
          : this.series.target[origin + i]!;
        values[row * outputs + i] = (actual - anchor) / this.spread;
      }
    });
    return tf.tensor(values, [origins.length, outputs]);
  }

  /** One value for each step of the horizon, in the target's units. */
  forecast(origin: number, outputs: Float32Array): Float64Array {
    const anchor = this.anchorAt(origin);
    const values = Float64Array.from(outputs, (output) => anchor + output * this.spread);
    if (!this.ends) return values;
    const steps = new Float64Array(this.blueprint.horizon).fill(values[0]!);
    for (let i = 1; i < values.length; i++) {
      steps.fill(2 * values[i]! - values[i - 1]!, this.ends[i - 1], this.ends[i]);
    }
    return steps;
  }

  private get spread(): number {
    return this.blueprint.channels[0]!.spread;
  }

  private anchorAt(origin: number): number {
    return this.mean(Math.max(0, origin - this.blueprint.anchor), origin);
  }

  private mean(start: number, end: number): number {
    let sum = 0;
    for (let i = start; i < end; i++) sum += this.series.target[i]!;
    return sum / (end - start);
  }
}
