import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { keccak_256 } from '@noble/hashes/sha3';
import { WebSocketServer } from 'ws';

interface Rpc {
  readonly id?: unknown;
  readonly method: string;
  readonly params?: unknown[];
}

export interface Arrival extends Rpc {
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
}

export interface Work {
  /** The size of the answer. */
  readonly bytes?: number;
  /** How long the node takes. */
  readonly ms?: number;
  /** The node gzips the answer, though nobody asked it to. Its id is then always 1. */
  readonly zipped?: boolean;
  /** Padding for the request. */
  readonly upload?: number;
}

const WHOLE_BODY_BYTES = 2 ** 19;
const GZIP_MAGIC = 0x1f;
const FILLER = Buffer.alloc(64 * 2 ** 20, 'ab');
const hex = (value: number): string => `0x${value.toString(16)}`;
const hashAt = (height: number): string => `0x${height.toString(16).padStart(64, '0')}`;
let calls = 0;

/** An `eth_call` like no other, which costs a `WorkNode` what it says. */
export function workCall(
  { bytes = 2, ms = 0, upload = 0, zipped }: Work = {},
  id: unknown = 1,
): Rpc {
  const data = `0x${(++calls).toString(16).padStart(8, '0')}${'0'.repeat(upload)}`;
  const call = {
    to: `0x${'1'.repeat(40)}`,
    value: hex(bytes),
    gas: hex(ms),
    data,
    ...(zipped && { nonce: '0x1' }),
  };
  return { jsonrpc: '2.0', id, method: 'eth_call', params: [call, 'latest'] } as Rpc;
}

const zippedAnswers = new Map<number, Promise<Buffer>>();

/** Compressed on zlib's threads, as a real node would not hold up its other calls for it. */
function zippedAnswer(bytes: number): Promise<Buffer> {
  const [start, end] = ['{"jsonrpc":"2.0","id":1,"result":"0x', '"}'];
  const zipped = (part: string | Buffer): Promise<Buffer> => promisify(gzip)(part, { level: 1 });
  // Members of a gzip file are inflated as one, which spares a copy of the filler.
  const answer =
    zippedAnswers.get(bytes) ??
    Promise.all([start, FILLER.subarray(0, bytes), end].map(zipped)).then((members) =>
      Buffer.concat(members),
    );
  zippedAnswers.set(bytes, answer);
  return answer;
}

/** Keeps both ends of a body. A real node would burn the CPU of a machine of its own on the rest. */
async function withoutPadding(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > WHOLE_BODY_BYTES && chunks.length > 2) chunks.splice(-2, 1);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** An EVM node whose answers are as large and as slow as each call asks, at little cost to itself. */
export class WorkNode {
  height = 1000;
  /** Flat pairs for each answer that goes through a proxy. A name may repeat. */
  answerHeaders: string[] = [];
  /** Sees each call that came through a proxy, and may delay it or give its result. */
  onCall: ((arrival: Arrival) => unknown) | undefined;
  private readonly server = createServer((request, response) => {
    const { url = '', headers } = request;
    withoutPadding(request)
      .then((body) => this.answer(body, url, headers))
      .then((parts) => {
        const added = headers['x-forwarded-for'] ? this.answerHeaders : [];
        const coding = parts[0]?.[0] === GZIP_MAGIC ? ['content-encoding', 'gzip'] : [];
        response.writeHead(200, ['content-type', 'application/json', ...coding, ...added]);
        for (const part of parts) response.write(part);
        response.end();
      })
      .catch(() => response.destroy());
  });

  constructor(readonly name: string) {
    this.server.keepAliveTimeout = 60_000;
    new WebSocketServer({ server: this.server }).on('connection', (socket) => {
      socket.on('error', () => socket.terminate());
      // As a real node does, it reads on only once its answer has left.
      let turn = Promise.resolve();
      socket.on('message', (message: Buffer) => {
        turn = turn.then(async () => {
          if (socket.readyState !== socket.OPEN) return;
          const parts = await this.answer(message, '/', {});
          await new Promise((sent) => socket.send(parts.join(''), sent));
        });
      });
    });
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start(): Promise<this> {
    await once(this.server.listen({ port: 0, host: '127.0.0.1', backlog: 8192 }), 'listening');
    return this;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private async answer(
    body: Buffer,
    url: string,
    headers: IncomingHttpHeaders,
  ): Promise<(string | Buffer)[]> {
    if (!body.subarray(0, 20).includes('jsonrpc')) return ['{}'];
    const asked = JSON.parse(body.toString()) as Rpc | Rpc[];
    const [first] = [asked].flat();
    const { nonce, value } = (first?.params?.[0] ?? {}) as Record<string, string | undefined>;
    if (nonce) return [await zippedAnswer(Number(value))];
    const replies = await Promise.all(
      [asked].flat().map((one) => this.reply({ ...one, url, headers })),
    );
    const parts = replies.flatMap((reply, index) => (index > 0 ? [',', ...reply] : reply));
    return Array.isArray(asked) ? ['[', ...parts, ']'] : parts;
  }

  private async reply(arrival: Arrival): Promise<(string | Buffer)[]> {
    const start = `{"jsonrpc":"2.0","id":${JSON.stringify(arrival.id ?? null)},"result":`;
    const given = await (arrival.headers['x-forwarded-for'] && this.onCall?.(arrival));
    if (given !== undefined || arrival.method !== 'eth_call') {
      return [`${start}${JSON.stringify(given ?? this.resultOf(arrival))}}`];
    }
    const { value = '2', gas = '0' } = arrival.params?.[0] as Record<string, string | undefined>;
    if (Number(gas) > 0) await sleep(Number(gas));
    return [`${start}"0x`, FILLER.subarray(0, Number(value)), '"}'];
  }

  private resultOf({ method, params = [] }: Rpc): unknown {
    const [first] = params;
    if (method === 'eth_syncing') return false;
    if (method === 'eth_blockNumber') return hex(this.height);
    if (method === 'eth_sendRawTransaction') {
      const digest = keccak_256(Buffer.from(String(first).slice(2), 'hex'));
      return `0x${Buffer.from(digest).toString('hex')}`;
    }
    if (method.startsWith('eth_getTransaction')) return null;
    if (!method.startsWith('eth_getBlockBy')) return '0x1';
    const height = Number.isNaN(Number(first)) ? this.height : Number(first);
    if (height > this.height) return null;
    return {
      number: hex(height),
      hash: hashAt(height),
      parentHash: hashAt(Math.max(0, height - 1)),
      timestamp: hex(Math.floor(Date.now() / 1000)),
      transactions: [],
    };
  }
}
