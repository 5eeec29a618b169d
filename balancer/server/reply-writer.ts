import { STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import { pipeline, Readable, type Duplex } from 'node:stream';
import { constants, createGzip } from 'node:zlib';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import type { Reply, Reservation } from '../proxy/incoming.js';
import type { Trace } from '../proxy/trace.js';

/** Below this, compressing saves less time on the wire than it takes. */
const COMPRESS_FROM_BYTES = 32 * 2 ** 10;
const GZIP_BYTES = 512 * 2 ** 10;
const GZIP_OPTIONS = { level: constants.Z_BEST_SPEED, chunkSize: 64 * 2 ** 10 };
const ACCEPTS_GZIP = /\bgzip\b(?! *; *q=0(\.0*)? *(,|$))/i;
const COMPRESSIBLE = /json|^text\/(?!event-stream)|javascript|xml/;

/** An answer's headers, with the balancer's own in place of the node's CORS headers. */
export function replyHeaders(
  { answer, refusal }: Reply,
  trace: Trace,
  corsHeaders: readonly string[] | undefined,
): string[] {
  const headers = ['x-request-id', trace.id];
  const given = answer.headers;
  for (let index = 0; index < given.length; index += 2) {
    const name = given[index] as string;
    if (!name.startsWith('access-control-')) headers.push(name, given[index + 1] as string);
  }
  if (trace.height >= 0) headers.push('x-chainvane-height', String(trace.height));
  if (corsHeaders) headers.push(...corsHeaders);
  if (refusal) {
    headers.push('cache-control', 'no-store');
    if (refusal.retryAfter !== undefined) headers.push('retry-after', String(refusal.retryAfter));
    if (refusal.status === 401) headers.push('www-authenticate', 'Bearer');
  }
  return headers;
}

/** Sends a reply. A large one is compressed on zlib's threads, if there is memory for that. */
export function writeReply(
  response: ServerResponse,
  { answer, stream }: Reply,
  headers: string[],
  memory: Reservation,
): void {
  const { status, body } = answer;
  const isLarge = stream !== undefined || body.length >= COMPRESS_FROM_BYTES;
  // A stream that fails destroys the response, so a part is never passed off as the whole.
  if (isLarge && mayCompress(response.req, answer) && memory.grow(GZIP_BYTES)) {
    response.writeHead(status, asCompressed(headers));
    pipeline(stream ?? Readable.from(body), createGzip(GZIP_OPTIONS), response, () => undefined);
  } else if (stream) pipeline(stream, response.writeHead(status, headers), () => undefined);
  else {
    if (status !== 204 && status !== 304 && response.req.method !== 'HEAD') {
      headers.push('content-length', String(body.length));
    }
    response.writeHead(status, headers).end(body);
  }
}

function mayCompress({ headers }: IncomingMessage, answer: Answer): boolean {
  return (
    answer.status === 200 &&
    ACCEPTS_GZIP.test(headers['accept-encoding'] ?? '') &&
    COMPRESSIBLE.test(headerOf(answer, 'content-type') ?? '') &&
    headerOf(answer, 'content-encoding') === undefined &&
    !headerOf(answer, 'cache-control')?.includes('no-transform')
  );
}

function asCompressed(plain: readonly string[]): string[] {
  const headers = ['content-encoding', 'gzip', 'vary', 'accept-encoding'];
  for (let index = 0; index < plain.length; index += 2) {
    const [name, value] = plain.slice(index, index + 2) as [string, string];
    // A strong tag names exact bytes, which these no longer are.
    if (name === 'etag') headers.push(name, value.replace(/^"/, 'W/"'));
    else if (name !== 'content-length') headers.push(name, value);
  }
  return headers;
}

/** Turns down an upgrade, whose socket Node.js has handed over with no response to write to. */
export function refuseUpgrade(
  socket: Duplex,
  status: number,
  headers: readonly string[] = [],
  body: Buffer = Buffer.alloc(0),
): void {
  const fields = [...headers, 'content-length', String(body.length), 'connection', 'close'];
  const lines = fields.map((part, index) => (index % 2 === 0 ? `${part}: ` : `${part}\r\n`));
  socket.on('error', () => socket.destroy());
  socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\n${lines.join('')}\r\n`);
  socket.end(body, () => socket.destroy());
}
