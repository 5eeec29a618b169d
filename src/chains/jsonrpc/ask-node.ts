import { NodeNotReady, type NodeClient } from '../adapter.js';
import { valueOf } from './json-text.js';
import { replyOf, type RpcReply } from './reply.js';

/** One of the adapter's own calls. It rejects when the node gives no JSON-RPC reply. */
export async function callNode(
  node: NodeClient,
  method: string,
  ...params: unknown[]
): Promise<RpcReply> {
  const answer = await node.post('/', { jsonrpc: '2.0', id: 1, method, params });
  const reply = replyOf(answer);
  if (reply) return reply;
  throw new NodeNotReady('down', `answers probes with HTTP ${answer.status} and no JSON-RPC`);
}

/** The value of a small result, or undefined when the node gives a JSON-RPC error. */
export async function askNode(
  node: NodeClient,
  method: string,
  ...params: unknown[]
): Promise<unknown> {
  return valueOf((await callNode(node, method, ...params)).result);
}
