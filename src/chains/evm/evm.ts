import { count, size } from '../../config/values.js';
import type { Chain } from '../adapter.js';
import { classify, type ClassifySettings } from './classify.js';
import type { EvmCall } from './evm-call.js';
import { Finality } from './finality.js';
import { judge, type JudgeSettings } from './judge.js';
import { Mempool } from './mempool.js';
import { HISTORY_KINDS } from './methods.js';
import { identify, readBlockId, readHead } from './prober.js';
import { addressTo, refusalAnswer } from './rpc-answer.js';
import { Conversation } from './subscriptions/conversation.js';
import { Topics } from './subscriptions/topics.js';
import { watchHeads } from './watch-heads.js';

const options = {
  maxBatch: count.default(1000).describe('The most calls in one batch.'),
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
    const finality = new Finality(feed);
    const topics = new Topics(feed, clock, options.finalityDepth);
    const settings: ClassifySettings & JudgeSettings = {
      routes,
      maxBatch: options.maxBatch,
      heightOf: (tag) => finality.heightOf(tag),
      servedHeight: () => feed.served()?.height ?? -1,
      finalityDepth: options.finalityDepth,
      mempool: new Mempool(feed, clock),
    };
    return {
      finalityDepth: options.finalityDepth,
      identify,
      head: (node, _, known) => readHead(node, finality, known),
      blockId: (node, _, height) => readBlockId(node, height),
      watchHeads: (node, hint) => watchHeads(node, clock, hint),
      classify: (request) => classify(request, settings),
      judge: (call: EvmCall, answer, node) => judge(call, answer, node, settings),
      refuse: (refusal, call?: EvmCall) =>
        addressTo(call ? call.id : 'null', refusalAnswer(refusal)),
      converse: (client, pool) => new Conversation(client, pool, topics, settings, options),
    };
  },
};
