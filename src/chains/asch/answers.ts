import { NodeNotReady, type Head } from '../adapter.js';
import { field, jsonOf, type Answer } from '../answer.js';

/** Asch counts seconds from 2016-06-27T20:00:00Z. */
const EPOCH_MS = 1_467_057_600_000;

export const text = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const heightOf = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;

/** Asch spells it "no found" too. */
export const NOT_FOUND = /^((block|transaction) not? found|not found|no blocks)$/i;

export const saysNotFound = (body: unknown): boolean =>
  NOT_FOUND.test(text(field(body, 'error')) ?? '');

/** The ids in a list of transactions. A block with none may have no list. */
export function idsOf(transactions: unknown): string[] {
  if (!Array.isArray(transactions)) return [];
  return transactions.flatMap((transaction) => text(field(transaction, 'id')) ?? []);
}

/** Reads a block of the main chain or of a side chain. */
export function toHead(block: unknown): Head | undefined {
  const height = heightOf(field(block, 'height'));
  const id = text(field(block, 'id'));
  if (height === undefined || id === undefined) return undefined;
  const parentId = text(field(block, 'previousBlock') ?? field(block, 'prevBlockId'));
  const seconds = field(block, 'timestamp');
  const time = typeof seconds === 'number' ? EPOCH_MS + seconds * 1000 : undefined;
  return { height, id, parentId, time };
}

/** Says why a probe's answer lacks what was asked for. */
export function notReady(answer: Answer, sideChain?: string): NodeNotReady {
  const body = jsonOf(answer);
  const error = text(field(body, 'error')) ?? '';
  if (answer.status === 403) {
    return new NodeNotReady('down', 'refuses the balancer: check its api.access.whiteList');
  }
  if (/^(Chain|Dapp) not found$/.test(error)) {
    return new NodeNotReady('down', 'has lost the process of this side chain');
  }
  if (answer.status === 404 && sideChain !== undefined) {
    return new NodeNotReady('down', 'does not run this side chain');
  }
  const storage = /SQLITE_[A-Z]+/.exec(error)?.[0];
  if (storage) return new NodeNotReady('down', `cannot read its database (${storage})`);
  const starting = /is loading|not ready|^TypeError/.test(error) || answer.status === 404;
  return starting || (answer.status === 200 && body !== undefined)
    ? new NodeNotReady('booting', 'is starting, and has no height yet')
    : new NodeNotReady('down', `answers probes with HTTP ${answer.status} and no height`);
}
