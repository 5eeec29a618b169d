/**
 * Finds the parts of a JSON text without turning them into values, so that they can be passed on
 * exactly as written. Texts are Latin-1 views of the bytes: an offset in one is an offset in both.
 * A text that is cut short is noticed, but the inside of a part is not validated.
 */

export interface Member {
  /** Empty for the items of an array. */
  readonly key: string;
  readonly text: string;
  readonly start: number;
}

export interface JsonLimits {
  readonly depth: number;
  /** The items and members of all arrays and objects together. */
  readonly values: number;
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

export const viewOf = (bytes: Buffer): string => bytes.toString('latin1');
export const bytesOf = (text: string): Buffer => Buffer.from(text, 'latin1');
export const listText = (items: readonly string[]): string => `[${items.join(',')}]`;

/** The first limit that the text passes. It reads no further than that, and keeps nothing. */
export function limitPassed(text: string, limits: JsonLimits): keyof JsonLimits | undefined {
  if (text.length <= Math.min(limits.depth, limits.values)) return undefined;
  let depth = 0;
  let values = 0;
  for (let at = 0; at >= 0 && at < text.length;) {
    const code = text.charCodeAt(at);
    at = code === QUOTE ? endOfString(text, at) : at + 1;
    if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) depth++;
    else if (code !== COMMA) continue;
    if (depth > limits.depth) return 'depth';
    if (code !== CLOSE_ARRAY && code !== CLOSE_OBJECT && ++values > limits.values) return 'values';
  }
  return undefined;
}

/** Undefined unless `text` is one whole object. With `last`, reading stops at that key. */
export function membersOf(text: string, last?: string): Member[] | undefined {
  return split(text, OPEN_OBJECT, CLOSE_OBJECT, last);
}

/** Undefined unless `text` is one whole array. */
export function itemsOf(text: string): string[] | undefined {
  return split(text, OPEN_ARRAY, CLOSE_ARRAY)?.map((item) => item.text);
}

export function memberOf(text: string, key: string): Member | undefined {
  const last = membersOf(text, key)?.at(-1);
  return last?.key === key ? last : undefined;
}

/**
 * The texts at `keys` of an object. Undefined when nodes could disagree on them: some take the
 * first of two equal keys and some the last, and those written in Go ignore case.
 */
export function pick(object: string, keys: readonly string[]): (string | undefined)[] | undefined {
  const members = membersOf(object);
  if (!members) return undefined;
  const texts = keys.map((): string | undefined => undefined);
  for (const { key, text } of members) {
    const index = keys.indexOf(key);
    if (index < 0 ? mayPassFor(key, keys) : texts[index] !== undefined) return undefined;
    if (index >= 0) texts[index] = text;
  }
  return texts;
}

function mayPassFor(key: string, keys: readonly string[]): boolean {
  return /[^ -~]/.test(key) || keys.some((known) => known.toLowerCase() === key.toLowerCase());
}

export function objectText(members: readonly Pick<Member, 'key' | 'text'>[]): string {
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

function split(text: string, open: number, close: number, last?: string): Member[] | undefined {
  let at = skipSpace(text, 0);
  if (text.charCodeAt(at) !== open) return undefined;
  const members: Member[] = [];
  at = skipSpace(text, at + 1);
  while (members.length > 0 || text.charCodeAt(at) !== close) {
    let key: string | undefined = '';
    if (open === OPEN_OBJECT) {
      const keyEnd = endOfString(text, at);
      key = keyEnd < 0 ? undefined : stringOf(text.slice(at, keyEnd));
      if (key === undefined) return undefined;
      at = skipSpace(text, keyEnd);
      if (text.charCodeAt(at) !== COLON) return undefined;
      at = skipSpace(text, at + 1);
    }
    const end = endOfValue(text, at);
    if (end < 0) return undefined;
    members.push({ key, text: text.slice(at, end), start: at });
    if (key === last) return members;
    at = skipSpace(text, end);
    if (text.charCodeAt(at) !== COMMA) break;
    at = skipSpace(text, at + 1);
  }
  const isWhole = text.charCodeAt(at) === close && skipSpace(text, at + 1) === text.length;
  return isWhole ? members : undefined;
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
