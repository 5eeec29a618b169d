import { connect, type Socket } from 'node:net';
import { WebSocket } from 'ws';
import { workCall, type Work } from './work-node.js';

const MB = 2 ** 20;
/** Another address than the polite client's, and still on loopback. */
const localAddress = '127.0.0.2';

/** One of a greedy client's connections. It calls `over` once it is answered or closed. */
type Connection = (url: string, over: () => void) => void;

export interface GreedyClient {
  readonly connections: number;
  /** Builds what all its connections share. */
  prepare(): Connection;
}

const head = (framing: string): string =>
  `POST / HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\n${framing}\r\n\r\n`;
const post = (body: string): string => head(`content-length: ${body.length}`) + body;
const call = (work: Work): string => post(JSON.stringify(workCall(work)));

function dial(url: string, over: () => void): Socket {
  const socket = connect({ port: Number(new URL(url).port), host: '127.0.0.1', localAddress });
  return socket.on('error', () => socket.destroy()).on('close', over);
}

/** Sends each connection's own text, and reads nothing. */
const unread = (text: () => string) => (): Connection => (url, over) =>
  dial(url, over).pause().write(text());

/** Sends, and leaves when a reply begins. */
const awaited =
  (bytes: () => Buffer | string): Connection =>
  (url, over) => {
    const socket = dial(url, over).once('data', () => socket.destroy());
    socket.write(bytes());
  };

const repeated = (text: () => string) => (): Connection => {
  const bytes = Buffer.from(text());
  return awaited(() => bytes);
};

const unreadWebSocket: Connection = (url, over) => {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/socket`, { localAddress });
  socket.on('error', () => socket.terminate()).on('close', over);
  socket.on('open', () => {
    socket.pause();
    for (let batch = 0; batch < 60; batch++) {
      const calls = Array.from({ length: 10 }, (_, id) => workCall({ bytes: 2 * MB }, id));
      socket.send(JSON.stringify(calls));
    }
  });
};

function oneByteChunks(): string {
  const body = JSON.stringify(workCall({ upload: 2 * MB }));
  return `${head('transfer-encoding: chunked')}${body.replace(/./g, '1\r\n$&\r\n')}0\r\n\r\n`;
}

export const GREEDY_CLIENTS: Record<string, GreedyClient> = {
  '128 unread 8 MB downloads': { connections: 128, prepare: unread(() => call({ bytes: 8 * MB })) },
  '32 unfinished 8 MB uploads': {
    connections: 32,
    prepare: repeated(() => call({ upload: 8e6 }).slice(0, -1)),
  },
  'Batches on an unread WebSocket': { connections: 1, prepare: () => unreadWebSocket },
  '200 unread pipelined requests': {
    connections: 1,
    prepare: unread(() => Array.from({ length: 200 }, () => call({ bytes: 900_000 })).join('')),
  },
  '2 MB in one-byte chunks': { connections: 1, prepare: repeated(oneByteChunks) },
  '120 uploads of 8 MB to slow nodes': {
    connections: 120,
    prepare: repeated(() => call({ upload: 8e6, ms: 3000 })),
  },
  '8 MB of wide JSON': {
    connections: 1,
    prepare: repeated(() => post(`[${'{},'.repeat(2.6e6)}{}]`)),
  },
  '8 MB of deep JSON': {
    connections: 1,
    prepare: repeated(() => post('['.repeat(4e6) + ']'.repeat(4e6))),
  },
  'A 60 MB answer, gzipped': {
    connections: 1,
    prepare: () =>
      awaited(() => post(JSON.stringify([workCall({ bytes: 60 * MB, zipped: true })]))),
  },
  '1,000 queries of 3 s at once': {
    connections: 1000,
    prepare: () => awaited(() => call({ ms: 3000 })),
  },
};
