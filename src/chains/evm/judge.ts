import type { Verdict } from '../adapter.js';
import type { Answer } from '../answer.js';
import { codes, type RpcError } from '../jsonrpc/envelope.js';
import { itemsOf, memberOf, stringOf } from '../jsonrpc/json-text.js';
import { errorKey, judgeRpc } from '../jsonrpc/judge.js';
import { resultAnswer } from '../jsonrpc/reply.js';
import { isHash, quantityOf } from './block-ref.js';
import { causeOf, isAlreadyKnown, isPoolFull, type ErrorCause } from './errors.js';
import type { EvmCall } from './evm-call.js';
import { publicFilterId } from './filters.js';
import { LOG_RANGE } from './log-range.js';
import { MEMPOOL, type Mempool } from './mempool.js';
import { transactionHash } from './transaction-hash.js';

/** Every node keeps this many blocks in full, in order to follow a reorg. */
const ALWAYS_KEPT = 8;
const GOOD: Verdict = { outcome: 'good' };

export function judge(call: EvmCall, answer: Answer, node: string, mempool: Mempool): Verdict {
  return judgeRpc(call, answer, ({ result, error }) => {
    if (call.kind === 'signed-write') {
      const verdict = error ? judgeFailedSend(call, error) : judgeSent(call, result);
      if (verdict.outcome === 'good') mempool.accepted(verdict.transactions?.[0] ?? '', node);
      return verdict;
    }
    if (error) return judgeError(call, error);
    if (call.kind === 'write') return { outcome: 'good', ...blockNamedBy(result) };
    return judgeResult(call, result, mempool);
  });
}

function judgeResult(call: EvmCall, result: string, mempool: Mempool): Verdict {
  const { role } = call.method;
  if (role === 'height') {
    const height = quantityOf(stringOf(result));
    return height === undefined ? { outcome: 'node-fault' } : { outcome: 'good', height };
  }
  if (role === 'new-filter') {
    const id = publicFilterId(call.method, stringOf(result) ?? '');
    return { outcome: 'good', claims: id, answer: resultAnswer(call.rpc, `"${id}"`) };
  }
  if (role === 'poll-filter') {
    const newest = itemsOf(result)?.findLast((log) => memberOf(log, 'removed')?.text !== 'true');
    return { outcome: 'good', ...blockNamedBy(newest ?? '') };
  }
  if (call.kind !== 'read') return GOOD;
  if (result === 'null') return judgeNull(call, mempool);

  const named = call.method.gives && blockNamedBy(result, call.method.gives === 'block');
  const isInDoubt = call.isEarliest
    ? named?.fixedAt !== 0
    : mayLackItems(call, result, named?.fixedAt);
  const mayBePruned = isInDoubt ? call.method.history : undefined;
  // A list of logs tells of its first block, which is the call's own only when it asks for one.
  const isOwnBlock = !call.method.ranged || call.byBlockId === true || call.size?.amount === 1;
  if (named && isOwnBlock && !(call.fixed && named.fixedAt !== call.height)) {
    return { outcome: 'good', ...named, mayBePruned };
  }
  return { outcome: 'good', fixedAt: call.fixed ? call.height : undefined, mayBePruned };
}

/** The block that a result is, or that it or its first item belongs to. */
function blockNamedBy(
  result: string,
  isBlock = false,
): Pick<Verdict, 'fixedAt' | 'blockId'> | undefined {
  const object = result.startsWith('[') ? result.slice(1) : result;
  const id = stringOf(memberOf(object, isBlock ? 'hash' : 'blockHash')?.text);
  const number = memberOf(object, isBlock ? 'number' : 'blockNumber')?.text;
  // Traces give their block as a plain number.
  const fixedAt = number && /^\d{1,15}$/.test(number) ? +number : quantityOf(stringOf(number));
  return fixedAt === undefined ? undefined : { fixedAt, blockId: id };
}

