import { randomBytes } from 'node:crypto';
import type { ChainFeed } from '../adapter.js';
import type { Answer } from '../answer.js';
import type { PartCaller } from '../call.js';
import { codes, RpcError } from '../jsonrpc/envelope.js';
import { itemsOf, stringOf } from '../jsonrpc/json-text.js';
import { addressTo, errorAnswer, replyOf, resultAnswer } from '../jsonrpc/reply.js';
import type { RpcRequest } from '../jsonrpc/request.js';
import type { EvmCall, MakePart } from './evm-call.js';
import type { Method } from './methods.js';

/**
 * Some nodes count their filters from one, so two may give out the same id. Clients get the node's
 * id behind a random prefix, which also keeps them from draining each other's filters. The prefix
 * of a block filter starts with `b`.
 */
const PREFIXED = /^0x[bf][\da-f]{15}([\da-f]+)$/;
const FILTER_ROLES: readonly Method['role'][] = ['poll-filter', 'read-filter', 'drop-filter'];

export function publicFilterId({ name }: Method, nodeId: string): string {
  const kind = name === 'eth_newBlockFilter' ? 'b' : 'f';
  return `0x${kind}${randomBytes(8).toString('hex').slice(1)}${nodeId.slice(2)}`;
}

export const isBlockFilter = (id: string | undefined): boolean => id?.startsWith('0xb') ?? false;

/** The filter that a call uses, and the parameters for its node. The id is empty if not ours. */
export function filterIn(
  { role }: Method,
  { params }: RpcRequest,
): { id: string; params: string } | undefined {
  if (!FILTER_ROLES.includes(role)) return undefined;
  const [id = '', digits = ''] = PREFIXED.exec(stringOf(params[0])?.toLowerCase() ?? '') ?? [];
  return { id, params: `["0x${digits}"]` };
}

/** What a node says of an expired filter. Libraries make a new one when they see it. */
export function filterGone({ rpc, method }: EvmCall): Answer {
  if (method.role === 'drop-filter') return resultAnswer(rpc, 'false');
  const message = 'filter not found: the node that held it is gone, or it expired';
  return errorAnswer(rpc, new RpcError(codes.invalidInput, message));
}

/**
 * A block filter gives hashes with no heights. Reading the newest of those blocks waits until it is
 * served, so that the client's next call cannot be older than what it was told.
 */
export async function pollBlockFilter(
  { rpc }: EvmCall,
  parts: PartCaller,
  makePart: MakePart,
  feed: ChainFeed,
): Promise<Answer> {
  const { answer } = await parts.ask(makePart(rpc.method, rpc.params));
  const newest = itemsOf(replyOf(answer)?.result)?.at(-1);
  if (newest !== undefined && stringOf(newest) !== feed.served()?.id) {
    await parts.ask(makePart('eth_getBlockByHash', [newest, 'false']));
  }
  return addressTo(rpc, answer);
}
