import type { Verdict } from '../adapter.js';
import type { Answer } from '../answer.js';
import { codes, type RpcError } from '../jsonrpc/envelope.js';
import { itemsOf, memberOf, stringOf } from '../jsonrpc/json-text.js';
import { errorKey, judgeRpc } from '../jsonrpc/judge.js';
import { resultAnswer } from '../jsonrpc/reply.js';
import type { Mempool } from '../mempool.js';
import { isHash, quantityOf } from './block-ref.js';
import { causeOf, isAlreadyKnown, isPoolFull, isTimeout, type ErrorCause } from './errors.js';
import type { EvmCall } from './evm-call.js';
import { publicFilterId } from './filters.js';
import { LOG_RANGE } from './log-range.js';
import { transactionHash } from './transaction-hash.js';

/** Every node keeps this many blocks in full, in order to follow a reorg. */
const ALWAYS_KEPT = 8;
/** EIP-7966: the transaction is in the pool, but no block took it while the node waited. */
const STILL_PENDING = 4;
const GOOD: Verdict = { outcome: 'good' };

export function judge(call: EvmCall, answer: Answer, node: string, mempool: Mempool): Verdict {
  return judgeRpc(call, answer, ({ result, error }) => {
    if (call.kind === 'signed-write' || (call.method.role === 'sign-and-send' && !error)) {
      const verdict = error ? judgeFailedSend(call, error) : judgeSent(call, result);
      if (verdict.outcome !== 'good') return verdict;
      return { ...verdict, claims: mempool.accepted(verdict.transactions ?? [], node) };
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
    const nodeId = stringOf(result);
    if (nodeId === undefined) return { outcome: 'node-fault' };
    const id = publicFilterId(call.method, nodeId);
    return { outcome: 'good', claims: id, answer: resultAnswer(call.rpc, `"${id}"`) };
  }
  if (role === 'poll-filter') {
    const newest = itemsOf(result)?.findLast((log) => memberOf(log, 'removed')?.text !== 'true');
    return { outcome: 'good', ...blockNamedBy(newest ?? '') };
  }
  if (call.kind !== 'read') return GOOD;
  if (result === 'null') return judgeNull(call, mempool);

  const named = call.method.gives && blockNamedBy(result, call.method.gives === 'block');
  // A transaction that is in no block yet may be replaced at any moment, so it is not cached.
  if (role === 'transaction' && call.method.gives && !named) return { outcome: 'not-found' };
  const isInDoubt = call.isEarliest
    ? named?.fixedAt !== 0
    : mayLackItems(call, result, named?.fixedAt);
  const mayBePruned = isInDoubt ? call.method.history : undefined;
  // A list of logs tells of its first block, which is the call's own only when it asks for one.
  const isOwnBlock = !call.method.ranged || call.byBlockId === true || call.size?.amount === 1;
  if (named && isOwnBlock && !(call.fixed && named.fixedAt !== call.height)) {
    // A block that was asked for by its hash is the right one, even if a reorg has dropped it.
    const blockId = namesBlock(call, named.blockId) ? undefined : named.blockId;
    return { outcome: 'good', fixedAt: named.fixedAt, blockId, mayBePruned };
  }
  return { outcome: 'good', fixedAt: call.fixed ? call.height : undefined, mayBePruned };
}

function namesBlock({ byBlockId, rpc }: EvmCall, id: string | undefined): boolean {
  return byBlockId === true && isHash(id) && rpc.params[0]?.toLowerCase().includes(id) === true;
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
  const wasJustSent = mempool.takerOf(stringOf(call.rpc.params[0])) !== undefined;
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
  // Of a write's errors, only this one shows that the node did nothing.
  if (call.kind === 'write' && said.code === codes.methodNotFound) {
    return judgeUnsupported(call, error);
  }
  // No other node can be asked for a write or a filter, so their errors are final.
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
  return { outcome: 'good', transactions, ...blockNamedBy(result) };
}

function judgeFailedSend(call: EvmCall, said: RpcError): Verdict {
  const { rpc, method } = call;
  const raw = stringOf(rpc.params[0]);
  const waits = method.role === 'send-and-wait';
  if (raw !== undefined && (isAlreadyKnown(said) || (waits && said.code === STILL_PENDING))) {
    const hash = transactionHash(raw);
    // A caller that waits for a receipt gets the node's error, as there is none to give.
    const answer = waits ? undefined : resultAnswer(rpc, `"${hash}"`);
    return { outcome: 'good', transactions: [hash], answer };
  }
  const [error, cause] = [errorKey(said), causeOf(said)];
  if (cause === 'no-method') return judgeUnsupported(call, error);
  if (cause === 'throttled' || said.code === codes.limitExceeded || isPoolFull(said)) {
    return { outcome: 'refused', error };
  }
  if (cause === 'caller' || waits) return { outcome: 'caller-fault' };
  // It may have taken the transaction, so another node's "nonce too low" would prove nothing.
  return isTimeout(said) ? { outcome: 'node-fault' } : { outcome: 'node-error', error };
}
