/**
 * Finds the parts of a JSON text without turning them into values, so that they can be passed on
 * exactly as written. Texts are Latin-1 views of the bytes: an offset in one is an offset in both.
 * A text that is cut short is noticed, but the inside of a part is not validated.
 */

export interface Member {
  readonly key: string;
  readonly text: string;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const SCALAR = /null|true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const CONTROL_OR_ESCAPE = /[^ -[\]-\xff]/;
const LONG_STRING = 2 ** 16;

export const viewOf = (bytes: Buffer): string => bytes.toString('latin1');
export const bytesOf = (text: string): Buffer => Buffer.from(text, 'latin1');

/** `join` would copy every item at once. Added strings are copied only if they are ever read. */
export function listText(items: readonly string[]): string {
  return `[${items.reduce((text, item, index) => (index > 0 ? `${text},${item}` : item), '')}]`;
}

/** Steps through the members of an object, or the items of an array, and keeps none of them. */
export class Cursor {
  /** Of the member that it is at. Empty for an item. */
  key = '';
  start = 0;
  end: number;
  private state: 'first' | 'inside' | 'whole' | 'broken';
  private readonly close: number;

  constructor(
    private readonly source: string,
    kind: 'object' | 'array',
  ) {
    const open = skipSpace(source, 0);
    this.close = kind === 'object' ? CLOSE_OBJECT : CLOSE_ARRAY;
    const opens = source.charCodeAt(open) === (kind === 'object' ? OPEN_OBJECT : OPEN_ARRAY);
    this.state = opens ? 'first' : 'broken';
    this.end = open + 1;
  }

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  /** Once `next` has given false: whether the text was one whole object or array. */
  get isWhole(): boolean {
    return this.state === 'whole';
  }

  next(): boolean {
    const { source, state } = this;
    if (state === 'whole' || state === 'broken') return false;
    this.state = 'broken';
    let at = skipSpace(source, this.end);
    if (source.charCodeAt(at) === this.close) {
      if (skipSpace(source, at + 1) === source.length) this.state = 'whole';
      return false;
    }
    if (state === 'inside') {
      if (source.charCodeAt(at) !== COMMA) return false;
      at = skipSpace(source, at + 1);
    }
    if (this.close === CLOSE_OBJECT) {
      const keyEnd = endOfString(source, at);
      const key = keyEnd < 0 ? undefined : stringOf(source.slice(at, keyEnd));
      if (key === undefined) return false;
      this.key = key;
      at = skipSpace(source, keyEnd);
      if (source.charCodeAt(at) !== COLON) return false;
      at = skipSpace(source, at + 1);
    }
    this.start = at;
    this.end = endOfValue(source, at);
    if (this.end >= 0) this.state = 'inside';
    return this.end >= 0;
  }
}

/** Undefined unless `text` is one whole object. */
export function membersOf(text: string): Member[] | undefined {
  const cursor = new Cursor(text, 'object');
  const members: Member[] = [];
  while (cursor.next()) members.push({ key: cursor.key, text: cursor.text });
  return cursor.isWhole ? members : undefined;
}

/** Undefined unless `text` is one whole array. */
export function itemsOf(text: string | undefined): string[] | undefined {
  const cursor = new Cursor(text ?? '', 'array');
  const items: string[] = [];
  while (cursor.next()) items.push(cursor.text);
  return cursor.isWhole ? items : undefined;
}

/** The first member with this key. What follows it is not read. */
export function memberOf(
  text: string,
  key: string,
): Pick<Cursor, 'text' | 'start' | 'end'> | undefined {
  const cursor = new Cursor(text, 'object');
  while (cursor.next()) if (cursor.key === key) return cursor;
  return undefined;
}

/**
 * The texts at `keys` of an object. Undefined when nodes could disagree on them: some take the
 * first of two equal keys and some the last, and those written in Go ignore case.
 */
export function pick(object: string, keys: readonly string[]): (string | undefined)[] | undefined {
  const cursor = new Cursor(object, 'object');
  const texts = keys.map((): string | undefined => undefined);
  while (cursor.next()) {
    const { key } = cursor;
    const index = keys.indexOf(key);
    if (index < 0 ? mayPassFor(key, keys) : texts[index] !== undefined) return undefined;
    if (index >= 0) texts[index] = cursor.text;
  }
  return cursor.isWhole ? texts : undefined;
}

function mayPassFor(key: string, keys: readonly string[]): boolean {
  return /[^ -~]/.test(key) || keys.some((known) => known.toLowerCase() === key.toLowerCase());
}

export function objectText(members: readonly Member[]): string {
  return `{${members.map(({ key, text }) => `${JSON.stringify(key)}:${text}`).join(',')}}`;
}

/** The object with `key` set to the JSON text `value`. */
export function withMember(object: string, key: string, value: string): string {
  const others = membersOf(object)?.filter((member) => member.key !== key) ?? [];
  return objectText([...others, { key, text: value }]);
}

/** The value of a JSON string, or undefined for any other text. */
export function stringOf(text: string | undefined): string | undefined {
  if (text?.charCodeAt(0) !== QUOTE) return undefined;
  return text.includes('\\') ? (valueOf(text) as string | undefined) : text.slice(1, -1);
}

/** Undefined when the text is not valid JSON. */
export function valueOf(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Empties each long string that is plainly valid. The rest is valid JSON exactly if the whole is. */
export function withoutLongStrings(text: string): string {
  let kept = '';
  let from = 0;
  for (let start = text.indexOf('"'); start >= 0 && text.length - start > LONG_STRING;) {
    const end = endOfString(text, start);
    if (end < 0) break;
    if (end - start > LONG_STRING && !CONTROL_OR_ESCAPE.test(text.slice(start, end))) {
      kept += text.slice(from, start + 1);
      from = end - 1;
    }
    start = text.indexOf('"', end);
  }
  return kept + text.slice(from);
}

function skipSpace(text: string, from: number): number {
  let at = from;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09) break;
  }
  return at;
}

/** This and `endOfValue` return the offset after the value, or -1 when it has no end. */
function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return -1;
}

function endOfValue(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first === QUOTE) return endOfString(text, start);
  if (first !== OPEN_ARRAY && first !== OPEN_OBJECT) {
    SCALAR.lastIndex = start;
    return SCALAR.test(text) ? SCALAR.lastIndex : -1;
  }
  let depth = 0;
  for (let at = start; at >= 0 && at < text.length;) {
    const code = text.charCodeAt(at);
    at = code === QUOTE ? endOfString(text, at) : at + 1;
    if (code === OPEN_ARRAY || code === OPEN_OBJECT) depth++;
    else if ((code === CLOSE_ARRAY || code === CLOSE_OBJECT) && --depth === 0) return at;
  }
  return -1;
}
