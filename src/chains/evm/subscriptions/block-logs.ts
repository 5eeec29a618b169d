import type { ChainFeed, Head } from '../../adapter.js';
import { field } from '../../answer.js';
import { itemsOf, memberOf, valueOf } from '../../jsonrpc/json-text.js';
import { causeOf } from '../errors.js';
import { showsLogs, transactionsOf } from '../prober.js';
import { askPool } from './ask-pool.js';
import type { Log } from './log-filter.js';

export interface BlockLogs {
  /** In order. When some filters are `unread`, it holds only what the others match. */
  readonly logs: readonly Log[];
  /** The filters whose logs no node would give. */
  readonly unread?: ReadonlySet<string>;
}

const AT_ONCE = 16;

/**
 * Reads a block's logs by its hash, so that they cannot be a rival's. If they are more than the nodes
 * will give at once, it tries the receipts, and then each of `filters`, which are JSON texts.
 */
export async function readLogs(
  feed: ChainFeed,
  { id }: Head,
  block: string,
  filters: () => Iterable<string>,
): Promise<BlockLogs | undefined> {
  const fromReceipts = async (): Promise<Log[] | undefined> =>
    (await fromBlockReceipts(feed, id)) ?? fromEachReceipt(feed, id, block);
  const whole = await askPool(feed, 'eth_getLogs', { blockHash: id });
  if (!whole?.error) {
    const logs = itemsOf(whole?.result)?.map(toLog);
    // Some nodes index a block's logs after they announce it, and give none until then.
    const checked = logs?.length === 0 && mustHaveLogs(block) ? await fromReceipts() : logs;
    return checked && { logs: checked };
  }
  const cause = causeOf(whole.error);
  if (cause === 'throttled' || cause === 'no-block') return undefined;
  const logs = await fromReceipts();
  return logs ? { logs } : fromFilters(feed, id, [...new Set(filters())]);
}

function mustHaveLogs(text: string): boolean {
  const block = valueOf(text);
  return showsLogs(block) && Boolean(transactionsOf(block)?.length);
}

async function fromBlockReceipts(feed: ChainFeed, id: string): Promise<Log[] | undefined> {
  return logsIn(itemsOf((await askPool(feed, 'eth_getBlockReceipts', id))?.result) ?? [], id);
}

async function fromEachReceipt(
  feed: ChainFeed,
  id: string,
  block: string,
): Promise<Log[] | undefined> {
  const receipts = await inTurns(
    transactionsOf(valueOf(block)) ?? [],
    async (hash) => (await askPool(feed, 'eth_getTransactionReceipt', hash))?.result ?? '',
  );
  return logsIn(receipts, id);
}

/** Undefined unless every receipt is there, and is of this block. */
function logsIn(receipts: readonly string[], id: string): Log[] | undefined {
  const isWhole = receipts.every((receipt) => memberOf(receipt, 'blockHash')?.text === `"${id}"`);
  const texts = receipts.flatMap((receipt) => itemsOf(memberOf(receipt, 'logs')?.text) ?? []);
  return isWhole && receipts.length > 0 ? texts.map(toLog) : undefined;
}

async function fromFilters(
  feed: ChainFeed,
  id: string,
  filters: readonly string[],
): Promise<BlockLogs | undefined> {
  const replies = await inTurns(filters, (filter) =>
    askPool(feed, 'eth_getLogs', { ...(valueOf(filter) as object), blockHash: id }),
  );
  const causes = replies.map((reply) => reply?.error && causeOf(reply.error));
  const isWorthRetrying =
    replies.includes(undefined) ||
    causes.includes('throttled') ||
    causes.every((cause) => cause !== undefined && cause !== 'too-much');
  if (isWorthRetrying) return undefined;
  const logs = replies.flatMap((reply) => itemsOf(reply?.result) ?? []).map(toLog);
  const distinct = new Map(
    logs.map((log) => [Number.isNaN(log.index) ? log.text : log.index, log]),
  );
  return {
    logs: [...distinct.values()].sort((a, b) => a.index - b.index),
    unread: new Set(filters.filter((_, index) => causes[index])),
  };
}

async function inTurns<Result>(
  items: readonly string[],
  ask: (item: string) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + AT_ONCE).map(ask))));
  }
  return results;
}

function toLog(text: string): Log {
  const log = valueOf(text);
  const topics = field(log, 'topics');
  const lower = (hex: unknown): string => String(hex).toLowerCase();
  return {
    address: lower(field(log, 'address')),
    topics: Array.isArray(topics) ? topics.map(lower) : [],
    index: Number(field(log, 'logIndex')),
    text,
  };
}
