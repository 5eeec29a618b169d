import { count, size } from '../../config/values.js';
import type { Chain } from '../adapter.js';
import { judgeRpcStart } from '../jsonrpc/judge.js';
import { rpcPacking } from '../jsonrpc/packing.js';
import { refuseRpc } from '../jsonrpc/rpc-call.js';
import { Mempool } from '../mempool.js';
import { checkCapability } from './capabilities.js';
import { Classifier } from './classify.js';
import { comparable } from './comparable.js';
import type { EvmCall } from './evm-call.js';
import { filterGone } from './filters.js';
import { judge } from './judge.js';
import { HISTORY_KINDS } from './methods.js';
import { FleetTraits } from './node-traits.js';
import { identify, readBlock, readHead, writeLookup } from './prober.js';
import { Conversation } from './subscriptions/conversation.js';
import { Topics } from './subscriptions/topics.js';
import { watchHeads } from './watch-heads.js';

const options = {
  maxBatch: count.default(1000).describe('The most calls in one batch.'),
  maxLogParts: count.default(2000).describe('The most parts that one eth_getLogs is split into.'),
  maxSubscriptions: count.default(1000).describe('The most subscriptions on one WebSocket.'),
  maxBacklog: size
    .prefault('8MB')
    .describe('A subscriber with more notifications than this unread is disconnected.'),
  finalityDepth: count
    .default(128)
    .describe('The deepest reorg expected, on chains with no finalized block.'),
};

/** Ethereum's JSON-RPC, as spoken by most chains that run its virtual machine. */
export const evm: Chain<typeof options> = {
  blockTime: 12_000,
  options,
  historyKinds: HISTORY_KINDS,
  create({ routes, options, feed, clock }) {
    const mempool = new Mempool(feed, clock);
    const traits = new FleetTraits(clock);
    const classifier = new Classifier({ ...options, routes, feed, mempool, traits });
    const topics = new Topics(feed, clock, options.finalityDepth);
    return {
      finalityDepth: options.finalityDepth,
      writes: writeLookup,
      packing: rpcPacking,
      async identify(node) {
        const identity = await identify(node);
        await traits.learn(node, identity.version);
        return identity;
      },
      head: (node, _, known) => readHead(node, known),
      blockId: async (node, _, height) => (await readBlock(node, height))?.id,
      watchHeads: (node, hint) => watchHeads(node, clock, hint),
      checkCapability,
      classify: (request) => classifier.classify(request),
      judge: (call: EvmCall, answer, node) => judge(call, answer, node, mempool),
      judgeStart: (_, start) => judgeRpcStart(start),
      comparable,
      refuse: (refusal, call?: EvmCall) =>
        refusal.code === 'session-gone' && call ? filterGone(call) : refuseRpc(refusal, call),
      converse: (client, pool) => new Conversation(client, pool, topics, classifier, options),
    };
  },
};
