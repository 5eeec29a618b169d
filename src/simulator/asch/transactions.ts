import type { Submitted, Transaction } from '../chain/transaction-index.js';
import type { NodeState } from '../node-state.js';
import { FEE } from './network.js';
import { integer, page, refuse, requiredText } from './route.js';
import type { Call, Fields, Routes } from './route.js';
import { readSigned, signFor } from './signing.js';

/** A node whose tip is this many slots old takes no transactions. */
const STALE_SLOTS = 11;

export function v1Transaction(node: NodeState, transaction: Transaction): Fields {
  const { height, args } = transaction;
  const depth = node.main.height - height;
  const common = {
    ...transaction,
    height: String(height),
    type: 0,
    fee: FEE,
    amount: Number(args[0]),
    recipientId: args[1],
    signatures: null,
    asset: {},
  };
  if (node.version !== '1.3') {
    return { ...common, confirmations: String(depth), args: {}, argsNew: args };
  }
  const blockId = node.main.idOf(height);
  return { ...common, confirmations: String(depth + 1), args: null, blockId, signSignature: '' };
}

export function v2Transaction(node: NodeState, { signature, ...rest }: Transaction): Fields {
  return {
    ...rest,
    requestorId: null,
    fee: FEE,
    signatures: [signature],
    secondSignature: null,
    mode: 0,
    _version_: 1,
    feeType: node.version === '1.5' ? 'XAS' : undefined,
  };
}

function pooled(node: NodeState, { signature, args, ...rest }: Submitted): Fields {
  const common = { ...rest, height: undefined, fee: FEE };
  return node.version === '1.3'
    ? { ...common, signature, amount: args[0], recipientId: args[1], asset: {} }
    : { ...common, args, signatures: [signature], mode: node.version === '1.5' ? 0 : undefined };
}

export function submit(
  node: NodeState,
  transaction: Submitted,
  isBroadcast = true,
): { transactionId: string } {
  const { id } = transaction;
  const old = node.version === '1.3';
  if (node.faults.syncing) refuse(old ? 'Blockchain is loading' : 'Blockchain is syncing', 500);
  if (node.slotsBehind() >= STALE_SLOTS) refuse('Blockchain is not ready');
  const place = node.main.placeOf(id);
  if (place === 'pool') refuse(old ? 'Already exists' : 'Error: Transaction already in the pool');
  if (place === 'block') {
    refuse(old ? `Already processed transaction${id}` : 'Error: Transaction already processed');
  }
  node.apply('main', transaction, isBroadcast);
  return { transactionId: id };
}

function matching({ node, query }: Call): Transaction[] {
  const [recipient, height] = [query.get('recipientId'), integer(query, 'height')];
  return node.main
    .confirmed()
    .filter((one) => recipient === null || one.args[1] === recipient)
    .filter((one) => height === undefined || one.height === height);
}

function list(show: typeof v1Transaction): Routes[string] {
  return (call) => {
    const all = matching(call);
    const transactions = page(all, call.query).map((one) => show(call.node, one));
    return { transactions, count: all.length };
  };
}

export const transactionRoutes: Routes = {
  'GET /api/transactions': list(v1Transaction),
  'GET /api/transactions/get': ({ node, query }) => {
    const id = requiredText(query.get('id'), 'id');
    const found = node.main.findConfirmed(id);
    if (!found) refuse(node.version === '1.3' ? 'Transaction not found' : 'transaction not found');
    return { transaction: v1Transaction(node, found) };
  },
  'GET /api/transactions/unconfirmed': ({ node }) => ({
    transactions: node.main.pending().map((one) => pooled(node, one)),
  }),
  'GET /api/transactions/unconfirmed/get': ({ node, query }) => {
    const found = node.main.findPending(query.get('id') ?? '');
    return { transaction: pooled(node, found ?? refuse('Transaction not found')) };
  },
  'PUT /api/transactions': ({ node, body }) => submit(node, signFor(node, body)),
};

export const v2TransactionRoutes: Routes = {
  'GET /api/v2/transactions': list(v2Transaction),
  'GET /api/v2/transactions/:id': ({ node, parameter }) => {
    const found = node.main.findConfirmed(parameter);
    return { transaction: v2Transaction(node, found ?? refuse('Transaction no found', 500)) };
  },
  'PUT /api/transactions/batch': ({ node, body: { transactions } }) => {
    if (!Array.isArray(transactions)) refuse('Missing required property: transactions');
    const batch = transactions.map(readSigned);
    for (const transaction of batch) submit(node, transaction, false);
    return Object.fromEntries(batch.map((one, index) => [index, pooled(node, one)]));
  },
};
