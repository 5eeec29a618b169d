import { readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { Pool, type Dispatcher } from 'undici';
import { WebSocket } from 'ws';
import type { NodeClient } from '../../src/chains/adapter.js';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import type { Clock } from '../../src/clock.js';
import type { NodeConfig, PoolConfig } from '../../src/config/pool-schema.js';
import { probeRequest, type RawHandler } from './probe-request.js';
import { wasDropped } from './transport-errors.js';

/** Asch and Node.js servers close an idle socket after 5 s, and may not announce it. */
const IDLE_SOCKET_MS = 4000;

/** The connections to one node. */
export class NodeLink implements NodeClient {
  readonly name: string;
  readonly origin: string;
  /** Flat pairs that go with every request. */
  readonly headers: readonly string[];
  readonly tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  /** The node's clock at its last answer to a probe, to the second. */
  date: string | undefined;
  private readonly basePath: string;
  private readonly baseQuery: string;
  private readonly connections: Pool;

  constructor(
    private readonly config: NodeConfig,
    private readonly timeouts: PoolConfig['timeouts'],
    private readonly clock: Clock,
  ) {
    const url = new URL(config.url);
    const headers = Object.entries(config.headers).map(([key, value]) => [
      key.toLowerCase(),
      value,
    ]);
    if (url.username || url.password) {
      const credentials = unescape(`${url.username}:${url.password}`);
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

  dispatch(options: Dispatcher.DispatchOptions, handler: RawHandler): void {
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
    const options = {
      method,
      path: this.locate(path),
      headers: [...headers, ...this.headers],
      body,
    };
    const send = (): Promise<Answer> =>
      probeRequest(this.connections, options, this.clock, this.timeouts.probe);
    const answer = await send().catch((error: unknown) => {
      if (!wasDropped(error)) throw error;
      return send();
    });
    this.date = headerOf(answer, 'date');
    return answer;
  }
}
