import type { Packing } from '../adapter.js';
import type { Answer } from '../answer.js';
import { sentId } from './envelope.js';
import { bytesOf, itemsOf, memberOf, viewOf } from './json-text.js';
import { parseReply, statusOf } from './reply.js';
import type { RpcCall } from './rpc-call.js';

/** Every body was written by `requestText`, so its id starts here and ends at the next comma. */
const ID_START = '{"jsonrpc":"2.0","id":'.length;
const INDEX = /^\d{1,9}$/;

/** Packs calls into a JSON-RPC batch, in which each goes by its position. No value is parsed. */
export const rpcPacking: Packing = {
  pack(_, bodies) {
    let batch = '';
    bodies.forEach((body, index) => {
      const text = viewOf(body);
      const rest = text.slice(text.indexOf(',', ID_START));
      batch += `${index === 0 ? '[' : ','}${text.slice(0, ID_START)}${index}${rest}`;
    });
    return bytesOf(`${batch}]`);
  },

  unpack(calls: readonly RpcCall[], { status, headers, body }) {
    const items = status === 200 ? itemsOf(viewOf(body)) : undefined;
    if (!items) return undefined;
    const answers = calls.map((): Answer | undefined => undefined);
    for (const item of items) {
      const id = memberOf(item, 'id');
      const index = id && INDEX.test(id.text) ? Number(id.text) : -1;
      const rpc = calls[index]?.rpc;
      if (!id || !rpc) continue;
      const text = item.slice(0, id.start) + sentId(rpc.id) + item.slice(id.start + id.text.length);
      const error = rpc.version === '1.0' ? parseReply(item)?.error : undefined;
      answers[index] = { status: error ? statusOf(rpc, error) : 200, headers, body: bytesOf(text) };
    }
    // geth turns down a batch over its limit with one error, under the id of the first call.
    const isTurnedDown =
      items.length < Math.min(2, calls.length) && !items[0]?.includes('"result"');
    return isTurnedDown ? undefined : answers;
  },
};
