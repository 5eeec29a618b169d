import { itemsOf, MAX_DEPTH, membersOf, stringOf, valueOf } from './json-text.js';

/** One JSON-RPC call. The id and the parameters are JSON texts, as the client wrote them. */
export interface RpcRequest {
  /** Absent in a notification. */
  readonly id: string | undefined;
  readonly method: string;
  readonly params: readonly string[];
  /** Set in place of `params` when they are given by name. */
  readonly namedParams?: string;
}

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

/** A fault in a call. It is returned rather than thrown, since clients can cause it at will. */
export class RpcError {
  constructor(
    readonly code: number,
    readonly message: string,
    readonly id = 'null',
  ) {}
}

export type Parsed = RpcRequest | RpcError;

/** Some nodes trim or fold names, which would let an odd spelling past a rule. */
const METHOD_NAME = /^[a-z][\w.-]{0,127}$/i;
const ID = /^["\dn-]/;
const ENVELOPE = ['id', 'method', 'params', 'jsonrpc'];

const invalid = (message: string, id?: string): RpcError =>
  new RpcError(codes.invalidRequest, message, id);

export function parseRequests(text: string, maxBatch: number): Parsed | Parsed[] {
  const items = itemsOf(text);
  if (items && items.length > maxBatch) {
    return invalid(`A batch may hold at most ${maxBatch} calls`);
  }
  if (valueOf(text) === undefined) return new RpcError(codes.parseError, 'The body is not JSON');
  if (items?.length === 0) return invalid('A batch must hold at least one call');
  return items ? items.map(parseRequest) : parseRequest(text);
}

/**
 * The texts at `keys` of an object. Undefined when nodes could disagree on them: some take the
 * first of two equal keys and some the last, and those written in Go ignore case.
 */
export function pick(object: string, keys: readonly string[]): (string | undefined)[] | undefined {
  const members = membersOf(object);
  if (!members) return undefined;
  const texts = keys.map((): string | undefined => undefined);
  for (const { key, text } of members) {
    const index = keys.indexOf(key);
    if (index < 0 ? mayPassFor(key, keys) : texts[index] !== undefined) return undefined;
    if (index >= 0) texts[index] = text;
  }
  return texts;
}

function mayPassFor(key: string, keys: readonly string[]): boolean {
  return /[^ -~]/.test(key) || keys.some((known) => known.toLowerCase() === key.toLowerCase());
}

function parseRequest(text: string): Parsed {
  const envelope = pick(text, ENVELOPE);
  if (!envelope) {
    return invalid(
      `A call must be an object with each key once, in lower case, at most ${MAX_DEPTH} levels deep`,
    );
  }
  const [id, methodText, params = 'null'] = envelope;
  if (id !== undefined && !ID.test(id)) return invalid('An id must be a string, a number or null');
  const method = stringOf(methodText);
  if (method === undefined || !METHOD_NAME.test(method)) {
    return invalid('A call must have a method name of letters, digits and underscores', id);
  }
  if (params.startsWith('{')) return { id, method, params: [], namedParams: params };
  const items = params === 'null' ? [] : itemsOf(params);
  return items ? { id, method, params: items } : invalid('params must be an array or object', id);
}

/** Nodes get an envelope written here, so that they read the same call as the balancer did. */
export function requestText(id: string, method: string, params: string): string {
  return `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}`;
}

export function listText(items: readonly string[]): string {
  return `[${items.join(',')}]`;
}
