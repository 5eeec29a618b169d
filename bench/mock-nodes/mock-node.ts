import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { systemClock } from '../../src/clock.js';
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
  /** It has no state below this height. */
  readonly prunedBelow?: number;
  readonly hangs?: boolean;
  /** What clients get once their request has run. The balancer's own probes still pass. */
  readonly answer?: 'html' | 'cut-off' | 'drop';
}

export type MockApi = (request: MockRequest, node: MockNode) => MockAnswer | Promise<MockAnswer>;

/** A node that serves any API from its own copy of a simulated ledger. */
export class MockNode {
  readonly copy: LedgerCopy;
  faults: MockFaults = {};
  /** Told of each request that the balancer passes on, as opposed to its probes. */
  onRequest: ((request: MockRequest) => void) | undefined;
  private port = 0;
  readonly server = createServer((request, response) => {
    const { method = '', url = '', headers } = request;
    let body = '';
    request.setEncoding('utf8').on('data', (text: string) => (body += text));
    request.on('end', () => {
      const serve = (): void => void this.serve({ method, url, headers, body }, response);
      const delay = (this.faults.slowMs ?? 0) + Number(headers['x-sim-work'] ?? 0);
      if (delay > 0) setTimeout(serve, delay);
      else serve();
    });
  });

  constructor(
    readonly name: string,
    ledger: Ledger,
    public api: MockApi,
  ) {
    this.copy = new LedgerCopy('main', ledger, systemClock);
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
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
      const labels = { 'x-sim-node': this.name, 'x-sim-height': height };
      response.writeHead(status, { 'content-type': 'application/json', ...labels, ...headers });
      response.end(fault ? body.toString().slice(0, -1) : body);
    }
  }
}

export function startMockNodes(count: number, ledger: Ledger, api: MockApi): Promise<MockNode[]> {
  const names = Array.from({ length: count }, (_, index) => String.fromCharCode(0x61 + index));
  return Promise.all(names.map((name) => new MockNode(name, ledger, api).start()));
}
