import type { Transaction } from '../chain/ledger.js';
import type { NodeState } from '../node-state.js';
import { medicalRecordRoutes } from './medical-records.js';
import { aschTime, DELEGATE_KEY, FEE, keysOf } from './network.js';
import { integer, page, pageOf, Refusal, refuse, requiredText, router } from './route.js';
import type { Answer, Call, Fields } from './route.js';
import { readSigned, signFor, type Submitted } from './signing.js';

const BLOCKS_PER_SYNC = 200;
const ACCOUNT = { balances: [], extra: null, isDelegate: false };

function blocksAfter(node: NodeState, after: number, limit: number): Fields[] {
  const length = Math.max(0, Math.min(limit, node.records.height - after));
  const { height, recordsHeight } = node.chain.options;
  return Array.from({ length }, (_, index) => {
    const block = node.records.block(after + index + 1);
    const pointHeight = Math.max(1, block.height + height - recordsHeight);
    return {
      id: block.id,
      timestamp: aschTime(block.time),
      height: block.height,
      payloadLength: 0,
      payloadHash: block.id,
      prevBlockId: block.previousId,
      pointId: node.main.idOf(pointHeight),
      pointHeight,
      delegate: DELEGATE_KEY,
      signature: block.id + block.previousId,
      count: node.records.confirmed().filter((one) => one.height === block.height).length,
    };
  });
}

function pooled(transaction: Transaction): Fields {
  return { ...transaction, fee: String(FEE), message: undefined, height: undefined };
}

function stored(transaction: Transaction): Fields {
  const { height, args } = transaction;
  return { ...pooled(transaction), height, args: JSON.stringify(args) };
}

function submit(node: NodeState, transaction: Submitted): Fields {
  const place = node.records.placeOf(transaction.id);
  if (place) refuse(`Error: Transaction already ${place === 'pool' ? 'processed' : 'confirmed'}`);
  node.apply('records', transaction);
  return { transactionId: transaction.id };
}

const findHandler = router({
  'GET /blocks/height': ({ node }) => ({ height: node.records.height }),
  ...medicalRecordRoutes,
  'GET /blocks': ({ node, query }) => {
    const { offset, limit } = pageOf(query);
    return { blocks: blocksAfter(node, offset, limit), count: node.records.height };
  },
  'GET /blocks/after': ({ node, query }) => ({
    blocks: blocksAfter(node, integer(query, 'lastBlockHeight') ?? 0, BLOCKS_PER_SYNC),
  }),
  'GET /transactions': ({ node, query }) => {
    const all = node.records.confirmed();
    return { transactions: page(all, query).map(stored), count: all.length };
  },
  'GET /transactions/unconfirmed': ({ node }) => ({
    transactions: node.records.pending().map(pooled),
  }),
  'GET /transactions/:id': ({ node, parameter }) => {
    const found = node.records.confirmed().find(({ id }) => id === parameter);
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
  const { version, faults } = call.node;
  const noun = version === '1.3' ? 'Dapp' : 'Chain';
  try {
    if (faults.sideChain) refuse(`${noun} not ${faults.sideChain === 'dead' ? 'found' : 'ready'}`);
    return { status: 200, body: { ...handle(call), success: true } };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // From 1.4 on, a side chain's errors have no `success` key.
    const success = version === '1.3' ? false : undefined;
    return { status: 200, body: { error: error.message, success } };
  }
}
