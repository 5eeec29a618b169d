import { readFileSync } from 'node:fs';
import { Pool, type Dispatcher } from 'undici';
import { WebSocket } from 'ws';
import type { NodeClient } from '../../src/chains/adapter.js';
import { field, headerOf, type Answer } from '../../src/chains/answer.js';
import type { NodeConfig, PoolConfig } from '../../src/config/pool-schema.js';

/** Asch and Node.js servers close an idle socket after 5 s, and may not announce it. */
const IDLE_SOCKET_MS = 4000;
/** A tip block of a busy chain is far smaller. */
const MAX_PROBE_BYTES = 16 * 2 ** 20;

const FAILURES: Record<string, string> = {
  ECONNREFUSED: 'refuses connections',
  ECONNRESET: 'dropped the connection',
  UND_ERR_SOCKET: 'dropped the connection',
  UND_ERR_CONNECT_TIMEOUT: 'does not accept connections in time',
  ENOTFOUND: 'has a host name that does not resolve',
};

/** Words a transport error by its code alone, since a message could quote a URL or a body. */
export function describeFailure(error: unknown): string {
  if (field(error, 'name') === 'TimeoutError') return 'does not answer in time';
  const code = field(error, 'code');
  return typeof code === 'string' ? (FAILURES[code] ?? `failed with ${code}`) : 'gave no answer';
}

/** The connections to one node. */
export class NodeLink implements NodeClient {
  readonly name: string;
  readonly origin: string;
  /** Flat pairs that go with every request. */
  readonly headers: readonly string[];
  readonly tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  /** The node's clock at its last answer to a probe, to the second. */
  date: number | undefined;
  private readonly basePath: string;
  private readonly baseQuery: string;
  private readonly connections: Pool;

  constructor(
    private readonly config: NodeConfig,
    private readonly timeouts: PoolConfig['timeouts'],
  ) {
    const url = new URL(config.url);
    const headers = Object.entries(config.headers).map(([key, value]) => [
      key.toLowerCase(),
      value,
    ]);
    if (url.username || url.password) {
      const credentials = decodeURIComponent(`${url.username}:${url.password}`);
      headers.push(['authorization', `Basic ${Buffer.from(credentials).toString('base64')}`]);
    }
    this.name = config.name;
    this.origin = url.origin;
    this.headers = headers.flat();
    this.basePath = url.pathname === '/' ? '' : url.pathname;
    this.baseQuery = url.search.slice(1);
    this.tls = Object.fromEntries(
      Object.entries(config.tls ?? {}).map(([key, file]) => [key, readFileSync(file)]),
    );
    // The number of sockets is not limited here, so that probes never queue behind requests.
    this.connections = new Pool(url.origin, {
      keepAliveTimeout: IDLE_SOCKET_MS,
      keepAliveMaxTimeout: IDLE_SOCKET_MS,
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: { ...this.tls, timeout: timeouts.connect },
    });
  }

  /** Where a client's path and query are found on this node. */
  locate(url: string): string {
    if (!this.basePath && !this.baseQuery) return url;
    const path = url === '/' ? this.basePath || '/' : this.basePath.replace(/\/$/, '') + url;
    return this.baseQuery ? `${path}${path.includes('?') ? '&' : '?'}${this.baseQuery}` : path;
  }

  dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): void {
    this.connections.dispatch(options, handler);
  }

  get(path: string, headers: Record<string, string> = {}): Promise<Answer> {
    return this.probe('GET', path, Object.entries(headers).flat());
  }

  post(path: string, json: unknown): Promise<Answer> {
    return this.probe('POST', path, ['content-type', 'application/json'], JSON.stringify(json));
  }

  openSocket(): WebSocket | undefined {
    const { socketUrl, headers } = this.config;
    if (socketUrl === undefined) return undefined;
    return new WebSocket(socketUrl, {
      ...this.tls,
      headers,
      handshakeTimeout: this.timeouts.probe,
    });
  }

  /** Lets requests in flight finish. */
  async close(): Promise<void> {
    if (!this.connections.closed && !this.connections.destroyed) await this.connections.close();
  }

  async destroy(): Promise<void> {
    await this.connections.destroy();
  }

  private async probe(
    method: string,
    path: string,
    headers: string[],
    body?: string,
  ): Promise<Answer> {
    const send = (): Promise<Dispatcher.ResponseData> =>
      this.connections.request({
        method,
        path: this.locate(path),
        headers: [...headers, ...this.headers],
        body,
        signal: AbortSignal.timeout(this.timeouts.probe),
      });
    // A node may close an idle socket just as it is reused, which says nothing of its health.
    const response = await send().catch((error: unknown) => {
      if (!wasDropped(error)) throw error;
      return send();
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_PROBE_BYTES) throw Object.assign(new Error(), { code: 'an endless answer' });
      chunks.push(chunk);
    }
    const answer = {
      status: response.statusCode,
      headers: Object.entries(response.headers).flatMap(([key, value]) => [key, String(value)]),
      body: Buffer.concat(chunks),
    };
    this.date = Date.parse(headerOf(answer, 'date') ?? '') || undefined;
    return answer;
  }
}

export function wasDropped(error: unknown): boolean {
  const code = field(error, 'code');
  return code === 'UND_ERR_SOCKET' || code === 'ECONNRESET' || code === 'EPIPE';
}
