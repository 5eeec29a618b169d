import { field, headerOf, type Answer } from '../answer.js';
import type { Refusal } from '../refusal.js';
import { bytesOf, memberOf, membersOf, valueOf, viewOf } from './json-text.js';
import { codes, RpcError } from './rpc-request.js';

/** What a node said. `id` and `result` are JSON texts. */
export type Reply =
  | { readonly id: string; readonly result: string; readonly error?: undefined }
  | { readonly id: string; readonly result?: undefined; readonly error: RpcError };

const JSON_HEADERS = ['content-type', 'application/json'];
const NO_BODY = Buffer.alloc(0);
const [OPEN, COMMA, CLOSE] = [bytesOf('['), bytesOf(','), bytesOf(']')];

const REFUSAL_CODES: Record<string, number> = {
  denied: codes.methodNotFound,
  'rate-limited': codes.limitExceeded,
  'answer-too-large': codes.limitExceeded,
  // Libraries retry most server errors by themselves, but not this one.
  'outcome-unknown': codes.invalidInput,
};

/** Undefined unless the body is one whole JSON-RPC reply. */
export function replyOf({ body }: Answer): Reply | undefined {
  let id: string | undefined;
  let result: string | undefined;
  let error: unknown;
  for (const { key, text } of membersOf(viewOf(body)) ?? []) {
    if (key === 'id') id = text;
    else if (key === 'result') result = text;
    else if (key === 'error') error = valueOf(text);
  }
  if (id === undefined) return undefined;
  const code = field(error, 'code');
  if (typeof code === 'number') {
    return { id, error: new RpcError(code, String(field(error, 'message'))) };
  }
  return result === undefined ? undefined : { id, result };
}

export function resultAnswer(
  id: string,
  result: string,
  headers: readonly string[] = JSON_HEADERS,
): Answer {
  return { status: 200, headers, body: bytesOf(`{"jsonrpc":"2.0","id":${id},"result":${result}}`) };
}

export function errorAnswer({ code, message, id }: RpcError, status = 200): Answer {
  const error = JSON.stringify({ code, message });
  const body = bytesOf(`{"jsonrpc":"2.0","id":${id},"error":${error}}`);
  return { status, headers: JSON_HEADERS, body };
}

export function refusalAnswer({ code, status, message }: Refusal, id?: string): Answer {
  // Libraries make a new filter when they see the error that a node gives for an expired one.
  if (code === 'session-gone') {
    const gone = 'filter not found: the node that held it is gone, or it expired';
    return errorAnswer(new RpcError(codes.invalidInput, gone, id));
  }
  const byStatus = status < 500 ? codes.invalidRequest : codes.unavailable;
  return errorAnswer(new RpcError(REFUSAL_CODES[code] ?? byStatus, message, id), status);
}

/** The same bytes under another id. A notification, which has none, is told nothing. */
export function addressTo(id: string | undefined, answer: Answer): Answer {
  const { status, headers, body } = answer;
  if (id === undefined) return { status: status === 200 ? 204 : status, headers, body: NO_BODY };
  const old = memberOf(viewOf(body), 'id');
  if (!old) {
    const message = `The node answered with HTTP ${status} and no JSON-RPC reply`;
    return errorAnswer(new RpcError(codes.internalError, message, id), status);
  }
  if (old.text === id) return answer;
  const after = body.subarray(old.start + old.text.length);
  return {
    status,
    headers,
    body: Buffer.concat([body.subarray(0, old.start), bytesOf(id), after]),
  };
}

export function joinAnswers(answers: readonly Answer[]): Answer {
  const origin = 'access-control-allow-origin';
  const allowed = answers.map((answer) => headerOf(answer, origin)).find(Boolean);
  const headers = allowed ? [...JSON_HEADERS, origin, allowed] : JSON_HEADERS;
  const parts = answers.flatMap(({ body }) => (body.length > 0 ? [COMMA, body] : []));
  if (parts.length === 0) return { status: 204, headers, body: NO_BODY };
  parts[0] = OPEN;
  parts.push(CLOSE);
  return { status: 200, headers, body: Buffer.concat(parts) };
}
