const LEVELS = new Map(
  Object.entries({
    trace: 'trace',
    debug: 'debug dbug',
    info: 'info log notice',
    warn: 'warn warning',
    error: 'error err eror severe',
    fatal: 'fatal crit critical panic emerg',
  }).flatMap(([level, names]) => names.split(' ').map((name) => [name, level] as const)),
);
const LEVEL_WORD = new RegExp(`(?<![\\w.-])(?:${[...LEVELS.keys()].join('|')})(?![\\w.-])`, 'i');
const HEADER_CHARS = 80;

/** The first level named near the start of `message`, as one of six fixed words. */
export function findLevel(message: string): string | undefined {
  const word = LEVEL_WORD.exec(message.slice(0, HEADER_CHARS))?.[0];
  return word && LEVELS.get(word.toLowerCase());
}

/** The name of a level as pino and bunyan number them. */
export function numberedLevel(level: number): string | undefined {
  return ['trace', 'debug', 'info', 'warn', 'error', 'fatal'][Math.floor(level / 10) - 1];
}
