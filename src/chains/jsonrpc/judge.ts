import type { Verdict } from '../adapter.js';
import type { Answer } from '../answer.js';
import type { RpcError } from './envelope.js';
import { viewOf } from './json-text.js';
import { addressTo, parseReply, replyOf, type RpcReply } from './reply.js';
import type { RpcCall } from './rpc-call.js';

/** Everything that may come before the result or the error, and then which of them it is. */
const START =
  /^\s*\{\s*(?:"(?:jsonrpc|id|error|result)"\s*:\s*(?:"[^"]*"|[\w.+-]+)\s*,\s*){0,3}?"(result|error)"\s*:\s*[[{"]/;
/** The result's last character, and everything that may come after it. */
const END = /([\]}"])((?:\s*,\s*"(?:jsonrpc|id|error)"\s*:\s*(?:"[^"]*"|[\w.+-]+)){0,3}\s*\}\s*)$/;
const ENVELOPE_BYTES = 512;
/** To read more would hold up other requests for over ten milliseconds. */
const READ_IN_FULL_BYTES = 4 * 2 ** 20;
const FIRST_BYTES = 256 * 2 ** 10;

/**
 * Judges an answer by its JSON-RPC reply, under whatever HTTP status it came, and gives it the
 * client's id. An answer with no reply in it is judged here, by its status. The result of
 * a read of over 4 MB is given as its first 256 KB.
 */
export function judgeRpc(
  { rpc, kind }: RpcCall,
  answer: Answer,
  judgeReply: (reply: RpcReply) => Verdict,
): Verdict {
  const isLong = kind === 'read' && answer.body.length > READ_IN_FULL_BYTES;
  const reply = (isLong ? readByEnds(answer.body) : undefined) ?? replyOf(answer);
  if (reply) {
    const verdict = judgeReply(reply);
    if (verdict.answer || (rpc.id !== undefined && reply.id === rpc.id)) return verdict;
    return { ...verdict, answer: addressTo(rpc, answer) };
  }
  const { status } = answer;
  // One node's limits on size are not another's, so these are the caller's only if two agree.
  const isAboutRequest = status === 400 || status === 413 || status === 431;
  const wasTurnedAway = status >= 400 && status < 500;
  const bodiless = { status: isAboutRequest ? status : 502, headers: [], body: Buffer.alloc(0) };
  return {
    outcome: isAboutRequest ? 'node-error' : wasTurnedAway ? 'refused' : 'node-fault',
    error: `HTTP ${status}`,
    answer: addressTo(rpc, bodiless),
  };
}

/** Undefined unless the body starts a result, and ends by closing both that and the reply. */
function readByEnds(body: Buffer): RpcReply | undefined {
  const first = viewOf(body.subarray(0, FIRST_BYTES));
  const [start = '', key] = START.exec(first.slice(0, ENVELOPE_BYTES)) ?? [];
  const [, closer, after] = END.exec(viewOf(body.subarray(-ENVELOPE_BYTES))) ?? [];
  if (key !== 'result' || !['[]', '{}', '""'].includes(`${start.at(-1)}${closer}`))
    return undefined;
  const reply = parseReply(`${start}${closer}${after}`);
  return reply?.result ? { id: reply.id, result: first.slice(start.length - 1) } : undefined;
}

/** For `Verdict.error`. */
export const errorKey = ({ code, message }: RpcError): string => `${code} ${message.slice(0, 200)}`;

/** Judges an answer too large to hold. An error of that size holds the caller's own data. */
export function judgeRpcStart({ status, body }: Answer): Verdict {
  const opens = START.exec(viewOf(body.subarray(0, ENVELOPE_BYTES)))?.[1];
  if (opens === 'error') return { outcome: 'caller-fault' };
  return { outcome: opens && status === 200 ? 'good' : 'node-fault' };
}
