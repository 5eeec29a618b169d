import type { Random } from '../../../src/random.js';
import type { LoadWeights } from '../../../src/residual-load.js';
import type { UpstreamNode } from '../../upstream/node.js';
import { Capacity } from './capacity.js';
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

/**
 * Prices a node by how long a request would take there: how many would share each core, times how
 * slow the node is. The agent's forecast gives the slowness to expect, and answers correct it.
 * The live count matters most, for a signal that is a second old would herd traffic.
 */
export function headroom(random: Random, weights: LoadWeights): Policy {
  const capacity = new Capacity(weights);
  const slowness = new Slowness();
  const slownessOf = (node: UpstreamNode, now: number): number =>
    slowness.of(node, now, capacity.of(node, now));
  return {
    price(node, cost, now) {
      const { inFlight, work } = node.load;
      const outlasting = Math.min(node.cores, Math.max(0, work / (cost.ms + 1) - inFlight));
      const perCore = (inFlight + 1 + OUTLASTING * outlasting) / node.cores;
      const crowding = Math.max(1, perCore) + SPREAD * perCore;
      return crowding * Math.max(USUAL_SLOWNESS, slownessOf(node, now)) * (1 + JITTER * random());
    },
    hasSpare: (node, now) =>
      node.load.inFlight + 1 <= Math.max(1, SPARE_CORES * node.cores) &&
      slownessOf(node, now) < SPARE_SLOWNESS,
    learn: (measurement, now) => slowness.learn(measurement, now),
  };
}