/** Some nodes leave pruned logs and traces out of a list, and report no error. */
function mayLackItems(call: EvmCall, result: string, firstBlock: number | undefined): boolean {
  if (!result.startsWith('[') || isRecent(call)) return false;
  if (firstBlock === undefined) return /^\[\s*\]$/.test(result);
  return call.method.ranged === true && firstBlock > (call.history?.from ?? Infinity);
}

const isRecent = ({ depth = Infinity }: EvmCall): boolean => depth < ALWAYS_KEPT;

function judgeNull(call: EvmCall, mempool: Mempool): Verdict {
  if (call.method.neverNull) return judgeMissingBlock(call);
  const wasJustSent = mempool.has(stringOf(call.rpc.params[0]) ?? '');
  const mayBePruned = wasJustSent || isRecent(call) ? undefined : call.method.history;
  return { outcome: 'not-found', mayBePruned };
}

/** A block at or below the served height exists, so another node may have it. */
function judgeMissingBlock(call: EvmCall, error?: string): Verdict {
  const { depth, method } = call;
  if (depth === undefined) return { outcome: 'not-found', error, mayBePruned: method.history };
  return depth < 0 ? { outcome: 'not-found', error } : judgePruned(call, error);
}

function judgePruned({ depth, method }: EvmCall, error?: string): Verdict {
  const name = depth === 0 ? undefined : method.history;
  return { outcome: 'pruned', error, suspects: name && { kind: 'history', name } };
}

function judgeUnsupported({ feature }: EvmCall, error: string): Verdict {
  const suspects =
    feature === undefined ? undefined : ({ kind: 'feature', name: feature } as const);
  return { outcome: 'unsupported', error, suspects };
}

function judgeError(call: EvmCall, said: RpcError): Verdict {
  const error = errorKey(said);
  // Only this code shows that the node did nothing, and no other node has the session.
  if (call.kind === 'write' && said.code === codes.methodNotFound) {
    return judgeUnsupported(call, error);
  }
  const cause: ErrorCause =
    call.kind === 'write' || call.session !== undefined ? 'caller' : causeOf(said);
  switch (cause) {
    case 'caller':
      return { outcome: 'caller-fault', fixedAt: call.fixed ? call.height : undefined };
    case 'no-method':
      return judgeUnsupported(call, error);
    case 'too-much':
      return {
        outcome: 'unsupported',
        error,
        suspects: call.size && { kind: 'cap', name: LOG_RANGE },
      };
    case 'throttled':
      return { outcome: 'refused', error };
    case 'pruned':
      return judgePruned(call, error);
    case 'no-block':
      return judgeMissingBlock(call, error);
    case 'no-transaction':
      return { outcome: 'not-found', error, mayBePruned: 'transactions' };
    case 'unknown':
      // Two providers can be over their limits at once, while a third node is not.
      return { outcome: said.code === codes.limitExceeded ? 'unsupported' : 'node-error', error };
  }
}

/** The result is the transaction's hash, or its receipt if the node waited for a block. */
function judgeSent({ method }: EvmCall, result: string): Verdict {
  const waited = method.role === 'send-and-wait';
  const hash = stringOf(waited ? memberOf(result, 'transactionHash')?.text : result);
  const transactions = isHash(hash) ? [hash.toLowerCase()] : undefined;
  return { outcome: 'good', claims: MEMPOOL, transactions, ...blockNamedBy(result) };
}

function judgeFailedSend(call: EvmCall, said: RpcError): Verdict {
  const { rpc, method } = call;
  if (method.role === 'send' && isAlreadyKnown(said)) {
    const result = `"${transactionHash(stringOf(rpc.params[0]) ?? '')}"`;
    return { ...judgeSent(call, result), answer: resultAnswer(rpc, result) };
  }
  const [error, cause] = [errorKey(said), causeOf(said)];
  if (cause === 'no-method') return judgeUnsupported(call, error);
  if (cause === 'throttled' || said.code === codes.limitExceeded || isPoolFull(said)) {
    return { outcome: 'refused', error };
  }
  // A node that waited in vain has the transaction in its pool.
  const isFinal = cause === 'caller' || method.role === 'send-and-wait';
  return isFinal ? { outcome: 'caller-fault' } : { outcome: 'node-error', error };
}
