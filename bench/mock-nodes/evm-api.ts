import { field } from '../../src/chains/answer.js';
import { toQuantity } from '../../src/chains/evm/block-ref.js';
import type { LedgerCopy } from '../../src/simulator/chain/ledger-copy.js';
import type { MockAnswer, MockNode, MockRequest } from './mock-node.js';

export const EMITTERS = [`0x${'a'.repeat(40)}`, `0x${'b'.repeat(40)}`] as const;
const TAG_DEPTHS: Record<string, number> = { latest: 0, pending: 0, safe: 32, finalized: 64 };

interface Said {
  readonly result?: unknown;
  readonly error?: { code: number; message: string };
  readonly height?: number;
}

const failure = (message: string): Said => ({ error: { code: -32000, message } });

function heightOf(ref: unknown, { copy }: MockNode): number {
  const hash = field(ref, 'blockHash') ?? ref;
  if (typeof hash === 'string' && hash.length === 66) {
    return copy.heightOf(hash.slice(2)) ?? Infinity;
  }
  const number = (field(ref, 'blockNumber') ?? ref ?? 'latest') as string;
  const depth = TAG_DEPTHS[number];
  return depth === undefined ? Number(number) || 0 : Math.max(0, copy.height - depth);
}

export function blockAt(copy: LedgerCopy, height: number): object {
  const { id, previousId, time } = copy.block(height);
  return {
    number: toQuantity(height),
    hash: `0x${id}`,
    parentHash: `0x${previousId}`,
    timestamp: toQuantity(Math.floor(time / 1000)),
    logsBloom: `0x${'0'.repeat(512)}`,
    transactions: [],
  };
}

function block(ref: unknown, node: MockNode): Said {
  const height = heightOf(ref, node);
  return height > node.copy.height
    ? { result: null }
    : { result: blockAt(node.copy, height), height };
}

/** Every balance equals the height at which it is read. */
function balance(ref: unknown, node: MockNode): Said {
  const height = heightOf(ref, node);
  if (height > node.copy.height) return failure('header not found');
  if (height < (node.faults.prunedBelow ?? 0)) return failure('missing trie node 5e1f (path )');
  return { result: toQuantity(height), height };
}

/** One log for each emitter in each block. Like many real nodes, it cuts a range short. */
function logs(filter: unknown, node: MockNode): Said {
  const hash = field(filter, 'blockHash');
  const from = heightOf(hash ?? field(filter, 'fromBlock'), node);
  if (from === Infinity) return failure('unknown block');
  const to = Math.min(node.copy.height, heightOf(hash ?? field(filter, 'toBlock'), node));
  const result = [];
  for (let height = Math.max(from, node.faults.prunedBelow ?? 0); height <= to; height++) {
    const blockHash = `0x${node.copy.idOf(height)}`;
    const place = { blockNumber: toQuantity(height), blockHash, removed: false };
    result.push(...EMITTERS.map((address) => ({ address, topics: [blockHash], ...place })));
  }
  return { result, height: to };
}

function run(method: string, [first, second]: unknown[], node: MockNode): Said {
  const head = toQuantity(node.copy.height);
  switch (method) {
    case 'eth_chainId':
      return { result: '0x7a69' };
    case 'eth_syncing':
      return { result: !!node.faults.syncing && { currentBlock: '0x1', highestBlock: head } };
    case 'eth_blockNumber':
    case 'eth_gasPrice':
      return { result: head };
    case 'eth_getBlockByNumber':
    case 'eth_getBlockByHash':
      return block(first, node);
    case 'eth_getBalance':
    case 'eth_getTransactionCount':
    case 'eth_call':
      return balance(second, node);
    case 'eth_getLogs':
      return logs(first, node);
    case 'eth_getTransactionReceipt':
      return { result: null };
    case 'eth_sendTransaction':
    case 'eth_sendRawTransaction':
      return { result: `0x${'c'.repeat(64)}` };
    default:
      return { error: { code: -32601, message: 'the method does not exist' } };
  }
}

/** Enough of Ethereum's JSON-RPC to tell which block each answer came from. */
export function evmApi({ body }: MockRequest, node: MockNode): MockAnswer {
  interface Asked {
    id: unknown;
    method: string;
    params: unknown[];
  }
  const answer = ({ id, method, params }: Asked): Said & { text: string } => {
    const { height, ...said } = run(method, params, node);
    return { height, text: JSON.stringify({ jsonrpc: '2.0', id, ...said }) };
  };
  if (body === '') return { body };
  const asked = JSON.parse(body) as Asked | Asked[];
  if (Array.isArray(asked)) return { body: `[${asked.map((one) => answer(one).text).join()}]` };
  const { text, height } = answer(asked);
  return { body: text, height };
}
