import { areAlike, type Burst, startOf } from './bursts.js';
import { evidenceOf } from './schedule.js';

/** In samples. Anything quicker blurs into a steady load. */
const SHORTEST_PERIOD = 2.4;
/** How many earlier bursts are tried as the run before the latest. */
const TRIED = 24;
const LONGEST_CHAIN = 12;
/** In nats. About one random burst in thirty passes, and costs a few seconds of needless caution. */
const ENOUGH_EVIDENCE = 4.5;

export interface Chain {
  /** Oldest first, a period apart. */
  readonly bursts: readonly Burst[];
  readonly evidence: number;
}

/**
 * Looks for evenly spaced bursts that end in `latest`. Each earlier burst of its size suggests a
 * period, which is followed back in time. Three runs are enough for a punctual job on a quiet host.
 * Jitter and unrelated bursts make a match likelier by chance, so more runs are then needed.
 */
export function findChain(
  latest: Burst,
  earlier: readonly Burst[],
  stepMs: number,
): Chain | undefined {
  const alike = [latest, ...earlier.filter(({ area }) => areAlike(area, latest.area)).reverse()];
  const ages = alike.map((burst) => startOf(latest) - startOf(burst));
  let best: Chain | undefined;
  for (let second = 1; second <= TRIED && second < ages.length - 1; second++) {
    if (ages[second]! < SHORTEST_PERIOD * stepMs) continue;
    const chain = [0, second];
    let deviation = 0;
    while (chain.length < LONGEST_CHAIN) {
      const last = chain.at(-1)!;
      const period = ages[last]! / (chain.length - 1);
      const next = nearest(ages, ages[last]! + period, last + 1);
      const error = Math.abs((ages[next] ?? Infinity) - ages[last]! - period);
      if (error > 0.5 * stepMs + 0.2 * period) break;
      deviation = Math.max(deviation, error);
      chain.push(next);
      // The more periods that were tried before this one, the likelier a match is to be luck.
      const perLink = evidenceOf(deviation, ages[next]! / next, stepMs);
      const evidence = (chain.length - 2) * perLink - 2 * Math.log(second);
      if (evidence <= (best?.evidence ?? ENOUGH_EVIDENCE)) continue;
      best = { bursts: chain.map((index) => alike[index]!).reverse(), evidence };
    }
  }
  return best;
}

/** The index, from `first` on, of the ascending value that is nearest to `target`. */
function nearest(values: readonly number[], target: number, first: number): number {
  let index = first;
  while (index + 1 < values.length && values[index + 1]! - target < target - values[index]!)
    index++;
  return index;
}
