import { systemClock } from '../../src/clock.js';
import { residualLoad } from '../../src/residual-load.js';
import { SimulatedChain, type ChainOptions } from '../../src/simulator/chain/simulated-chain.js';
import { ModelledHost } from '../../src/simulator/modelled-host.js';
import { SimulatedNode } from '../../src/simulator/simulated-node.js';
import type { AgentSample, Site, Upstream } from '../contenders/contender.js';
import type { Scope } from '../harness/scope.js';

export interface Member extends Upstream {
  readonly node: SimulatedNode;
  readonly host: ModelledHost;
  onSample(listener: (sample: AgentSample) => void): void;
}

export interface ModelledFleet extends Site {
  readonly chain: SimulatedChain;
  readonly upstreams: readonly Member[];
}

/** Simulated nodes in this process, one for each entry of `cores`, on modelled hosts. */
export async function startModelledFleet(
  scope: Scope,
  cores: readonly number[],
  options: Partial<ChainOptions> = {},
): Promise<ModelledFleet> {
  const chain = new SimulatedChain({
    steady: true,
    height: 100_000,
    recordsHeight: 60_000,
    ...options,
  });
  const upstreams = await Promise.all(
    cores.map(async (cores, index): Promise<Member> => {
      const name = `node-${index}`;
      const host = new ModelledHost(cores, systemClock);
      const node = await new SimulatedNode(chain, { name, host, logRequests: false }).start();
      scope.defer(() => node.stop());
      const listeners: ((sample: AgentSample) => void)[] = [];
      scope.every(1000, () => {
        const { cpu, memory } = host.sample();
        const sample = { cpu, memory, residual: residualLoad(cpu, memory) };
        for (const listener of listeners) listener(sample);
      });
      const onSample: Member['onSample'] = (listener) => void listeners.push(listener);
      return { name, url: node.url, cores, node, host, onSample };
    }),
  );
  const { blockTime } = chain.options;
  return { chain, upstreams, blockTime, healthPath: '/api/blocks/getHeight' };
}
