import { MAIN } from '../adapter.js';
import type { Answer } from '../answer.js';
import type { Batch, Call, CallKind, ChainRequest, RequestHeaders } from '../call.js';
import type { Refusal } from '../refusal.js';
import { codes, NO_ENVELOPE, requestText, RpcError, sentId, type Envelope } from './envelope.js';
import { bytesOf, listText } from './json-text.js';
import { addressTo, errorAnswer, joinAnswers, joinInPieces } from './reply.js';
import {
  parseRequests,
  type ParsedRequest,
  type ParseOptions,
  type RpcRequest,
} from './request.js';

/** A call that was read well. No other kind is ever sent to a node, judged or packed. */
export interface RpcCall extends Call {
  readonly rpc: RpcRequest;
}

const NOT_POST: Refusal = { code: 'not-post', status: 405, message: 'Send JSON-RPC with POST' };
const HEADERS = ['content-type', 'application/json', 'accept-encoding', 'identity'];
const MAX_CACHE_KEY = 16_384;
const LONG_PARAMETER = 2 ** 18;

const REFUSAL_CODES: Record<string, number> = {
  denied: codes.methodNotFound,
  'rate-limited': codes.limitExceeded,
  'over-budget': codes.limitExceeded,
  'answer-too-large': codes.limitExceeded,
  // Libraries retry most server errors by themselves, but not this one.
  'outcome-unknown': codes.invalidInput,
};

/** Reads a single call or a batch. `toCall` sees only valid calls; the rest are answered here. */
export function classifyRpc(
  request: ChainRequest,
  options: ParseOptions,
  toCall: (rpc: RpcRequest) => RpcCall,
): Call | Batch | Refusal {
  if (request.method !== 'POST') return NOT_POST;
  const classifyOne = (rpc: ParsedRequest): Call => {
    if (!('error' in rpc)) return toCall(rpc);
    const [route, answer] = ['invalid', errorAnswer(rpc, rpc.error)];
    return { kind: 'timeless', ledger: MAIN, route, names: [route], request, answer };
  };
  const parsed = parseRequests(request.body ?? Buffer.alloc(0), options);
  if (!Array.isArray(parsed)) return classifyOne(parsed);
  return { kind: 'batch', calls: parsed.map(classifyOne), join: joinAnswers, joinInPieces };
}

/** One JSON text, or the text of each item of a list. */
type Params = string | readonly string[];

const textOf = (params: Params): string => (typeof params === 'string' ? params : listText(params));

/** What to send to a node for this call, perhaps with other parameters, as a `pin` must give. */
export function bodyOf(rpc: RpcRequest, params: Params): Buffer {
  const isLong = typeof params !== 'string' && params.some(({ length }) => length > LONG_PARAMETER);
  if (!isLong) return bytesOf(requestText(rpc, rpc.method, textOf(params)));
  // Each is written straight into the body, since one text of them all would be a second copy.
  const start = requestText(rpc, rpc.method, '[').slice(0, -1);
  const texts = [...params.flatMap((text, index) => [index > 0 ? ',' : start, text]), ']}'];
  const body = Buffer.allocUnsafe(texts.reduce((sum, { length }) => sum + length, 0));
  texts.reduce((at, text) => at + body.write(text, at, 'latin1'), 0);
  return body;
}

/** Its bytes are made only if they are sent, which those of a cached or pinned call are not. */
class RpcBody implements ChainRequest {
  readonly method = 'POST';

  constructor(
    readonly url: string,
    readonly headers: RequestHeaders,
    private readonly rpc: RpcRequest,
    private readonly params: Params,
  ) {}

  get body(): Buffer {
    return bodyOf(this.rpc, this.params);
  }
}

/** The least that a call needs, for the adapter to add to. Rules match its method in lower case. */
export function rpcCall(
  rpc: RpcRequest,
  { url, headers }: ChainRequest,
  kind: CallKind,
  route: string,
  params: Params = rpc.namedParams ?? rpc.params,
): RpcCall {
  return {
    kind,
    ledger: MAIN,
    route,
    names: [rpc.method.toLowerCase()],
    request: new RpcBody(url, headers, rpc, params),
    headers: HEADERS,
    // An id that was swapped must be swapped back, which cannot be done in a stream.
    whole: sentId(rpc.id) !== rpc.id,
    rpc,
  };
}

/** Lets equal calls share one answer, each under its own id. */
export function shareAnswers(call: RpcCall, params?: Params): void {
  const { rpc } = call;
  const text = textOf(params ?? rpc.namedParams ?? rpc.params);
  if (rpc.id === undefined || text.length > MAX_CACHE_KEY) return;
  call.cacheKey = rpc.version + rpc.method + text;
  call.adopt = (answer) => addressTo(rpc, answer);
}

/** Words a refusal as a JSON-RPC error. `fallback` is the envelope when no call was read. */
export function refuseRpc(
  { code, status, message }: Refusal,
  call?: Call,
  fallback: Envelope = NO_ENVELOPE,
): Answer {
  const rpc = (call as Partial<RpcCall> | undefined)?.rpc;
  const byStatus = status < 500 ? codes.invalidRequest : codes.unavailable;
  const words = rpc && code === 'denied' ? `${rpc.method} is denied by the balancer` : message;
  return errorAnswer(rpc ?? fallback, new RpcError(REFUSAL_CODES[code] ?? byStatus, words), status);
}
