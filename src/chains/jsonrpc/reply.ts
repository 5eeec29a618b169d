import { field, type Answer, type AnswerInPieces } from '../answer.js';
import { codes, RpcError, type Envelope } from './envelope.js';
import { bytesOf, Cursor, memberOf, valueOf, viewOf } from './json-text.js';

/** What a node said. `id` and `result` are JSON texts. Some gateways give errors with no id. */
export type RpcReply =
  | { readonly id: string; readonly result: string; readonly error?: undefined }
  | { readonly id: string | undefined; readonly result?: undefined; readonly error: RpcError };

const JSON_HEADERS = ['content-type', 'application/json'];
const NO_BODY = Buffer.alloc(0);
const [OPEN, COMMA, CLOSE] = [bytesOf('['), bytesOf(','), bytesOf(']')];

export const replyOf = ({ body }: Answer): RpcReply | undefined => parseReply(viewOf(body));

/** Undefined unless the text is one whole reply, of either version. */
export function parseReply(reply: string): RpcReply | undefined {
  let id: string | undefined;
  let result: string | undefined;
  let error: unknown;
  const cursor = new Cursor(reply, 'object');
  while (cursor.next()) {
    if (cursor.key === 'id') id = cursor.text;
    else if (cursor.key === 'result') result = cursor.text;
    else if (cursor.key === 'error') error = valueOf(cursor.text);
  }
  if (!cursor.isWhole) return undefined;
  const code = field(error, 'code');
  if (typeof code === 'number') {
    const message = field(error, 'message');
    const words = typeof message === 'string' ? message : '';
    return { id, error: new RpcError(code, words, field(error, 'data')) };
  }
  return id === undefined || result === undefined || error ? undefined : { id, result };
}

/** `result` is a JSON text. */
export function resultAnswer({ id, version }: Envelope, result: string): Answer {
  const text =
    version === '1.0'
      ? `{"result":${result},"error":null,"id":${id ?? 'null'}}`
      : `{"jsonrpc":"2.0","id":${id ?? 'null'},"result":${result}}`;
  return answerTo(id, 200, text);
}

export function errorAnswer(to: Envelope, error: RpcError, status = statusOf(to, error)): Answer {
  const { id, version } = to;
  const errorText = JSON.stringify(error);
  const text =
    version === '1.0'
      ? `{"result":null,"error":${errorText},"id":${id ?? 'null'}}`
      : `{"jsonrpc":"2.0","id":${id ?? 'null'},"error":${errorText}}`;
  return answerTo(id, status, text);
}

/** The HTTP status under which a node gives an error, outside a batch. */
export function statusOf({ version }: Envelope, { code }: RpcError): number {
  if (version === '2.0') return 200;
  return code === codes.invalidRequest ? 400 : code === codes.methodNotFound ? 404 : 500;
}

/** A notification, which has no id, is told nothing. */
function answerTo(id: string | undefined, status: number, text: string): Answer {
  return id === undefined
    ? { status: status === 200 ? 204 : status, headers: JSON_HEADERS, body: NO_BODY }
    : { status, headers: JSON_HEADERS, body: bytesOf(text) };
}

/** The same bytes under another id. */
export function addressTo(to: Envelope, answer: Answer): Answer {
  const { status, headers, body } = answer;
  if (to.id === undefined) return answerTo(undefined, status, '');
  const old = memberOf(viewOf(body), 'id');
  if (!old) {
    const message = `The node answered with HTTP ${status} and no JSON-RPC reply`;
    const error = replyOf(answer)?.error ?? new RpcError(codes.internalError, message);
    return errorAnswer(to, error, status);
  }
  return old.text === to.id ? answer : { status, headers, body: withId(body, old, to.id) };
}

/** A request or a reply, with another id in the place of its own. */
export function withId(body: Buffer, old: { start: number; end: number }, id: string): Buffer {
  return Buffer.concat([body.subarray(0, old.start), bytesOf(id), body.subarray(old.end)]);
}

/** The reply to a batch. Notifications have no part in it. */
export function joinInPieces(answers: readonly Answer[]): AnswerInPieces {
  const said = answers.map(({ body }) => body).filter(({ length }) => length > 0);
  if (said.length === 0) return { status: 204, headers: JSON_HEADERS, pieces: [] };
  return { status: 200, headers: JSON_HEADERS, pieces: listPieces(said) };
}

export function joinAnswers(answers: readonly Answer[]): Answer {
  const { status, headers, pieces } = joinInPieces(answers);
  return { status, headers, body: Buffer.concat(pieces) };
}

/** The JSON array of one or more items. */
export const listBytes = (items: readonly Buffer[]): Buffer => Buffer.concat(listPieces(items));

export function listPieces(items: readonly Buffer[]): Buffer[] {
  const pieces: Buffer[] = [];
  for (const item of items) pieces.push(pieces.length === 0 ? OPEN : COMMA, item);
  pieces.push(CLOSE);
  return pieces;
}
