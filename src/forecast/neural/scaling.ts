import type { Series } from '../model.js';
import type { Channel } from './blueprint.js';

/** An idle host's column has no spread, and dividing by next to none would magnify its noise. */
function channel(column: Channel['column'], centre: number, spread: number): Channel {
  return { column, centre, spread: Math.max(spread, 1e-3 * Math.abs(centre)) || 1 };
}

/** Maps the training range onto -1 to 1. */
export function minMaxChannel(training: Series): Channel {
  const min = training.target.reduce((a, b) => Math.min(a, b));
  const max = training.target.reduce((a, b) => Math.max(a, b));
  return channel('target', (min + max) / 2, (max - min) / 2);
}

export function standardChannel(column: Channel['column'], values: Float64Array): Channel {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
  return channel(column, mean, Math.sqrt(variance));
}
