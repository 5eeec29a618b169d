import { MONTHS, WEEKDAYS } from '../reading/timestamp.js';

/** Stands for one or more variable tokens. */
export const VARIABLE = '*';

const MAX_CHARS = 1024;
const MAX_TOKENS = 48;

const DELIMITERS = ' \t\r=,;:()[]{}<>|"\'`#&';
const TOKEN = new RegExp(`[^${DELIMITERS.replace(']', '\\]')}]+`, 'g');
/** Quoted text, unless it is a key or an HTTP request line. */
const QUOTED = /(?<!\w)'(?:[^']|'')*'(?!\w)|"(?![A-Z]{3,7} \/)[^"]*"(?![:\w])/g;
const QUERY_OR_DOTS = /\?[\w.-]+=[^\s"]*|\.{2,}/g;
const NEVER_CONSTANT = new RegExp(
  [
    String.raw`[\d/\\@]`,
    '^[a-fA-F]{8,}$',
    `^(?:${MONTHS}|${WEEKDAYS}|[Tt]rue|[Ff]alse|null|None|undefined)$`,
    String.raw`\.(?:com|net|org|edu|gov|io)$|\..+\.[a-z]{2}$`,
  ].join('|'),
);
const UNIT = /^(?:[kmgt]i?b|b|bytes?|[mnµu]?s|secs?)\.?$/i;
const EVENT_CODE = /^[A-Z]?\d{1,3}$/;
/** Words that say what happened. Lines that differ in one are different events. */
const KEYWORD = new RegExp(
  String.raw`^(?:[a-z]{3,}(?:ed|ing)|\w*(?:error|exception)|fail\w*|success\w*|ok|not?|cannot|` +
    'begin|end|start|stop|open|close|done|up|down|on|off|invalid|timeout|' +
    'get|put|post|delete|insert|update|select|trace|debug|info|warn|crit\\w*|fatal)\\.*$',
  'i',
);

export const isKeyword = (token: string): boolean => KEYWORD.test(token);

export const maskQuoted = (message: string): string =>
  message.slice(0, MAX_CHARS).replace(QUOTED, ' 0 ');

/** A message's words, with each run of numbers, paths, addresses and values masked. */
export function tokenize(message: string): string[] {
  const code = eventCode(message);
  if (code) return [code];
  const text = maskQuoted(message).replace(QUERY_OR_DOTS, ' ');
  const tokens: string[] = [];
  for (const { 0: word, index } of text.matchAll(TOKEN)) {
    const afterVariable = tokens.at(-1) === VARIABLE;
    const isValue = text[index - 1] === '=' && !isKeyword(word);
    if (isValue || NEVER_CONSTANT.test(word) || (afterVariable && UNIT.test(word))) {
      if (!afterVariable) tokens.push(VARIABLE);
    } else if (/\p{L}/u.test(word) && tokens.push(word) >= MAX_TOKENS) {
      break;
    }
  }
  return tokens;
}

/** A message that is nothing but a short code, such as `E12`, is its own template. */
function eventCode(message: string): string | undefined {
  return message.length < 12 ? EVENT_CODE.exec(message.trim())?.[0] : undefined;
}

export type Fingerprint = number | string;

const DOT = 46;
const DELIMITER = 1;
const MASKED = 2;
const CHAR_KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  const char = String.fromCharCode(code);
  return DELIMITERS.includes(char) ? DELIMITER : /[\d/\\@]/.test(char) ? MASKED : 0;
});

/**
 * A hash that ignores tokens holding digits or slashes. Messages that share it have the same
 * tokens, so most lines find their template in one pass that allocates nothing.
 */
export function fingerprint(message: string): Fingerprint {
  const code = eventCode(message);
  if (code) return code;
  const length = Math.min(message.length, MAX_CHARS);
  let [low, high, word, kinds] = [0, 0, 0, 0];
  for (let i = 0; i <= length; i++) {
    const char = i < length ? message.charCodeAt(i) : 32;
    const kind = char < 128 ? CHAR_KINDS[char]! : 0;
    if (kind === DELIMITER || (char === DOT && message.charCodeAt(i + 1) === DOT)) {
      const part = (kinds ? 1 : word) ^ (char << 24);
      low = Math.imul(low ^ part, 0x9e3779b1) ^ (low >>> 15);
      high = Math.imul(high + part, 0x85ebca6b) ^ (high >>> 13);
      word = kinds = 0;
    } else {
      word = Math.imul(word ^ char, 0x01000193) + 0x9e37;
      kinds |= kind;
    }
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
