import type { ChainRequest } from '../call.js';
import { NO_ENVELOPE, requestText } from '../jsonrpc/envelope.js';
import { bytesOf } from '../jsonrpc/json-text.js';
import type { RpcCall } from '../jsonrpc/rpc-call.js';
import type { Method } from './methods.js';

export interface EvmCall extends RpcCall {
  method: Method;
  /** How far below the served height its oldest block was on arrival. Negative when above it. */
  depth?: number;
  /** It names `earliest`, which is whatever block a node starts at. */
  isEarliest?: boolean;
}

/** Makes a call that the adapter needs in order to answer a client's. No rules apply to it. */
export type MakePart = (method: string, params: readonly string[]) => EvmCall;

const HEADERS = { 'content-type': 'application/json' };

/** A request that did not come over HTTP. */
export class RpcPost implements ChainRequest {
  readonly method = 'POST';
  readonly url = '/';
  readonly headers = HEADERS;

  constructor(readonly body: Buffer) {}
}

/** One that the adapter makes for itself about a new block, to which no client's rules apply. */
export class OwnPost extends RpcPost {
  constructor(method: string, params: string) {
    super(bytesOf(requestText(NO_ENVELOPE, method, params)));
  }
}
