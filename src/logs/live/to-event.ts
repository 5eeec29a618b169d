import type { LogEvent } from '../../health/module.js';
import type { Entry } from '../reading/entry-reader.js';
import type { TemplateMiner } from '../templates/template-miner.js';
import { SERIES_SIZE } from './naming.js';

/** All that leaves the host of an entry: numbers, and one of six fixed words for its level. */
export function toEvent(
  { message, level, time, offset }: Entry,
  miner: TemplateMiner,
  series: number,
): LogEvent {
  const base = series * SERIES_SIZE;
  const id = miner.add(message, level);
  const like = miner.like(id);
  return { template: base + id, level, like: like && base + like, time, offset };
}
