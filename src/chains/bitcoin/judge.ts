import type { Verdict } from '../adapter.js';
import { field, type Answer } from '../answer.js';
import { codes, errorKey, judgeRpc, valueOf, type RpcError } from '../jsonrpc/index.js';
import { errors, isHash, type BitcoinCall, type Hints } from './bitcoin-call.js';
import { BLOCKS, METHODS, TX_INDEX, WALLET_SPENDS } from './methods.js';

// Each is anchored, because a node may quote a client's own words later in a message.
const PRUNED = /^(Block|Undo data) not available|^Can't read (undo data|block) from disk/;
const NO_INDEX = /^Index is not enabled|^Querying specific block heights requires/;
const NO_TX_INDEX = /^No such mempool transaction\. |^Transaction not yet in block/;
const NO_PARENT = /^(bad-txns-inputs-missingorspent|missing.inputs)/i;
const NO_HEIGHT = /^Block height out of range|^Target block height/;
/** Before version 22 this came under HTTP 500, and since then under 503. */
const QUEUE_FULL = Buffer.from('Work queue depth exceeded');

const NOT_READY: readonly number[] = [
  errors.warmingUp,
  errors.inInitialDownload,
  errors.notConnected,
];

/** Mempools differ: one may be full, or have rules of its own. */
const MAY_BE_OWN: readonly number[] = [
  errors.verifyFailed,
  errors.verifyRejected,
  codes.internalError,
];

export function judge(call: BitcoinCall, answer: Answer, node: string, hints: Hints): Verdict {
  const verdict = judgeRpc(call, answer, ({ result, error }) => {
    if (error) return judgeError(call, error);
    if (call.rpc.method === 'getblockhash') {
      const hash = valueOf(result);
      if (!isHash(hash)) return { outcome: 'node-fault' };
      if (call.height !== undefined) hints.heights.set(hash, call.height);
      return { outcome: 'good', fixedAt: call.height, blockId: hash };
    }
    return judgeResult(call, result, node, hints);
  });
  // A gateway gives 503 when it loses the node's answer too, so a write may have been done.
  const wasTurnedAway =
    (answer.status === 503 && call.kind !== 'write') || answer.body.equals(QUEUE_FULL);
  return verdict.outcome === 'node-fault' && wasTurnedAway
    ? { ...verdict, outcome: 'refused' }
    : verdict;
}

function judgeResult(call: BitcoinCall, result: string, node: string, hints: Hints): Verdict {
  if (call.kind === 'signed-write' || WALLET_SPENDS.has(call.rpc.method)) {
    const transactions = transactionIds(valueOf(result));
    return { outcome: 'good', transactions, claims: hints.mempool.accepted(transactions, node) };
  }
  // What cannot change depends on no block at all.
  return { outcome: 'good', fixedAt: call.isImmutable ? 0 : call.fixed ? call.height : undefined };
}

/** A result is an id, an object with one, or a package's outcomes. */
function transactionIds(result: unknown): string[] {
  const outcomes = Object.values(field(result, 'tx-results') ?? { result }) as unknown[];
  return outcomes
    .filter((one) => field(one, 'error') === undefined && field(one, 'hex') === undefined)
    .map((one) => field(one, 'txid') ?? one)
    .filter(isHash);
}

function judgeError(call: BitcoinCall, error: RpcError): Verdict {
  const { code, message } = error;
  if (NOT_READY.includes(code)) return { outcome: 'refused' };
  if (call.node !== undefined || call.kind === 'write') return { outcome: 'caller-fault' };
  if (code === codes.methodNotFound || NO_INDEX.test(message)) {
    const name = code === codes.methodNotFound ? call.rpc.method : call.feature;
    const isKnown = name !== undefined && METHODS.has(call.rpc.method);
    return { outcome: 'unsupported', suspects: isKnown ? { kind: 'feature', name } : undefined };
  }
  if (PRUNED.test(message)) {
    return { outcome: 'pruned', suspects: { kind: 'history', name: BLOCKS } };
  }
  if (NO_TX_INDEX.test(message)) {
    return { outcome: 'unsupported', suspects: { kind: 'feature', name: TX_INDEX } };
  }
  if (code === errors.notFound || NO_HEIGHT.test(message)) return { outcome: 'not-found' };
  // Its parent may be in a single mempool, so two nodes that lack it settle nothing.
  if (NO_PARENT.test(message)) return { outcome: 'unsupported' };
  if (MAY_BE_OWN.includes(code)) return { outcome: 'node-error', error: errorKey(error) };
  return { outcome: 'caller-fault' };
}
