export const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'] as const;
export type Level = (typeof LEVELS)[number];

const SPELLINGS: Record<Level, string> = {
  trace: 'trace trce trc',
  debug: 'debug dbug debg dbg',
  info: 'info inf log notice information',
  warn: 'warn warning wrn',
  error: 'error eror erro err severe',
  fatal: 'fatal ftl crit critical panic emerg',
};
const BY_NAME = new Map(
  LEVELS.flatMap((level) => SPELLINGS[level].split(' ').map((name) => [name, level] as const)),
);
const SYSLOG: Level[] = ['fatal', 'fatal', 'fatal', 'error', 'warn', 'info', 'info', 'debug'];

const NAMES = [...BY_NAME.keys()].join('|');
/** A level stands out from the message's own words, such as those of "Error reconnecting". */
const LEVEL_IN_HEADER = new RegExp(
  [
    String.raw`(?<![\w./=-])(${NAMES.toUpperCase()})(?![\w./-])`,
    // <info>, [inf], level=info, and bitcoind's [net:warning]
    String.raw`(?:[<[|]|\[\w+:|\b(?:level|lvl)=) ?([A-Za-z]{3,11})(?= ?[>\]|]|\s|$)`,
    String.raw`^\s*(?:(${NAMES})(?=[\s:])|([A-Z][a-z]{4,7}):)`,
  ].join('|'),
  'g',
);
const HEADER_CHARS = 80;

export const namedLevel = (name: string): Level | undefined => BY_NAME.get(name.toLowerCase());

/** Syslog counts down from 7, and pino and bunyan count up from 10. */
export const numberedLevel = (number: number): Level | undefined =>
  number < 10 ? SYSLOG[number] : LEVELS[Math.floor(number / 10) - 1];

/** CometBFT and glog put one letter before the time. */
export const letteredLevel = (letter: string): Level | undefined =>
  LEVELS.find((level) => level[0] === letter.toLowerCase());

/** The first level named in the header of a line of text. */
export function findLevel(text: string): Level | undefined {
  const header = text.slice(0, HEADER_CHARS);
  LEVEL_IN_HEADER.lastIndex = 0;
  for (let match; (match = LEVEL_IN_HEADER.exec(header));) {
    const level = namedLevel(match[1] ?? match[2] ?? match[3] ?? match[4]!);
    if (level) return level;
  }
  return undefined;
}

export const isError = (level?: string): boolean => level === 'error' || level === 'fatal';
