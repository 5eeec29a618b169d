// Which of a client's headers reach a node, and which of them can change its answer.
import type { Answer } from '../../src/chains/answer.js';
import type { Call, RequestHeaders } from '../../src/chains/call.js';
import { HOP_BY_HOP, namedInConnection } from '../upstream/answer-headers.js';
import type { UpstreamNode } from '../upstream/node.js';

/** Nodes honour these, so they could turn an allowed request into a denied one. */
const UNTRUSTED = [
  'x-http-method-override',
  'x-http-method',
  'x-method-override',
  'x-original-url',
  'x-rewrite-url',
  'x-forwarded-for',
  'x-forwarded-host',
  'x-forwarded-proto',
  'x-real-ip',
  'forwarded',
];

const NOT_SENT = new Set([
  ...HOP_BY_HOP,
  ...UNTRUSTED,
  'host',
  'content-length',
  'expect',
  // Answers are judged by their body, so nodes send them plain, and the server compresses them.
  'accept-encoding',
  'x-chainvane-min-height',
  'x-chainvane-wait',
]);

/** All that a third party is told. Any other header may be a credential. */
const FOR_THIRD_PARTIES = new Set(['accept', 'content-type', 'user-agent']);

/** Known to name no caller and to change no answer, unless that answer says so in `Vary`. */
const HARMLESS = new Set([
  ...NOT_SENT,
  'accept-language',
  'baggage',
  'cache-control',
  'dnt',
  'pragma',
  'priority',
  'referer',
  'sec-ch-ua',
  'sec-ch-ua-mobile',
  'sec-ch-ua-platform',
  'sec-fetch-dest',
  'sec-fetch-mode',
  'sec-fetch-site',
  'sentry-trace',
  'traceparent',
  'tracestate',
  'user-agent',
  'x-amzn-trace-id',
  'x-request-id',
]);

/** With these the answer is a part, or is one caller's own. */
const NEVER_SHARED = new Set([
  'authorization',
  'cookie',
  'if-match',
  'if-modified-since',
  'if-none-match',
  'if-range',
  'if-unmodified-since',
  'range',
  'x-api-key',
]);

function hasName(pairs: readonly string[], name: string): boolean {
  for (let index = 0; index < pairs.length; index += 2) if (pairs[index] === name) return true;
  return false;
}

/** The node's own headers, then the adapter's, then those of the client that they leave. */
export function headersToSend(call: Call, address: string, node: UpstreamNode): string[] {
  const { isThirdParty } = node;
  const headers = node.link.headers.concat(call.headers ?? []);
  if (!isThirdParty && !hasName(headers, 'x-forwarded-for')) {
    headers.push('x-forwarded-for', address);
  }
  const received = call.request.headers;
  const hopByHop = namedInConnection(received.connection);
  for (const name in received) {
    const value = received[name];
    if (typeof value !== 'string') continue;
    if (isThirdParty ? !FOR_THIRD_PARTIES.has(name) : NOT_SENT.has(name)) continue;
    const isWithheld = hopByHop?.includes(name) === true || call.withheldHeaders?.includes(name);
    if (!isWithheld && !hasName(headers, name)) headers.push(name, value);
  }
  return headers;
}

/** The headers that could change an answer, as one text. Undefined if it must not be shared. */
export function variantOf(headers: RequestHeaders): string | undefined {
  // A header that is named here does not reach the node, so its value would be a false key.
  const { connection } = headers;
  let variant = connection === undefined || connection === 'keep-alive' ? '' : `${connection}\n`;
  for (const name in headers) {
    const value = headers[name];
    if (value === undefined || HARMLESS.has(name)) continue;
    if (NEVER_SHARED.has(name)) return undefined;
    if (name !== 'accept' || value !== '*/*') variant += `${name}:${value.toString()}\n`;
  }
  return variant;
}

/** Whether the node meant the answer for anyone whose request has the same variant. */
export function isShareable({ headers }: Answer): boolean {
  for (let index = 0; index < headers.length; index += 2) {
    const name = headers[index];
    const value = headers[index + 1] ?? '';
    if (name === 'set-cookie') return false;
    if (name === 'cache-control' && /private|no-store|no-cache/i.test(value)) return false;
    if (
      name === 'vary' &&
      value
        .toLowerCase()
        .split(/\s*,\s*/)
        .some(isOutsideVariant)
    ) {
      return false;
    }
  }
  return true;
}

function isOutsideVariant(name: string): boolean {
  return name === '*' || name === 'x-forwarded-for' || (HARMLESS.has(name) && !NOT_SENT.has(name));
}
