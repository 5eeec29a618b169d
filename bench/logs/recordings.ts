import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EntryReader, type Entry } from '../../src/logs/reading/entry-reader.js';
import { LineSplitter } from '../../src/logs/reading/line-splitter.js';
import { readGzip } from './run-cli.js';

/** A stretch of a real log during which its node was healthy. */
export interface Recording {
  readonly name: string;
  readonly entries: readonly Entry[];
  /** Lines that answer a request. Nothing says when one is due, so no fault is put on them. */
  readonly requests: RegExp;
}

const entriesIn = (text: string): Entry[] =>
  new EntryReader().read(new LineSplitter().push(Buffer.from(text)));

const ASCH_REQUESTS = /receive request:|limit \d+ offset|getBlocksAfter|" between \d/;
/** Node a is the forger, and b a follower. Each is healthy until the fleet's first fault on it. */
const ASCH_HEALTHY = { a: ['17:12:40', '17:25:05'], b: ['17:12:40', '17:21:08'] } as const;

/** The main and side chain of each node of the recorded fleet, while it was healthy. */
export function fleetRecordings(folder: string): Recording[] {
  return Object.entries(ASCH_HEALTHY).flatMap(([node, [from, to]]) =>
    [node, `${node}-side`].map((name) => ({
      name: `Asch ${name}`,
      requests: ASCH_REQUESTS,
      entries: entriesIn(readGzip(join(folder, `1.4.7-${name}.log.gz`))).filter(({ text }) => {
        const clock = text.slice(11, 19);
        return clock >= from && clock <= to;
      }),
    })),
  );
}

/** Any Asch log that is healthy throughout. */
export const aschRecording = (file: string): Recording => ({
  name: file,
  requests: ASCH_REQUESTS,
  entries: entriesIn(readFileSync(file, 'utf8')),
});

export const litecoindRecordings = (folder: string): Recording[] =>
  ['miner', 'follower'].map((name) => ({
    name: `litecoind ${name}`,
    requests: /ThreadRPCServer|Received a POST/,
    entries: entriesIn(readFileSync(join(folder, `${name}.log`), 'utf8')),
  }));
