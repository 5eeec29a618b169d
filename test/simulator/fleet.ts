import { onTestFinished } from 'vitest';
import type { Clock } from '../../src/clock.js';
import { SimulatedChain, type ChainOptions } from '../../src/simulator/chain/simulated-chain.js';
import { SimulatedNode, type NodeOptions } from '../../src/simulator/simulated-node.js';

/** Starts nodes named a, b, c… on one chain, which a forges. They stop when the test ends. */
export async function startFleet(
  count: number,
  chainOptions: Partial<ChainOptions> = {},
  nodeOptions: NodeOptions = {},
  clock?: Clock,
) {
  const chain = new SimulatedChain(chainOptions, clock);
  const nodes = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      new SimulatedNode(chain, { name: String.fromCharCode(97 + index), ...nodeOptions }).start(),
    ),
  );
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  return { chain, nodes };
}
