import { onTestFinished } from 'vitest';
import { SimulatedChain, type ChainOptions } from '../../src/simulator/chain/simulated-chain.js';
import { SimulatedNode, type NodeOptions } from '../../src/simulator/simulated-node.js';

/** Starts nodes named a, b, c… on one chain. They stop when the test ends. */
export async function startFleet(
  count: number,
  chainOptions: Partial<ChainOptions> = {},
  nodeOptions: NodeOptions = {},
) {
  const chain = new SimulatedChain(chainOptions);
  const nodes = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      new SimulatedNode(chain, { name: String.fromCharCode(97 + index), ...nodeOptions }).start(),
    ),
  );
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  return { chain, nodes };
}
