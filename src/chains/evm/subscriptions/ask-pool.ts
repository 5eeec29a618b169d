import type { ChainFeed } from '../../adapter.js';
import { replyOf, type RpcReply } from '../../jsonrpc/reply.js';
import { OwnPost } from '../evm-call.js';

/** The reply of whichever node can give one. Undefined when none could be asked. */
export async function askPool(
  feed: ChainFeed,
  method: string,
  ...params: unknown[]
): Promise<RpcReply | undefined> {
  const answer = await feed.ask(new OwnPost(method, JSON.stringify(params)));
  return answer.status < 500 ? replyOf(answer) : undefined;
}
