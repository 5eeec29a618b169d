import { digest } from '../chain/digest.js';
import type { Submitted, Transaction } from '../chain/transaction-index.js';
import type { NodeState } from '../node-state.js';
import { medicalRecordRoutes } from './medical-records.js';
import { aschTime, DELEGATE_KEY, FEE, keysOf } from './network.js';
import {
  integer,
  isClientRead,
  STORAGE_ERROR,
  page,
  pageOf,
  Refusal,
  refuse,
  requiredText,
  router,
} from './route.js';
import type { Answer, Call, Fields } from './route.js';
import { readSigned, signFor } from './signing.js';

const BLOCKS_PER_SYNC = 200;
const ACCOUNT = { balances: [], extra: null, isDelegate: false };

function block(node: NodeState, at: number): Fields {
  const { id, previousId, time } = node.records.block(at);
  const { height, recordsHeight } = node.chain.options;
  const pointHeight = Math.max(1, at + height - recordsHeight);
  return {
    id,
    timestamp: aschTime(time),
    height: at,
    payloadLength: 0,
    payloadHash: id,
    prevBlockId: previousId,
    pointId: digest('point', pointHeight),
    pointHeight,
    delegate: DELEGATE_KEY,
    signature: id + previousId,
    count: node.records.confirmedAt(at).length,
  };
}

function heightsAfter(node: NodeState, after: number, limit: number): number[] {
  const length = Math.max(0, Math.min(limit, node.records.height - after));
  return Array.from({ length }, (_, index) => after + index + 1);
}

function fullBlock(node: NodeState, height: number): Fields {
  const transactions = node.records.confirmedAt(height).map(stored);
  return { ...block(node, height), ...(transactions.length > 0 && { transactions }) };
}

function commonBlock({ node, query }: Call): Fields {
  const [min = 1, max = 0] = [integer(query, 'min'), integer(query, 'max')];
  const ids = query.getAll('ids[]');
  const heights = heightsAfter(node, min - 1, Math.min(max - min + 1, BLOCKS_PER_SYNC));
  const height = heights.findLast((one) => ids.includes(node.records.idOf(one)));
  const found = block(node, height ?? refuse('Common block not found'));
  return node.version === '1.3' ? found : { block: found };
}

function pooled(transaction: Submitted): Fields {
  return { ...transaction, fee: String(FEE), message: undefined, height: undefined };
}

function stored(transaction: Transaction): Fields {
  const { height, args } = transaction;
  return { ...pooled(transaction), height, args: JSON.stringify(args) };
}

function submit(node: NodeState, transaction: Submitted): Fields {
  const place = node.records.placeOf(transaction.id);
  if (place) refuse(`Error: Transaction already ${place === 'pool' ? 'processed' : 'confirmed'}`);
  // From 1.4 on, a side chain's messages are not broadcast.
  node.apply('records', transaction, node.version === '1.3');
  return { transactionId: transaction.id };
}

const findHandler = router({
  'GET /blocks/height': ({ node }) => ({ height: node.records.height }),
  ...medicalRecordRoutes,
  'GET /blocks': ({ node, query }) => {
    const { offset, limit } = pageOf(query);
    node.rowsScanned += node.records.height;
    const blocks = heightsAfter(node, offset, limit).map((height) => block(node, height));
    return { blocks, count: node.records.height };
  },
  'GET /blocks/after': ({ node, query }) => {
    // SQLite prefers the index on `_deleted_` to the one on height, and so reads every row.
    node.rowsScanned += node.records.height;
    const heights = heightsAfter(node, integer(query, 'lastBlockHeight') ?? 0, BLOCKS_PER_SYNC);
    return { blocks: heights.map((height) => fullBlock(node, height)) };
  },
  'GET /blocks/common': commonBlock,
  'GET /transactions': ({ node, query }) => {
    const all = node.records.confirmed();
    return { transactions: page(all, query).map(stored), count: all.length };
  },
  'GET /transactions/unconfirmed': ({ node }) => ({
    transactions: node.records.pending().map(pooled),
  }),
  'GET /transactions/:id': ({ node, parameter }) => {
    const found = node.records.findConfirmed(parameter);
    return { transaction: stored(found ?? refuse('Transaction not found')) };
  },
  'PUT /transactions/signed': ({ node, body }) => submit(node, readSigned(body.transaction)),
  'PUT /transactions/unsigned': ({ node, body }) => submit(node, signFor(node, body)),
  'GET /accounts/:address': () => ({ account: ACCOUNT }),
  'GET /balances/:address': () => ({ balances: [] }),
  'GET /contracts': () => ({ contracts: [{ type: '1000', name: 'records.append' }] }),
  'POST /login': ({ body }) => ({
    account: { ...keysOf(requiredText(body.secret, 'secret')), ...ACCOUNT },
  }),
});

/** Answers a path under the side chain's prefix, or returns undefined if there is no such route. */
export function answerSideChain(
  method: string,
  path: string,
  call: Omit<Call, 'parameter'>,
): Answer | undefined {
  const handle = findHandler(method, path);
  if (!handle) return undefined;
  const { version, faults, sideChainFault } = call.node;
  const noun = version === '1.3' ? 'Dapp' : 'Chain';
  try {
    if (sideChainFault) refuse(`${noun} not ${sideChainFault === 'dead' ? 'found' : 'ready'}`);
    if (faults.storageError && isClientRead(method, path)) refuse(STORAGE_ERROR);
    return { status: 200, body: { ...handle(call), success: true } };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // From 1.4 on, a side chain's errors have no `success` key.
    const success = version === '1.3' ? false : undefined;
    return { status: 200, body: { error: error.message, success } };
  }
}
