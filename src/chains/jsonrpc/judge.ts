import type { Verdict } from '../adapter.js';
import type { Answer } from '../answer.js';
import type { RpcError } from './envelope.js';
import { viewOf } from './json-text.js';
import { addressTo, replyOf, type RpcReply } from './reply.js';
import type { RpcCall } from './rpc-call.js';

/** Everything that may come before the result or the error, and then which of them it is. */
const START =
  /^\s*\{\s*(?:"(?:jsonrpc|id|error|result)"\s*:\s*(?:"[^"]*"|[\w.+-]+)\s*,\s*){0,3}?"(result|error)"\s*:\s*[[{"]/;
const START_BYTES = 512;

/**
 * Judges an answer by its JSON-RPC reply, under whatever HTTP status it came, and gives it the
 * client's id. An answer with no reply in it is judged here, by its status.
 */
export function judgeRpc(
  { rpc }: RpcCall,
  answer: Answer,
  judgeReply: (reply: RpcReply) => Verdict,
): Verdict {
  const reply = replyOf(answer);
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

/** For `Verdict.error`. */
export const errorKey = ({ code, message }: RpcError): string => `${code} ${message.slice(0, 200)}`;

/** Judges an answer too large to hold. An error of that size holds the caller's own data. */
export function judgeRpcStart({ status, body }: Answer): Verdict {
  const opens = START.exec(viewOf(body.subarray(0, START_BYTES)))?.[1];
  if (opens === 'error') return { outcome: 'caller-fault' };
  return { outcome: opens && status === 200 ? 'good' : 'node-fault' };
}
