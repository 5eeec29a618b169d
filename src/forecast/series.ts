import type { LoadSample } from '../health/module.js';
import type { Series } from './model.js';

/** A view of `series` from `start` up to `end`. */
export function sliceSeries(series: Series, start: number, end?: number): Series {
  return {
    stepMs: series.stepMs,
    times: series.times.subarray(start, end),
    target: series.target.subarray(start, end),
    cpu: series.cpu?.subarray(start, end),
    memory: series.memory?.subarray(start, end),
  };
}

/** A node's one-second samples, with residual load as the target. */
export function seriesOfSamples(samples: readonly LoadSample[]): Series {
  return {
    stepMs: 1000,
    times: Float64Array.from(samples, ({ at }) => at),
    target: Float64Array.from(samples, ({ residual }) => residual),
    cpu: Float64Array.from(samples, ({ cpu }) => cpu),
    memory: Float64Array.from(samples, ({ memory }) => memory),
  };
}
