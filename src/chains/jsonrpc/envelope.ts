/** What a reply must share with its request. */
export interface Envelope {
  /** The JSON text of the id, as the client wrote it. Absent in a notification. */
  readonly id: string | undefined;
  /** A 1.0 reply holds both `result` and `error`, and gives an error under an HTTP error status. */
  readonly version: '1.0' | '2.0';
}

/** For a reply to a request that could not be read. */
export const NO_ENVELOPE: Envelope = { id: 'null', version: '2.0' };

export const codes = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  invalidInput: -32000,
  unavailable: -32002,
  limitExceeded: -32005,
} as const;

/** A JSON-RPC error. It is returned rather than thrown, since clients can cause it at will. */
export class RpcError {
  constructor(
    readonly code: number,
    readonly message: string,
    readonly data?: unknown,
  ) {}
}

const PLAIN_ID = /^(?:0|[1-9]\d{0,14}|"[\w.:-]{1,128}")$/;

/** The id that a node is sent: the client's own, if it is of a kind that all nodes echo unchanged. */
export function sentId(id: string | undefined): string {
  return id !== undefined && PLAIN_ID.test(id) ? id : '1';
}

/** Nodes get an envelope written here, so that they read the same call as the balancer did. */
export function requestText({ id, version }: Envelope, method: string, params: string): string {
  return `{"jsonrpc":"${version}","id":${sentId(id)},"method":"${method}","params":${params}}`;
}
