import { field } from '../../src/chains/answer.js';
import { isHash, toQuantity } from '../../src/chains/evm/block-ref.js';
import type { HistoryKind } from '../../src/chains/evm/methods.js';
import { SHOW_SETTING } from '../../src/chains/evm/node-traits.js';
import {
  blockAt,
  EMITTERS,
  heightOfTransaction,
  logsAt,
  placeOf,
  receiptAt,
  send,
} from './evm-chain.js';
import type { MockAnswer, MockNode, MockRequest } from './mock-node.js';

const TAG_DEPTHS: Record<string, number> = { latest: 0, pending: 0, safe: 32, finalized: 64 };

interface Asked {
  readonly id: unknown;
  readonly method: string;
  readonly params: unknown[];
}

interface Said {
  readonly result?: unknown;
  readonly error?: { code: number; message: string };
  readonly height?: number;
}

const SETTING = `0x${'0'.repeat(256)}`;
const NULL: Said = { result: null };
const failure = (message: string, code = -32000): Said => ({ error: { code, message } });

const oldest = ({ limits }: MockNode, kind: HistoryKind): number => limits.keepsFrom?.[kind] ?? 0;

function heightOf(ref: unknown, node: MockNode): number {
  const { copy } = node;
  const hash = field(ref, 'blockHash') ?? ref;
  if (isHash(hash)) return copy.heightOf(hash.slice(2)) ?? Infinity;
  const number = (field(ref, 'blockNumber') ?? ref ?? 'latest') as string;
  if (number === 'earliest') return oldest(node, 'blocks');
  const depth = TAG_DEPTHS[number];
  return depth === undefined ? Number(number) || 0 : Math.max(0, copy.height - depth);
}

function ofBlock(
  ref: unknown,
  node: MockNode,
  kind: HistoryKind,
  read: (at: number) => unknown,
): Said {
  const height = heightOf(ref, node);
  const isKept = height >= oldest(node, kind) && height <= node.copy.height;
  return isKept ? { result: read(height), height } : NULL;
}

/** Every balance equals the height at which it is read. */
function state(ref: unknown, node: MockNode, isProof = false): Said {
  const { copy, limits } = node;
  const height = heightOf(limits.ignoresHashes && field(ref, 'blockHash') ? 'latest' : ref, node);
  if (height > copy.height) return failure('header not found');
  if (height < oldest(node, 'state') || limits.holes?.includes(height)) {
    return failure('missing trie node 5e1f (path )');
  }
  if (isProof && limits.provesOnlyHead && height < copy.height) {
    return failure('distance to target block exceeds maximum proof window', -32602);
  }
  // A leading zero leaves the height to be read, and still makes it another answer.
  return { result: toQuantity(height).replace('x', node.altersNext() ? 'x0' : 'x'), height };
}

/** Like many real nodes, it cuts a range short at either end, and says nothing. */
function logs(filter: unknown, node: MockNode): Said {
  const { logRange = Infinity, logResults = Infinity } = node.limits;
  const hash = field(filter, 'blockHash');
  const from = heightOf(hash ?? field(filter, 'fromBlock'), node);
  if (from === Infinity) {
    return node.limits.hidesUnknownBlocks ? { result: [] } : failure('unknown block');
  }
  const to = Math.min(node.copy.height, heightOf(hash ?? field(filter, 'toBlock'), node));
  if (to - from >= logRange) return failure(`query exceeds max block range ${logRange}`, -32602);
  const wanted = [field(filter, 'address') ?? EMITTERS].flat();
  const first = Math.max(from, oldest(node, 'logs'));
  const count = (to - first + 1) * EMITTERS.filter((address) => wanted.includes(address)).length;
  if (count > logResults) return failure(`query returned more than ${logResults} results`, -32005);
  const result = [];
  for (let height = first; height <= to && count > 0; height++) {
    result.push(...logsAt(node.copy, height).filter(({ address }) => wanted.includes(address)));
  }
  return { result, height: to };
}

function ofTransaction(hash: unknown, node: MockNode, wantsReceipt: boolean): Said {
  const { copy } = node;
  const height = heightOfTransaction(copy, String(hash));
  if (height === undefined || height < oldest(node, 'transactions')) return NULL;
  if (height > copy.height) return wantsReceipt ? NULL : { result: { hash, blockNumber: null } };
  const transaction = { hash, ...placeOf(copy, height) };
  return { result: wantsReceipt ? receiptAt(copy, height, String(hash)) : transaction };
}

function run({ method, params: [first, second, third] }: Asked, node: MockNode): Said {
  const { copy } = node;
  const head = toQuantity(copy.height);
  switch (node.limits.lacks?.test(method) ? '' : method) {
    case 'eth_chainId':
      return { result: '0x7a69' };
    case 'eth_syncing':
      return { result: !!node.faults.syncing && { currentBlock: '0x1', highestBlock: head } };
    case 'eth_blockNumber':
    case 'eth_gasPrice':
      return { result: head };
    case 'eth_getBlockByNumber':
    case 'eth_getBlockByHash':
      return ofBlock(first, node, 'blocks', (height) => blockAt(copy, height));
    case 'eth_getBlockReceipts':
      return ofBlock(first, node, 'logs', (height) => [receiptAt(copy, height)]);
    case 'eth_getBalance':
    case 'eth_getTransactionCount':
      return state(second, node);
    case 'eth_call':
      return field(first, 'data') === SHOW_SETTING ? { result: SETTING } : state(second, node);
    case 'eth_getProof':
      return state(third, node, true);
    case 'debug_traceBlockByNumber':
      return state(first, node);
    case 'eth_getLogs':
      return logs(first, node);
    case 'eth_getTransactionByHash':
    case 'eth_getTransactionReceipt':
      return ofTransaction(first, node, method === 'eth_getTransactionReceipt');
    case 'eth_sendTransaction':
      return { result: send(copy, Buffer.from(JSON.stringify([first])).toString('hex')) };
    case 'eth_sendRawTransaction':
      return { result: send(copy, String(first)) };
    default:
      return failure(`the method ${method} does not exist/is not available`, -32601);
  }
}

/** Enough of Ethereum's JSON-RPC to tell which block each answer came from. */
export function evmApi({ body }: MockRequest, node: MockNode): MockAnswer {
  if (body === '') return { body };
  const reply = ({ id }: Asked, { result, error }: Said): string =>
    JSON.stringify({ jsonrpc: '2.0', id, result, error });
  const asked = JSON.parse(body) as Asked | [Asked, ...Asked[]];
  if (!Array.isArray(asked)) {
    const said = run(asked, node);
    return { body: reply(asked, said), height: said.height };
  }
  if (asked.length > (node.limits.batch ?? Infinity)) {
    return { body: `[${reply(asked[0], failure('batch too large', -32600))}]` };
  }
  return { body: `[${asked.map((one) => reply(one, run(one, node))).join()}]` };
}
