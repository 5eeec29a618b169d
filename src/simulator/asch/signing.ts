import { digest } from '../chain/digest.js';
import type { Submitted } from '../chain/transaction-index.js';
import type { NodeState } from '../node-state.js';
import { addressOf, aschTime, keysOf } from './network.js';
import { fieldsOf, refuse, requiredText, type Fields } from './route.js';

/** Arguments come as a list, as JSON text, or on 1.3 as an amount and a recipient. */
function argsOf({ args, amount, recipientId }: Fields): unknown[] {
  const list: unknown = typeof args === 'string' ? JSON.parse(args) : args;
  return Array.isArray(list) ? list : [amount, recipientId];
}

/** Reads a transaction that the client signed. The signature must be there, but is not checked. */
export function readSigned(value: unknown): Submitted {
  const fields = fieldsOf(value);
  const { id, type, timestamp, senderId, senderPublicKey, message } = fields;
  const signature = fields.signature ?? fieldsOf(fields.signatures)[0];
  if (typeof signature !== 'string' || typeof senderPublicKey !== 'string') {
    refuse('Invalid transaction body');
  }
  return {
    id: typeof id === 'string' ? id : digest(signature),
    type: Number(type),
    timestamp: Number(timestamp),
    senderId: typeof senderId === 'string' ? senderId : addressOf(senderPublicKey),
    senderPublicKey,
    signature,
    message: typeof message === 'string' ? message : '',
    args: argsOf(fields),
  };
}

/** Signs for the client. The id covers the second, so a later repeat is a second transaction. */
export function signFor(node: NodeState, body: Fields): Submitted {
  const { publicKey } = keysOf(requiredText(body.secret, 'secret'));
  const timestamp = Math.floor(aschTime(node.now()));
  const signature = digest(timestamp, JSON.stringify(body));
  return readSigned({ type: 0, ...body, timestamp, senderPublicKey: publicKey, signature });
}
