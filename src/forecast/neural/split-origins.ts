import { UserError } from '../../errors.js';
import { originsFrom } from '../score.js';
import type { Blueprint } from './blueprint.js';

const VALIDATION_SHARE = 0.15;
/** Neighbouring origins say much the same, so an even spread of them will do. */
const MOST_VALIDATION_ORIGINS = 256;
const FEWEST_TRAINING_ORIGINS = 32;

/** Divides a series in time. No value that training learns to forecast is validated on. */
export function splitOrigins(
  length: number,
  { frames, frameWidth, horizon }: Blueprint,
): { training: number[]; validation: number[] } {
  const history = frames * frameWidth;
  const fewest = history + 2 * horizon + FEWEST_TRAINING_ORIGINS;
  const needed = Math.ceil(fewest / (1 - VALIDATION_SHARE));
  if (length < needed) {
    throw new UserError(
      `Reading ${history} values to forecast ${horizon} takes at least ${needed} to train on, ` +
        `and there are ${length}. Give more data, or a shorter horizon.`,
    );
  }
  const boundary = Math.floor(length * (1 - VALIDATION_SHARE)) - horizon;
  const all = originsFrom(boundary, length, horizon);
  const count = Math.min(all.length, MOST_VALIDATION_ORIGINS);
  return {
    training: originsFrom(history, boundary, horizon),
    validation: Array.from({ length: count }, (_, i) => all[Math.floor((i * all.length) / count)]!),
  };
}
