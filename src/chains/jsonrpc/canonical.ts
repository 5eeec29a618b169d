import { itemsOf, listText, membersOf, objectText } from './json-text.js';

/** Each level reads its text again, so deeper ones are left as they are. */
const MAX_DEPTH = 8;

/**
 * One spelling for JSON texts that say the same: no spaces, keys in order, and no null members.
 * With `keys`, all other members are left out. Numbers keep every digit.
 */
export function canonicalJson(text: string, keys?: ReadonlySet<string>, depth = 0): string {
  if (depth > MAX_DEPTH) return text;
  const inner = (part: string): string => canonicalJson(part, keys, depth + 1);
  const items = itemsOf(text);
  if (items) return listText(items.map(inner));
  const members = membersOf(text)
    ?.filter(({ key, text: value }) => value !== 'null' && (keys?.has(key) ?? true))
    .map(({ key, text: value }) => ({ key, text: inner(value) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  return members ? objectText(members) : text;
}
