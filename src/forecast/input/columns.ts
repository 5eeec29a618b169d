import { UserError } from '../../errors.js';
import type { DecimalMark } from './numbers.js';
import type { Readings } from './regularise.js';
import type { DateOrder } from './times.js';

/** Tells the user what was assumed or repaired. */
export type Note = (text: string) => void;

export type Resource = 'cpu' | 'memory';

/** The flags that say how a file is written. */
export interface Dialect {
  readonly time?: string;
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
  /** Milliseconds between the rows of a file that has no times. */
  readonly step?: number;
}

export interface Measured extends Readings {
  /** As the file gives it, or empty. */
  readonly unit: string;
}

/** One series of a file, whatever the file's format. */
export interface Column {
  readonly name: string;
  /** Set where the format defines the column as the share of a resource that is used, or free. */
  readonly shows?: { readonly resource: Resource; readonly part: 'used' | 'free' };
  /** Lazy, so that only the columns in use need hold numbers. */
  read(): Measured;
}

/** What a file holds about one host. */
export interface Host {
  readonly name?: string;
  readonly columns: readonly Column[];
  /** The rows have no times and no `--step` was given, so the step means nothing. */
  readonly isUntimed?: boolean;
}

const NAMES_LISTED = 20;

/** The item with this name, in whatever case. */
export function named<Item extends { name: string }>(
  items: readonly Item[],
  name: string,
): Item | undefined {
  const alike = items.filter((item) => item.name.toLowerCase() === name.toLowerCase());
  if (alike.length > 1) throw new UserError(`${alike.length} columns are named "${name}".`);
  return alike[0];
}

export function noSuchColumn(name: string, columns: readonly { name: string }[]): UserError {
  return new UserError(`it has no column "${name}". ${listColumns(columns)}`);
}

export function listColumns(columns: readonly { name: string }[]): string {
  const names = columns.slice(0, NAMES_LISTED).map(({ name }) => JSON.stringify(name));
  return `Its columns are ${names.join(', ')}${columns.length > names.length ? ', …' : ''}.`;
}

/** Evenly spaced times for rows that have none. */
export function countedTimes(rows: number, { step }: Dialect, note: Note): Float64Array {
  if (step === undefined)
    note('no times were found, so each row is one step. Give --step, or --time for a CSV column');
  return Float64Array.from({ length: rows }, (_, row) => row * (step ?? 1000));
}

/** The items that share each key, in order. Node 20 lacks `Map.groupBy`. */
export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): [Key, Item[]][] {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups];
}

/** The items of each host, under its first spelling. Case and Unicode form tell no hosts apart. */
export function groupByHost<Item>(
  items: readonly Item[],
  hostOf: (item: Item) => string | undefined,
): [string | undefined, Item[]][] {
  const spellings = new Map<string | undefined, string | undefined>();
  return groupBy(items, (item) => {
    const name = hostOf(item);
    const key = name?.normalize('NFKC').toLowerCase();
    if (!spellings.has(key)) spellings.set(key, name);
    return spellings.get(key);
  });
}
