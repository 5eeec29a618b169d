import { fingerprint, isKeyword, VARIABLE, type Fingerprint } from './tokens.js';

/** This many different fillings of one place show that it holds a value. */
const VARIANTS = 3;
const WORDS_AROUND = 3;
/** A short message, such as "loading module x", needs more of them. */
const SHORT_VARIANTS = 6;
const SHORT_WORDS_AROUND = 2;
const MAX_VALUE_TOKENS = 4;
const CAPITALISED = /^\p{Lu}\p{Ll}*$/u;

/** A shape with one place left open. */
export interface Blank {
  readonly key: Fingerprint;
  /** How many shapes must share it to be one template. */
  readonly variants: number;
}

/** The shape with each run of tokens that might be a value left open in turn. */
export function blanksOf(tokens: readonly string[]): Blank[] {
  const words = tokens.filter((token) => token !== VARIABLE).length;
  const keywords = tokens.map(isKeyword);
  const blanks: Blank[] = [];
  for (let start = 0; start < tokens.length; start++) {
    let [around, isName] = [words, start > 0];
    for (const [i, token] of tokens.slice(start, start + MAX_VALUE_TOKENS).entries()) {
      if (token !== VARIABLE) around--;
      isName &&= token === VARIABLE || CAPITALISED.test(token);
      // A longer value needs more words around it, unless capitals show that it is one name.
      const longer = isName ? WORDS_AROUND : WORDS_AROUND + 2 * i;
      if (keywords[start + i] || around < (i === 0 ? SHORT_WORDS_AROUND : longer)) break;
      blanks.push({
        key: fingerprint(tokens.toSpliced(start, i + 1, '').join(' ')),
        variants: around < WORDS_AROUND ? SHORT_VARIANTS : VARIANTS,
      });
    }
  }
  return blanks;
}
