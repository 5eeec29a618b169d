import { NodeNotReady, type NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';

/** A node's result, or undefined when it gives a JSON-RPC error. For small, internal calls. */
export async function askNode(
  node: NodeClient,
  method: string,
  ...params: unknown[]
): Promise<unknown> {
  const answer = await node.post('/', { jsonrpc: '2.0', id: 1, method, params });
  const reply = jsonOf(answer);
  const result = field(reply, 'result');
  if (result === undefined && field(reply, 'error') === undefined) {
    throw new NodeNotReady('down', `answers probes with HTTP ${answer.status} and no JSON-RPC`);
  }
  return result;
}
