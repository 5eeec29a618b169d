import type { Random } from '../../../src/random.js';
import type { Candidate, Policy, PricedNode, RouteCost } from './policy.js';

/** Comparing this many nodes is as good as comparing all, and keeps large fleets cheap. */
const COMPARED = 8;
/** Requests that a rationed node may save up, which lets it take its share of a burst. */
const MAX_CREDIT = 5;
/** A node is used beyond its ration once the others are this much dearer, divided by its share. */
const OVERLOAD = 4;
const NONE: readonly never[] = [];

/** A node's price is the product of the two. Both are positive. */
export interface Quote {
  /** By how things stand. */
  present: number;
  /** What a foreseen slowdown multiplies that by, or 1. */
  foreseen: number;
}

/** Fills in `quote`, so that pricing allocates nothing. */
export type Pricing = (quote: Quote, node: PricedNode, cost: RouteCost, now: number) => void;

/**
 * Picks the cheapest node. One with a penalty, or in slow start, is rationed instead of being made
 * dearer: a higher price takes all of its traffic under light load, and little under heavy load.
 * With a penalty of 0.4 and a third of the cores, it earns 0.6 × ⅓ of a request for each pick, and
 * may be chosen only when it has earned a whole one.
 */
export function cheapest(pricing: Pricing, random: Random): Policy['pick'] {
  const credits = new WeakMap<PricedNode, number>();
  const quote: Quote = { present: 1, foreseen: 1 };
  const shares = new Float64Array(COMPARED);
  const pricesWithoutForecast = new Float64Array(COMPARED);

  return <Option extends Candidate>(
    candidates: readonly Option[],
    cost: RouteCost,
    now: number,
  ) => {
    const { length } = candidates;
    const count = Math.min(length, COMPARED);
    const first = length > COMPARED ? Math.floor(random() * length) : 0;

    let allCores = 0;
    let largestShare = 0;
    for (let place = 0; place < count; place++) {
      const { node, breaker } = candidates[(first + place) % length]!;
      shares[place] = breaker.share(now) * (1 - node.health.signals.penalty);
      largestShare = Math.max(largestShare, shares[place]!);
      allCores += node.cores;
    }

    let chosen = candidates[first]!;
    let lowest = Infinity;
    for (let place = 0; place < count; place++) {
      const candidate = candidates[(first + place) % length]!;
      const { node } = candidate;
      quote.foreseen = 1;
      pricing(quote, node, cost, now);
      // Traffic has to go somewhere, so shares count against the least troubled node's.
      if (shares[place]! < largestShare) {
        const share = shares[place]! / largestShare;
        const credit = (credits.get(node) ?? 0) + (share * node.cores) / allCores;
        credits.set(node, Math.min(MAX_CREDIT, credit));
        if (credit < 1) quote.present *= OVERLOAD / share;
      }
      pricesWithoutForecast[place] = quote.foreseen > 1 ? quote.present : Infinity;
      if (quote.present * quote.foreseen >= lowest) continue;
      chosen = candidate;
      lowest = quote.present * quote.foreseen;
    }

    const credit = credits.get(chosen.node);
    if (credit) credits.set(chosen.node, Math.max(0, credit - 1));

    let avoided: Option[] | undefined;
    for (let place = 0; place < count; place++) {
      const candidate = candidates[(first + place) % length]!;
      if (pricesWithoutForecast[place]! >= lowest || candidate === chosen) continue;
      (avoided ??= []).push(candidate);
    }
    return { chosen, avoided: avoided ?? NONE };
  };
}
