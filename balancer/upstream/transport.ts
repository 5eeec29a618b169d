import { readFileSync } from 'node:fs';
import { buildConnector, Pool } from 'undici';
import { WebSocket } from 'ws';
import type { NodeClient } from '../../src/chains/adapter.js';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import type { Clock } from '../../src/clock.js';
import type { NodeConfig, PoolConfig } from '../../src/config/pool-schema.js';
import { nodeHeaders, readCookie } from './node-headers.js';
import { RequestBudget } from './request-budget.js';
import { tolerateContinue, Transfer, type AnswerSink } from './transfer.js';
import { THROTTLED, TIMED_OUT, TOO_LARGE, wasDropped } from './transport-errors.js';

export interface Outgoing {
  readonly method: string;
  /** The path and query, as a client would write them. */
  readonly url: string;
  /** Flat pairs of name and value. */
  readonly headers: string[];
  readonly body: Buffer | string | undefined;
}

/** Asch and Node.js servers close an idle socket after 5 s, and may not announce it. */
const IDLE_SOCKET_MS = 4000;
/** A tip block of a busy chain is far smaller. */
const MAX_PROBE_BYTES = 16 * 2 ** 20;
/** A timer that fires this late means that the balancer was paused, and not the node. */
const PAUSED_MS = 500;

/** The connections to one node. Nothing else in the balancer knows the HTTP client. */
export class NodeLink implements NodeClient {
  readonly name: string;
  readonly origin: string;
  /** Flat pairs that go with every request. */
  headers: readonly string[];
  readonly tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  /** The node's clock at its last answer to a probe, to the second. */
  date: string | undefined;
  /** About the quickest that a probe is answered: time spent on the way, and not on work. */
  roundTrip = 0;
  /** How long its last answer to a probe took. */
  probeMs = 0;
  private readonly basePath: string;
  private readonly baseQuery: string;
  private readonly connections: Pool;

  constructor(
    private readonly config: NodeConfig,
    private readonly timeouts: PoolConfig['timeouts'],
    private readonly clock: Clock,
    private readonly budget = new RequestBudget(clock),
  ) {
    const url = new URL(config.url);
    this.name = config.name;
    this.origin = url.origin;
    this.headers = nodeHeaders(config);
    this.basePath = url.pathname === '/' ? '' : url.pathname;
    this.baseQuery = url.search.slice(1);
    this.tls = Object.fromEntries(
      Object.entries(config.tls ?? {}).map(([key, file]) => [key, readFileSync(file)]),
    );
    const connect = buildConnector({ ...this.tls, timeout: timeouts.connect });
    // The number of sockets is not limited here, so that probes never queue behind requests.
    this.connections = new Pool(url.origin, {
      keepAliveTimeout: IDLE_SOCKET_MS,
      keepAliveMaxTimeout: IDLE_SOCKET_MS,
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: (options, done) =>
        connect(options, (...result) => {
          if (result[1]) tolerateContinue(result[1]);
          done(...result);
        }),
    });
  }

  /** Where a client's path and query are found on this node. */
  locate(url: string): string {
    if (!this.basePath && !this.baseQuery) return url;
    const path = url === '/' ? this.basePath || '/' : this.basePath.replace(/\/$/, '') + url;
    return this.baseQuery ? `${path}${path.includes('?') ? '&' : '?'}${this.baseQuery}` : path;
  }

  /** Undoes `locate` for a redirect to the node itself, whose address and keys are private. */
  relocate(location: string, mountedAt: string): string {
    const isRelative = !/^([a-z][\w+.-]*:|\/)/i.test(location);
    const url = URL.canParse(location, this.origin) ? new URL(location, this.origin) : undefined;
    if (isRelative || url?.host !== new URL(this.origin).host) return location;
    for (const key of new URLSearchParams(this.baseQuery).keys()) url.searchParams.delete(key);
    const base = this.basePath.replace(/\/$/, '');
    const path = url.pathname.startsWith(base) ? url.pathname.slice(base.length) : url.pathname;
    return `${mountedAt}/${path.replace(/^\/+/, '')}${url.search}${url.hash}`;
  }

  /** The sink may hear of an error before this returns. */
  send({ method, url, headers, body }: Outgoing, sink: AnswerSink): Transfer {
    const transfer = new Transfer(sink, method === 'HEAD');
    // Whether to send again is for the caller alone to decide.
    const options = { method, path: this.locate(url), headers, body, idempotent: false };
    this.connections.dispatch(options, transfer);
    return transfer;
  }

  get(url: string, headers: Record<string, string> = {}): Promise<Answer> {
    return this.probe('GET', url, Object.entries(headers).flat());
  }

  post(url: string, json: unknown): Promise<Answer> {
    return this.probe('POST', url, ['content-type', 'application/json'], JSON.stringify(json));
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

  private async probe(method: string, url: string, own: string[], body?: string): Promise<Answer> {
    const { budget, clock } = this;
    if (budget.isMetered || budget.isBarred(clock.now())) await budget.reserveProbe();
    else budget.spend();
    const send = (): Promise<Answer> =>
      this.fetch({ method, url, headers: [...own, ...this.headers], body });
    const startedAt = clock.now();
    let answer = await send().catch((error: unknown) => {
      if (!wasDropped(error)) throw error;
      return send();
    });
    const { cookieFile } = this.config;
    if (answer.status === 401 && cookieFile !== undefined) {
      this.headers = nodeHeaders(this.config, readCookie(cookieFile));
      answer = await send();
    }
    const elapsed = (this.probeMs = clock.now() - startedAt);
    this.roundTrip = Math.min(elapsed, 1.05 * this.roundTrip || elapsed);
    this.date = headerOf(answer, 'date');
    if (answer.status !== 429) return answer;
    budget.throttle(answer, 'balancer');
    throw THROTTLED;
  }

  /** Streams and abort signals would triple a probe's cost, and a large fleet sends many. */
  private fetch(outgoing: Outgoing): Promise<Answer> {
    const { clock, timeouts } = this;
    return new Promise((resolve, reject) => {
      const head = { status: 0, headers: [] as string[] };
      const chunks: Buffer[] = [];
      let size = 0;
      const giveUp = (error: Error): void => {
        deadline.cancel();
        transfer.abort();
        reject(error);
      };
      const due = clock.now() + timeouts.probe;
      let deadline = clock.after(timeouts.probe, () => {
        if (clock.now() - due < PAUSED_MS) giveUp(TIMED_OUT);
        else deadline = clock.after(timeouts.probe, () => giveUp(TIMED_OUT));
      });
      const transfer = this.send(outgoing, {
        onHead: (status, headers) => Object.assign(head, { status, headers }),
        onData(chunk) {
          chunks.push(chunk);
          size += chunk.length;
          if (size > MAX_PROBE_BYTES) giveUp(TOO_LARGE);
          return true;
        },
        onEnd() {
          deadline.cancel();
          resolve({ ...head, body: Buffer.concat(chunks) });
        },
        onError(error) {
          deadline.cancel();
          reject(error);
        },
      });
    });
  }
}
