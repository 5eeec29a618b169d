import type { Outcome, Verdict } from '../adapter.js';
import type { Answer } from '../answer.js';
import { quantityOf } from './block-ref.js';
import type { EvmCall } from './evm-call.js';
import { publicFilterId } from './filter-id.js';
import { memberOf, stringOf } from './json-text.js';
import { MEMPOOL, type Mempool } from './mempool.js';
import { addressTo, replyOf, resultAnswer } from './rpc-answer.js';
import { codes, type RpcError } from './rpc-request.js';
import { transactionHash } from './transaction-hash.js';

export interface JudgeSettings {
  readonly finalityDepth: number;
  readonly mempool: Mempool;
}

const REVERTED = 3;
const HISTORY_PRUNED = 4444;
const PRUNED =
  /missing trie node|pruned|(historical )?state .*(is not |un)available|no state available/i;
const NO_SUCH_BLOCK =
  /(header|block|resource)( for hash)? not found|unknown block|BlockOutOfRange|beyond current head/i;
const NO_SUCH_TRANSACTION = /transaction .*not found/i;
const THROTTLED = /rate.?limit|too many requests|request (rate|count) exceeded/i;
const ALREADY_KNOWN = /already.?known|^known transaction|already imported|already in mempool/i;

export function judge(
  call: EvmCall,
  answer: Answer,
  node: string,
  settings: JudgeSettings,
): Verdict {
  if (!call.rpc) return { outcome: answer.status >= 500 ? 'node-fault' : 'good' };
  const reply = replyOf(answer);
  if (!reply) return judgeBroken(call, answer);

  const verdict = reply.error
    ? judgeError(call, reply.error, settings)
    : judgeResult(call, reply.result, settings);
  if (call.fixed) verdict.fixedAt = call.height;
  if (verdict.claims === MEMPOOL) {
    settings.mempool.accepted(stringOf(verdict.result ?? reply.result) ?? '', node);
  }
  if (verdict.result !== undefined) {
    verdict.answer = addressTo(call.id, resultAnswer('1', verdict.result, answer.headers));
  } else if (reply.id !== call.id) verdict.answer = addressTo(call.id, answer);
  return verdict;
}

/** `result` is a JSON text to give in place of what the node said. */
type Finding = { -readonly [Key in keyof Verdict]: Verdict[Key] } & { result?: string };

function judgeBroken({ id }: EvmCall, answer: Answer): Verdict {
  const { status } = answer;
  const isCallers = status === 400 || status === 413 || status === 431;
  const wasTurnedAway = status >= 400 && status < 500;
  const outcome = isCallers ? 'caller-fault' : wasTurnedAway ? 'refused' : 'node-fault';
  const bodiless = { status: isCallers ? status : 502, headers: [], body: Buffer.alloc(0) };
  return { outcome, answer: addressTo(id, bodiless) };
}

function judgeResult(call: EvmCall, result: string, settings: JudgeSettings): Finding {
  const { role, foundAt, wholeBlock } = call.method ?? {};
  if (role === 'height') {
    const height = quantityOf(stringOf(result));
    return height === undefined ? { outcome: 'node-fault' } : { outcome: 'good', height };
  }
  if (call.kind === 'signed-write') {
    return { outcome: 'good', claims: MEMPOOL };
  }
  if (result === 'null' && call.kind === 'read') {
    return { outcome: wholeBlock ? missingBlock(call, settings) : 'not-found' };
  }
  if (role === 'new-filter') {
    const id = publicFilterId(stringOf(result) ?? '');
    return { outcome: 'good', claims: id, result: `"${id}"` };
  }
  if (!foundAt) return { outcome: 'good' };
  return { outcome: 'good', fixedAt: quantityOf(stringOf(memberOf(result, foundAt)?.text)) };
}

function judgeError(call: EvmCall, { code, message }: RpcError, settings: JudgeSettings): Finding {
  // A contract chooses its own revert message, and a client its method name: believe neither.
  if (code === REVERTED || code === codes.methodNotFound || /revert/i.test(message)) {
    return { outcome: 'caller-fault' };
  }
  if (call.method?.role === 'send' && ALREADY_KNOWN.test(message)) {
    const result = `"${transactionHash(stringOf(call.rpc?.params[0]) ?? '')}"`;
    return { outcome: 'good', claims: MEMPOOL, result };
  }
  if (call.kind === 'write' || call.session !== undefined) return { outcome: 'caller-fault' };
  if (THROTTLED.test(message)) return { outcome: 'refused' };
  if (call.kind !== 'read') return { outcome: 'caller-fault' };
  if (code === HISTORY_PRUNED || PRUNED.test(message)) return { outcome: 'pruned' };
  if (NO_SUCH_BLOCK.test(message)) return { outcome: missingBlock(call, settings) };
  return { outcome: NO_SUCH_TRANSACTION.test(message) ? 'not-found' : 'caller-fault' };
}

/** A block at or below the served height exists, so another node will have it. */
function missingBlock({ depth = -1 }: EvmCall, { finalityDepth }: JudgeSettings): Outcome {
  if (depth < 0) return 'not-found';
  return depth > finalityDepth ? 'pruned' : 'refused';
}
