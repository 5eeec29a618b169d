import type { Packing } from '../adapter.js';
import type { Answer } from '../answer.js';
import { sentId } from './envelope.js';
import { Cursor, memberOf, viewOf } from './json-text.js';
import { listBytes, parseReply, statusOf, withId } from './reply.js';
import type { RpcCall } from './rpc-call.js';

/** Every body was written by `requestText`, so its id starts here and ends at the next comma. */
const ID_START = '{"jsonrpc":"2.0","id":'.length;

/** The ids that calls go by in a batch: their own, or their positions if two of those are equal. */
function idsOf(calls: readonly RpcCall[]): { own: string[]; packed: string[] } {
  const own = calls.map(({ rpc }) => sentId(rpc.id));
  return { own, packed: new Set(own).size === own.length ? own : own.map((_, at) => `${at}`) };
}

/** Packs calls into a JSON-RPC batch, and slices its reply. No value is parsed. */
export const rpcPacking: Packing = {
  pack(calls: readonly RpcCall[], bodies) {
    const { own, packed } = idsOf(calls);
    if (own === packed) return listBytes(bodies);
    const renumber = (body: Buffer, index: number): Buffer =>
      withId(body, { start: ID_START, end: body.indexOf(',', ID_START) }, `${index}`);
    return listBytes(bodies.map(renumber));
  },

  unpack(calls: readonly RpcCall[], { status, headers, body }) {
    if (status !== 200) return undefined;
    const { own, packed } = idsOf(calls);
    const answers = calls.map((): Answer | undefined => undefined);
    const items = new Cursor(viewOf(body), 'array');
    let count = 0;
    for (; items.next(); count++) {
      const { text, start, end } = items;
      const id = memberOf(text, 'id');
      // Replies may come in any order, but seldom do.
      const index = id?.text === packed[count] ? count : packed.indexOf(id?.text ?? '');
      const rpc = calls[index]?.rpc;
      if (!id || !rpc) continue;
      const bytes = body.subarray(start, end);
      const error = rpc.version === '1.0' ? parseReply(text)?.error : undefined;
      answers[index] = {
        status: error ? statusOf(rpc, error) : 200,
        headers,
        body: own === packed ? bytes : withId(bytes, id, sentId(rpc.id)),
      };
    }
    // geth turns down a batch over its limit with one error, under the id of the first call.
    const isTurnedDown = count < Math.min(2, calls.length) && !body.includes('"result"');
    return items.isWhole && !isTurnedDown ? answers : undefined;
  },
};
