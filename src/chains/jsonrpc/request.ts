import { checkJsonLimits } from '../json-limits.js';
import { codes, NO_ENVELOPE, RpcError, type Envelope } from './envelope.js';
import { itemsOf, pick, stringOf, valueOf, viewOf, withoutLongStrings } from './json-text.js';

/** One JSON-RPC call. The parameters are JSON texts, as the client wrote them. */
export interface RpcRequest extends Envelope {
  readonly method: string;
  readonly params: readonly string[];
  /** The whole object, in place of `params`, when they are given by name. */
  readonly namedParams: string | undefined;
}

export interface InvalidRequest extends Envelope {
  readonly error: RpcError;
}

export type ParsedRequest = RpcRequest | InvalidRequest;

export interface ParseOptions {
  readonly maxBatch: number;
  /** How to read a call that does not say `"jsonrpc":"2.0"`. */
  readonly defaultVersion: Envelope['version'];
}

/** Some nodes trim or fold names, which would let an odd spelling past a rule. */
const METHOD_NAME = /^[a-z][\w.-]{0,127}$/i;
const ID = /^["\dn-]/;
const KEYS = ['id', 'method', 'params', 'jsonrpc'];

function invalid(
  message: string,
  to: Envelope,
  code: number = codes.invalidRequest,
): InvalidRequest {
  return { id: to.id ?? 'null', version: to.version, error: new RpcError(code, message) };
}

/** Reads the body of a request. An array is a batch. */
export function parseRequests(
  body: Buffer,
  { maxBatch, defaultVersion }: ParseOptions,
): ParsedRequest | ParsedRequest[] {
  const unread = { ...NO_ENVELOPE, version: defaultVersion };
  // This comes first, because the limits are what bounds the memory that parsing takes.
  const tooComplex = checkJsonLimits(body);
  if (tooComplex) return invalid(tooComplex.message, unread);
  const text = viewOf(body);
  // Only its shape is needed, and parsing would copy every string.
  const value = valueOf(withoutLongStrings(text));
  if (value === undefined) return invalid('The body is not JSON', unread, codes.parseError);
  if (!Array.isArray(value)) return parseRequest(text, unread);
  if (value.length === 0) return invalid('A batch must hold at least one call', unread);
  if (value.length > maxBatch) return invalid(`A batch may hold at most ${maxBatch} calls`, unread);
  return (itemsOf(text) ?? []).map((item) => parseRequest(item, unread));
}

function parseRequest(text: string, unread: Envelope): ParsedRequest {
  const texts = pick(text, KEYS);
  if (!texts) return invalid('A call must be an object with each key once, in lower case', unread);
  const [writtenId, methodText, params = 'null', versionText] = texts;
  if (writtenId !== undefined && !ID.test(writtenId)) {
    return invalid('An id must be a string, a number or null', unread);
  }
  const version = versionText === '"2.0"' ? '2.0' : unread.version;
  // Nodes that speak 1.0 answer a call that has no id, too.
  const id = version === '1.0' ? (writtenId ?? 'null') : writtenId;
  const method = stringOf(methodText);
  if (method === undefined || !METHOD_NAME.test(method)) {
    const message = 'A call must have a method name of letters, digits and underscores';
    return invalid(message, { id, version });
  }
  if (params.startsWith('{')) return { id, version, method, params: [], namedParams: params };
  const items = params === 'null' ? [] : itemsOf(params);
  if (!items) return invalid('params must be an array or object', { id, version });
  return { id, version, method, params: items, namedParams: undefined };
}

/**
 * The texts of a method's leading parameters, whether they came by position or by these names.
 * Undefined when a name is repeated or in another letter case, so that nodes could disagree.
 */
export function paramsOf(
  { params, namedParams }: RpcRequest,
  names: readonly string[],
): readonly (string | undefined)[] | undefined {
  return namedParams === undefined ? params : pick(namedParams, names);
}
