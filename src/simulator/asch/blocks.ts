import type { NodeState } from '../node-state.js';
import { addressOf, aschTime, DELEGATE_KEY, FEE, firstHeight, REWARD } from './network.js';
import { integer, pageOf, refuse, type Call, type Fields, type Routes } from './route.js';
import { v1Transaction, v2Transaction } from './transactions.js';

const GENERATOR = addressOf(DELEGATE_KEY);

function v1Block(node: NodeState, height: number): Fields {
  const { id, previousId, time } = node.main.block(height);
  const count = node.main.confirmedAt(height).length;
  const depth = node.main.height - height;
  const block = {
    id,
    version: node.version === '1.5' ? 1 : 0,
    timestamp: aschTime(time),
    height,
    payloadHash: id,
    previousBlock: height > firstHeight(node) ? previousId : undefined,
    numberOfTransactions: count,
    totalFee: count * FEE,
    generatorPublicKey: DELEGATE_KEY,
    blockSignature: id + previousId,
    confirmations: depth,
  };
  if (node.version !== '1.3') return block;
  return {
    ...block,
    previousBlock: block.previousBlock ?? '',
    totalAmount: 0,
    reward: REWARD,
    payloadLength: 0,
    generatorId: GENERATOR,
    confirmations: String(depth + 1),
    totalForged: REWARD + block.totalFee,
  };
}

function v2Block(node: NodeState, height: number): Fields {
  const { id, previousId, time } = node.main.block(height);
  const count = node.main.confirmedAt(height).length;
  return {
    version: 0,
    delegate: DELEGATE_KEY,
    height,
    prevBlockId: previousId,
    timestamp: aschTime(time),
    count,
    fees: count * FEE,
    payloadHash: id,
    reward: REWARD,
    signature: id + previousId,
    id,
    ...(node.version === '1.5' && {
      version: 1,
      payloadLength: 0,
      stateHash: id,
      contractStateHash: '',
    }),
  };
}

function held(node: NodeState, height: number | undefined, status: number): number {
  return height !== undefined && height <= node.main.height
    ? height
    : refuse('Block not found', status);
}

function askedHeight({ node, query }: Call): number {
  const id = query.get('id');
  const height = id === null ? integer(query, 'height') : node.main.heightOf(id);
  if (node.version === '1.3' && query.size === 0) refuse('Invalid params');
  if (node.version === '1.3' && height === 0) refuse('Value 0 is less than minimum 1');
  return held(node, height, 200);
}

/** The heights on a page of the block list, in the order asked for. */
function listedHeights({ node, query }: Call): number[] {
  const { offset, limit } = pageOf(query);
  const [first, tip] = [firstHeight(node), node.main.height];
  const newestFirst = query.get('orderBy') === 'height:desc';
  return Array.from({ length: limit }, (_, index) =>
    newestFirst ? tip - offset - index : first + offset + index,
  ).filter((height) => height >= first && height <= tip);
}

function listV1(call: Call): object {
  const { node, query } = call;
  const tip = node.main.height;
  const show = (heights: number[]): Fields[] => heights.map((height) => v1Block(node, height));
  if (node.version === '1.3') {
    const only = integer(query, 'height');
    if (only === undefined) node.rowsScanned += tip;
    if (only === undefined) return { blocks: show(listedHeights(call)), count: tip };
    const blocks = show(only <= tip ? [only] : []);
    return { blocks, count: blocks.length };
  }
  // From 1.4 on, the newest blocks are picked but listed oldest first.
  const blocks = show(listedHeights(call).sort((a, b) => a - b));
  return blocks.length > 0 ? { count: tip + 1, blocks } : refuse('No blocks');
}

export const blockRoutes: Routes = {
  'GET /api/blocks/getHeight': ({ node }) => ({ height: node.main.height }),
  'GET /api/blocks': listV1,
  'GET /api/blocks/getStatus': ({ node }) => ({
    height: node.main.height,
    fee: FEE,
    milestone: 0,
    reward: REWARD,
    supply: 1e16,
  }),
  'GET /api/blocks/get': (call) => ({ block: v1Block(call.node, askedHeight(call)) }),
  'GET /api/blocks/full': (call) => {
    const { node } = call;
    const height = askedHeight(call);
    const transactions = node.main.confirmedAt(height).map((one) => v1Transaction(node, one));
    const block = { ...v1Block(node, height), transactions };
    return { block: node.version === '1.3' ? { ...block, confirmations: undefined } : block };
  },
};

export const v2BlockRoutes: Routes = {
  'GET /api/v2/blocks': (call) => ({
    count: call.node.main.height + 1,
    blocks: listedHeights(call).map((height) => v2Block(call.node, height)),
  }),
  'GET /api/v2/blocks/:heightOrId': ({ node, parameter, query }) => {
    const asked = parameter.length === 64 ? node.main.heightOf(parameter) : Number(parameter);
    const height = held(node, asked, 500);
    const transactions = query.has('transactions')
      ? node.main.confirmedAt(height).map((one) => v2Transaction(node, one))
      : undefined;
    return { block: { ...v2Block(node, height), transactions } };
  },
};
