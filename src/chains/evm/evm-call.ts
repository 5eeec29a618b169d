import type { Call, ChainRequest } from '../call.js';
import type { Method } from './methods.js';
import type { RpcRequest } from './rpc-request.js';

export interface EvmCall extends Call {
  /** The JSON text of the client's id. Absent in a notification. */
  id: string | undefined;
  /** Absent for a preflight, and for a call that could not be read. */
  rpc?: RpcRequest;
  method?: Method;
  /** How far below the served height its block was on arrival. Negative when above it. */
  depth?: number;
}

const HEADERS = { 'content-type': 'application/json' };

/** A request that did not come over HTTP. */
export class RpcPost implements ChainRequest {
  readonly method = 'POST';
  readonly url = '/';
  readonly headers = HEADERS;

  constructor(readonly body: Buffer) {}
}

/** One that the adapter makes for itself, to which the rules for clients do not apply. */
export class OwnPost extends RpcPost {}
