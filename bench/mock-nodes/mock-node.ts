import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { systemClock, type Clock } from '../../src/clock.js';
import { LedgerCopy } from '../../src/simulator/chain/ledger-copy.js';
import type { Ledger } from '../../src/simulator/chain/ledger.js';

export interface MockRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export interface MockAnswer {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  readonly body: string | Buffer;
  /** The height that was really read, when it is not the node's head. */
  readonly height?: number;
}

export interface MockFaults {
  readonly syncing?: boolean;
  readonly slowMs?: number;
  /** Its state shows each block this long after its head does. */
  readonly stateLagMs?: number;
  /** It alters one balance in this many, under the right block ids. */
  readonly altersOneIn?: number;
  /** Its answers to clients are padded with spaces to this many bytes. */
  readonly padsTo?: number;
  readonly clockAheadMs?: number;
  readonly hangs?: boolean;
  /** What clients get once their request has run. The balancer's own probes still pass. */
  readonly answer?: 'html' | 'cut-off' | 'drop';
}

/** How a sound node differs from an archive that has every method and no caps. */
export interface MockLimits {
  /** The oldest block for which it has each kind of data. */
  readonly keepsFrom?: Partial<Record<'state' | 'blocks' | 'logs' | 'transactions', number>>;
  /** Heights at which its state is missing. */
  readonly holes?: readonly number[];
  readonly lacks?: RegExp;
  readonly logRange?: number;
  readonly logResults?: number;
  readonly batch?: number;
  readonly provesOnlyHead?: boolean;
  /** It reads its latest state when it is given a block's hash. */
  readonly ignoresHashes?: boolean;
  /** As Ganache does, it gives no logs and no error for a block hash that it does not know. */
  readonly hidesUnknownBlocks?: boolean;
}

export type MockApi = (request: MockRequest, node: MockNode) => MockAnswer | Promise<MockAnswer>;

/** A node that serves any API from its own copy of a simulated ledger. */
export class MockNode {
  readonly copy: LedgerCopy;
  faults: MockFaults = {};
  limits: MockLimits = {};
  /** For each of its cores, when it is next free. With none, no request waits for another. */
  cores: number[] = [];
  /** Told of each request that the balancer passes on, as opposed to its probes. */
  onRequest: ((request: MockRequest) => void) | undefined;
  private port = 0;
  private balancesRead = 0;
  readonly server = createServer((request, response) => {
    const { method = '', url = '', headers } = request;
    let body = '';
    request.setEncoding('utf8').on('data', (text: string) => (body += text));
    request.on('end', () => {
      const serve = (): void => void this.serve({ method, url, headers, body }, response);
      const delay = (this.faults.slowMs ?? 0) + this.queue(Number(headers['x-sim-work'] ?? 0));
      if (delay > 0) setTimeout(serve, delay);
      else serve();
    });
  });

  constructor(
    readonly name: string,
    ledger: Ledger,
    public api: MockApi,
    private readonly clock: Clock = systemClock,
  ) {
    this.copy = new LedgerCopy('main', ledger, clock);
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** How long from now until a job of `ms` is done. */
  queue(ms: number): number {
    if (ms === 0 || this.cores.length === 0) return ms;
    const now = performance.now();
    const end = Math.max(now, this.cores.sort((a, b) => a - b)[0] ?? 0) + ms;
    this.cores[0] = end;
    return end - now;
  }

  /** Whether the balance that is being read is one that this node alters. */
  altersNext(): boolean {
    const { altersOneIn } = this.faults;
    return altersOneIn !== undefined && ++this.balancesRead % altersOneIn === 0;
  }

  async start(): Promise<this> {
    if (!this.server.listening) await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    return this;
  }

  async stop(): Promise<void> {
    if (!this.server.listening) return;
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }

  private async serve(request: MockRequest, response: ServerResponse): Promise<void> {
    if (this.faults.hangs) return;
    const isProbe = request.headers['x-forwarded-for'] === undefined;
    if (!isProbe) this.onRequest?.(request);
    const head = this.copy.height;
    const { status = 200, headers, body, height = head } = await this.api(request, this);
    const fault = isProbe ? undefined : this.faults.answer;
    if (fault === 'drop') response.destroy();
    else if (fault === 'html') response.writeHead(200, { 'content-type': 'text/html' }).end('<p>');
    else {
      const { padsTo, clockAheadMs = 0 } = this.faults;
      const date = new Date(this.clock.wall() + clockAheadMs).toUTCString();
      const stray = this.copy.isStray(height) && { 'x-sim-stray': '1' };
      const labels = { 'x-sim-node': this.name, 'x-sim-height': height, date, ...stray };
      const whole = padsTo && !isProbe ? padded(body.toString(), padsTo) : body;
      response.writeHead(status, { 'content-type': 'application/json', ...labels, ...headers });
      response.end(fault ? whole.toString().slice(0, -1) : whole);
    }
  }
}

const padded = (json: string, bytes: number): string =>
  json.slice(0, -1).padEnd(bytes - 1) + json.slice(-1);

export function startMockNodes(
  count: number,
  ledger: Ledger,
  api: MockApi,
  clock?: Clock,
): Promise<MockNode[]> {
  const names = Array.from({ length: count }, (_, index) => String.fromCharCode(0x61 + index));
  return Promise.all(names.map((name) => new MockNode(name, ledger, api, clock).start()));
}
