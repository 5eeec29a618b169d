import { z } from 'zod';
import {
  MAIN,
  NodeNotReady,
  type Chain,
  type ChainAdapter,
  type ChainFeed,
  type NodeIdentity,
  type PoolSettings,
} from '../../src/chains/adapter.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import { systemClock } from '../../src/clock.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';
import { NodeLink } from './transport.js';
import { describeFailure } from './transport-errors.js';

export interface Recognised extends NodeIdentity {
  readonly chain: string;
  /** Undefined while the node is syncing. */
  readonly height: number | undefined;
}

const TIMEOUTS = { connect: 3000, probe: 5000, queue: 0, attempt: 0, request: 0 };

const NO_FEED: ChainFeed = {
  served: () => undefined,
  onServed: () => () => undefined,
  ask: () => Promise.resolve(jsonAnswer(503, {})),
  holders: () => [],
  finality: () => ({}),
};

/** An adapter with no pool behind it, which is enough to probe nodes. */
export function probingAdapter(
  chain: Chain,
  settings: Omit<PoolSettings<Record<string, unknown>>, 'feed' | 'clock'>,
): ChainAdapter {
  return chain.create({ ...settings, feed: NO_FEED, clock: systemClock });
}

/**
 * Finds the chain whose probes a node answers with a block. Failing that, gives a reason which
 * completes a sentence that starts with the node's name.
 */
export async function recognise(
  node: NodeConfig,
  chains: Readonly<Record<string, Chain>>,
): Promise<Recognised | string> {
  const link = new NodeLink(node, TIMEOUTS, systemClock);
  const failures = [];
  try {
    for (const [name, chain] of Object.entries(chains)) {
      // A chain that must be described in the config has no probes of its own.
      const { data: options } = z.object(chain.options).safeParse({});
      if (!options) continue;
      const adapter = probingAdapter(chain, { blockTime: chain.blockTime, options, routes: [] });
      try {
        const identity = await adapter.identify(link);
        const head = await adapter.head(link, MAIN).catch(unlessSyncing);
        return { ...identity, chain: name, height: head?.height };
      } catch (error) {
        const probe = error instanceof NodeNotReady ? `probed as ${name}, ` : '';
        failures.push(probe + describeProbeFailure(error));
      }
    }
  } finally {
    await link.destroy();
  }
  return [...new Set(failures)].join('; ');
}

/** Completes a sentence that starts with the node's name. */
export function describeProbeFailure(error: unknown): string {
  return error instanceof NodeNotReady ? error.message : describeFailure(error);
}

/** To say that it is syncing, a node must speak the chain's language. */
function unlessSyncing(error: unknown): undefined {
  if (error instanceof NodeNotReady && error.state === 'syncing') return undefined;
  throw error;
}
