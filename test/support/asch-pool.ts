import { expect } from 'vitest';
import type { ChainOptions } from '../../src/simulator/chain/simulated-chain.js';
import type { NodeOptions, SimulatedNode } from '../../src/simulator/simulated-node.js';
import { startFleet } from '../simulator/fleet.js';
import { poolOf, startBalancer } from './balancer.js';

export const RECORD = '/api/chains/records/records/patient-1';
export const BALANCE = '/api/accounts/getBalance?address=A1';
export const HEIGHT = '/api/blocks/getHeight';

interface Setup {
  nodes?: number;
  chain?: Partial<ChainOptions>;
  node?: NodeOptions;
  pool?: Record<string, unknown>;
  config?: Record<string, unknown>;
  /** Runs before the balancer starts. */
  before?: (nodes: SimulatedNode[]) => unknown;
  ready?: boolean;
}

/** Simulated nodes behind a balancer. Blocks come only when forged, unless `chain` says otherwise. */
export async function startAschPool(setup: Setup = {}) {
  const chainOptions = { blockTime: 400, forging: 'manual' as const, ...setup.chain };
  const { chain, nodes } = await startFleet(setup.nodes ?? 3, chainOptions, setup.node);
  await setup.before?.(nodes);
  const pool = poolOf(nodes, { blockTime: `${chainOptions.blockTime}ms`, ...setup.pool });
  const settings = { pools: { main: pool }, ...setup.config };
  const lb = await startBalancer(settings, { ready: setup.ready });
  const [a, b, c] = nodes as [SimulatedNode, SimulatedNode, SimulatedNode];
  return {
    ...lb,
    chain,
    nodes,
    a,
    b,
    c,
    settings,
    /** The requests that reached any node and whose URL contains `part`. */
    arrivals: (part: string) =>
      nodes.flatMap((node) => node.requests.filter(({ url }) => url.includes(part))),
    /** Who answers `count` reads of `path`, all of which must succeed. */
    async answerers(path: string, count = 30) {
      const replies = await Promise.all(Array.from({ length: count }, () => lb.ask(path)));
      expect(replies.map(({ status }) => status)).toEqual(Array(count).fill(200));
      return [...new Set(replies.map(({ headers }) => headers.get('x-sim-node')))].sort();
    },
  };
}
