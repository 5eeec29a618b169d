// Finds out what a node can do, with requests that hold nothing that a client wrote.
import type { Capability, Head, NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import { callNode } from '../jsonrpc/ask-node.js';
import { codes } from '../jsonrpc/envelope.js';
import { itemsOf, valueOf } from '../jsonrpc/json-text.js';
import { oldestKept, type Evidence } from '../oldest-kept.js';
import { toQuantity } from './block-ref.js';
import { causeOf } from './errors.js';
import { LOG_RANGE } from './log-range.js';
import { methodNamed, type HistoryKind } from './methods.js';
import { NOBODY, showsLogs, transactionsOf } from './prober.js';

/** A wider scan could be real work for a node. It is above every cap in common use. */
const WIDEST_TRIED = 200_000;
/** The balancer packs no more calls than this. */
const LONGEST_BATCH_TRIED = 100;

class Inconclusive extends Error {}

export async function checkCapability(
  node: NodeClient,
  { kind, name }: Capability,
  { height }: Head,
): Promise<number | undefined> {
  try {
    if (kind === 'feature') return await hasMethod(node, name);
    if (kind === 'cap')
      return await (name === LOG_RANGE ? logRangeCap(node, height) : batchCap(node));
    const look = LOOKS[name as HistoryKind] as Look | undefined;
    return look && (await oldestKept(height, (at) => look(node, toQuantity(at))));
  } catch (error) {
    if (error instanceof Inconclusive) return undefined;
    throw error;
  }
}

/** The result, or undefined for an error. A node that is out of quota has shown nothing. */
async function attempt(node: NodeClient, method: string, ...params: unknown[]): Promise<unknown> {
  const { result, error } = await callNode(node, method, ...params);
  if (error && causeOf(error) === 'throttled') throw new Inconclusive();
  return valueOf(result) ?? undefined;
}

/** A node that has the method objects to the parameter, and so does no work. */
async function hasMethod(node: NodeClient, name: string): Promise<number | undefined> {
  const method = methodNamed(name.toLowerCase());
  if (method.guessed) return undefined;
  const { error } = await callNode(node, method.name, -1);
  const cause = error && causeOf(error);
  if (cause === 'throttled' || error?.code === codes.limitExceeded) return undefined;
  return cause === 'no-method' ? 0 : 1;
}

function logRangeCap(node: NodeClient, head: number): Promise<number | undefined> {
  return largestTaken(Math.min(head + 1, WIDEST_TRIED), async (blocks) => {
    const range = { fromBlock: toQuantity(head - blocks + 1), toBlock: toQuantity(head) };
    const { error } = await callNode(node, 'eth_getLogs', { ...range, address: NOBODY });
    const cause = error && causeOf(error);
    // An error for pruned blocks says nothing of a cap.
    if (cause && cause !== 'too-much' && cause !== 'unknown') throw new Inconclusive();
    return !error;
  });
}

function batchCap(node: NodeClient): Promise<number | undefined> {
  return largestTaken(LONGEST_BATCH_TRIED, async (length) => {
    // A single call is never sent as a batch.
    if (length === 1) return true;
    const batch = Array.from({ length }, (_, id) => ({
      jsonrpc: '2.0',
      id,
      method: 'eth_chainId',
      params: [],
    }));
    const answer = await node.post('/', batch);
    if (answer.status === 429 || answer.status >= 500) throw new Inconclusive();
    return field(field(jsonOf(answer), length - 1), 'result') !== undefined;
  });
}

/** The largest size that a node takes, or Infinity if it takes `most`. */
async function largestTaken(
  most: number,
  takes: (size: number) => Promise<boolean>,
): Promise<number | undefined> {
  let [taken, refused] = [1, most];
  if (!(await takes(taken))) return undefined;
  if (await takes(refused)) return Infinity;
  while (refused - taken > 1) {
    const middle = Math.floor((taken + refused) / 2);
    if (await takes(middle)) taken = middle;
    else refused = middle;
  }
  return taken;
}

type Look = (node: NodeClient, block: string) => Promise<Evidence>;

const blockAt = (node: NodeClient, block: string): Promise<unknown> =>
  attempt(node, 'eth_getBlockByNumber', block, false);

const LOOKS: Record<HistoryKind, Look> = {
  state: async (node, block) =>
    (await attempt(node, 'eth_getBalance', NOBODY, block)) ? 'kept' : 'gone',

  blocks: async (node, block) => ((await blockAt(node, block)) ? 'kept' : 'gone'),

  async logs(node, block) {
    const { result, error } = await callNode(node, 'eth_getLogs', {
      fromBlock: block,
      toBlock: block,
    });
    if (error) {
      const cause = causeOf(error);
      // A bound on logs turns answers into errors, so it must not rest on a guess.
      if (cause === 'pruned' || cause === 'no-block') return 'gone';
      if (cause !== 'too-much') throw new Inconclusive();
    }
    if (error ?? itemsOf(result)?.length) return 'kept';
    const header = await blockAt(node, block);
    return !header || showsLogs(header) ? 'gone' : 'blank';
  },

  async transactions(node, block) {
    const hashes = transactionsOf(await blockAt(node, block));
    if (hashes?.length === 0) return 'blank';
    const receipt = hashes && (await attempt(node, 'eth_getTransactionReceipt', hashes[0]));
    return receipt ? 'kept' : 'gone';
  },
};
