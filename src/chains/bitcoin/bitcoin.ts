import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { count, name } from '../../config/values.js';
import type { Chain } from '../adapter.js';
import { judgeRpcStart, refuseRpc, replyOf, rpcPacking } from '../jsonrpc/index.js';
import { Mempool } from '../mempool.js';
import type { BitcoinCall, Hints } from './bitcoin-call.js';
import { BlockWaits } from './block-waits.js';
import { classify, type ClassifySettings } from './classify.js';
import { judge } from './judge.js';
import { BLOCKS } from './methods.js';
import { blockId, checkCapability, head, identify } from './prober.js';
import { Transactions } from './transactions.js';

const HEIGHTS_KEPT = 10_000;

const options = {
  wallets: z
    .record(z.string(), name)
    .default({})
    .describe(
      'The wallets that clients may use, each with the node that holds it. It needs `clients`.',
    ),
  maxBatch: count.default(1000).describe('The most calls in one batch.'),
  finalityDepth: count.default(100).describe('The deepest reorg expected.'),
};

/** Bitcoin Core's JSON-RPC, which its forks share. */
export const bitcoin: Chain<typeof options> = {
  blockTime: 600_000,
  // Half of a node's default work queue, which leaves room for probes and other callers.
  maxInFlight: 8,
  options,
  historyKinds: [BLOCKS],
  create({ routes, options, feed, clock }) {
    const hints: Hints = {
      heights: new LRUCache({ max: HEIGHTS_KEPT }),
      mempool: new Mempool(feed, clock),
    };
    const settings: ClassifySettings = {
      routes,
      hints,
      maxBatch: options.maxBatch,
      wallets: new Map(Object.entries(options.wallets)),
      waits: new BlockWaits(feed, clock),
    };
    return {
      finalityDepth: options.finalityDepth,
      hasRandomGaps: true,
      writes: new Transactions(options.finalityDepth),
      packing: rpcPacking,
      identify,
      head: (node, _, known) => head(node, known),
      blockId: (node, _, height) => blockId(node, height),
      checkCapability,
      classify: (request) => classify(request, settings),
      judge: (call: BitcoinCall, answer, node) => judge(call, answer, node, hints),
      judgeStart: (_, start) => judgeRpcStart(start),
      // Hexadecimal results are the same on every node, but the envelope depends on its version.
      comparable: (_, answer) => replyOf(answer)?.result ?? 'error',
      refuse: (refusal, call) => refuseRpc(refusal, call, { id: 'null', version: '1.0' }),
    };
  },
};
