import { isKeyword, maskQuoted, tokenize, VARIABLE } from './tokens.js';

/** With fewer words than this left, too little tells one event from another. */
const MIN_WORDS = 3;
const MAX_NESTING = 4;

const BRACKETED = /\([^()]*\)|\[[^[\]]*\]|\{[^{}]*\}/g;
/** A measurement such as `age=3m`, which programs leave out when it is zero. */
const MEASUREMENT = /(?<![\w.-])[\w.-]+=[^\s=,;\d]*\d[^\s,;]*/g;
/** The further words of a value, as in `name=Ann van Dyke, age=3`. */
const REST_OF_VALUE = /(?<==[^\s=,;]{1,80})(?: [^\s=,;]+){1,6}(?=[,;] ?[\w.-]+=)/g;
/** A host or a package, such as `db.ward.internal`. */
const QUALIFIED_NAME = /^[a-z_-]+(?:\.[a-z_-]+){2,}\.?$/;

/** A key or an address that happens to hold no digit. Names have longer runs of small letters. */
const RANDOM_ID = /^(?=.*[a-z])(?!.*[a-z]{7})(?=(?:[a-z]*[A-Z]){10})[A-Za-z]{24,}$/;

/** An aside may still say what happened, as "(failed)" does. */
const keywordsIn = (text: string): string => ` ${tokenize(text).filter(isKeyword).join(' ')} `;

/**
 * The words that an event always has: a message without its values, its bracketed asides and the
 * repeats that a list makes. Messages with one outline are one event, whatever optional parts they
 * hold. Empty where too few words are left to say so.
 */
export function outlineOf(message: string, level = ''): string {
  let text = maskQuoted(message);
  for (let depth = 0; depth < MAX_NESTING; depth++) text = text.replace(BRACKETED, keywordsIn);
  text = text.replace(REST_OF_VALUE, keywordsIn).replace(MEASUREMENT, ' ');
  const words = new Set(
    tokenize(text).filter(
      (token) => token !== VARIABLE && !QUALIFIED_NAME.test(token) && !RANDOM_ID.test(token),
    ),
  );
  return words.size >= MIN_WORDS ? [level, ...words].join(' ') : '';
}
