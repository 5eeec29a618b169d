import { hash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import type { Answer } from './route.js';

const GZIP_THRESHOLD = 1024;

const EXPRESS_HEADERS = { 'x-powered-by': 'Express', 'access-control-allow-origin': '*' };
const ROUTED_HEADERS = Object.entries({
  ...EXPRESS_HEADERS,
  'x-frame-options': 'DENY',
  'content-security-policy': "frame-ancestors 'none'",
  'access-control-allow-headers':
    'Origin, Content-Length,  X-Requested-With, Content-Type, Accept, request-node-status',
  'access-control-allow-methods': 'GET, POST, OPTIONS, HEAD, PUT, DELETE',
  vary: 'Accept-Encoding',
}).flat();

export function sendPreflight(request: IncomingMessage, response: ServerResponse): void {
  response
    .writeHead(204, {
      ...EXPRESS_HEADERS,
      'access-control-allow-methods': 'GET,HEAD,PUT,PATCH,POST,DELETE',
      'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
    })
    .end();
}

/** Writes an answer as Asch's Express does: with CORS headers, a weak ETag, and gzip if large. */
export function sendAnswer(
  response: ServerResponse,
  answer: Answer,
  extraHeaders: readonly string[],
  cutOff: boolean,
): void {
  const asked = response.req.headers;
  const page = typeof answer.body === 'string' ? answer.body : undefined;
  const text = page ?? JSON.stringify(answer.body);
  const size = Buffer.byteLength(text);
  const etag = `W/"${size.toString(16)}-${hash('md5', text, 'base64').slice(0, 22)}"`;
  const headers = ROUTED_HEADERS.concat(extraHeaders, answer.headers ?? [], 'etag', etag);
  if (answer.status === 200 && asked['if-none-match'] === etag) {
    response.writeHead(304, headers).end();
    return;
  }
  const gzip = size >= GZIP_THRESHOLD && asked['accept-encoding']?.includes('gzip');
  const body = gzip ? gzipSync(text) : text;
  const type = page === undefined ? 'application/json' : 'text/html';
  headers.push('content-type', `${type}; charset=utf-8`);
  headers.push(...(gzip ? ['content-encoding', 'gzip'] : ['content-length', `${size}`]));
  response.writeHead(answer.status, headers);
  if (!cutOff) response.end(body);
  else response.write(Buffer.from(body).subarray(0, body.length / 2), () => response.destroy());
}
