import type { Random } from '../../../src/random.js';
import { cheapest, type Pricing } from './cheapest.js';
import type { Policy } from './policy.js';
import { Slowness } from './slowness.js';

/** Nodes whose prices are this close share the traffic. */
const JITTER = 0.15;
/** Slowness up to this is chance, and nodes within it count as equal. */
const USUAL_SLOWNESS = 1.1;
/** A free core costs nothing in theory, but other balancers' requests are not seen. */
const SPREAD = 0.3;
/** Requests that cost more than the new one will still be there when others have left. */
const OUTLASTING = 0.15;
/** A hedge may fill a node to this share of its cores, and only a node that is keeping up. */
const SPARE_CORES = 0.75;
const SPARE_SLOWNESS = 1.4;
const HEDGE_SPAN_MS = 100;
/** A request may take this many times what is expected, and must still miss a coming stall. */
const SAFETY = 1.5;
/** A forecast this much worse than the present is a foreseen slowdown. Less is drift. */
const FORESEEN_FROM = 1.25;

/**
 * Prices a node by how long a request would take there: how many would share each core, times how
 * slow the node is. The agent gives the slowness to expect, and answers correct it. A slowdown that
 * is yet to come multiplies the price instead, since no answer so far can speak against it.
 */
export function headroom(random: Random): Policy {
  const slowness = new Slowness();

  const pricing: Pricing = (quote, node, cost, now) => {
    const { inFlight, work } = node.load;
    const outlasting = Math.min(node.cores, Math.max(0, work / (cost.ms + 1) - inFlight));
    const perCore = (inFlight + 1 + OUTLASTING * outlasting) / node.cores;
    const sharing = Math.max(1, perCore);

    const { capacity } = node.health.signals;
    let speed = capacity?.meanSpeed(now, SAFETY * sharing * cost.ms);
    if (capacity && speed && capacity.present > FORESEEN_FROM * speed) {
      // A root, as for slowness. A stall is foreseen at its deepest, and the full ratio would queue
      // requests many deep on the other nodes while this one could still take some.
      quote.foreseen = Math.sqrt(capacity.present / speed);
      speed = capacity.present;
    }
    const slow = Math.max(USUAL_SLOWNESS, slowness.of(node, now, speed));
    quote.present = (sharing + SPREAD * perCore) * slow * (1 + JITTER * random());
  };

  return {
    pick: cheapest(pricing, random),
    hasSpare(node, now) {
      if (node.load.inFlight + 1 > Math.max(1, SPARE_CORES * node.cores)) return false;
      const { capacity } = node.health.signals;
      const speed = capacity?.meanSpeed(now, HEDGE_SPAN_MS);
      if (capacity && speed && capacity.present > FORESEEN_FROM * speed) return false;
      return slowness.of(node, now, speed) < SPARE_SLOWNESS;
    },
    learn: (measurement, now) => slowness.learn(measurement, now),
  };
}
