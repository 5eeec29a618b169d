import { once } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { sleep } from '../clock.js';
import { answerAsch, sideChainPath } from './asch/api.js';
import { nodeStatus } from './asch/network.js';
import type { Answer } from './asch/route.js';
import { sendAnswer, sendPreflight } from './asch/send-answer.js';
import { SocketIo } from './asch/socket-io.js';
import type { SimulatedChain } from './chain/simulated-chain.js';
import { idleHost, type Host } from './host.js';
import { NodeState, type AschVersion, type Faults } from './node-state.js';

export interface NodeOptions {
  readonly name?: string;
  readonly version?: AschVersion;
  /** Whether it forges both ledgers. By default the chain's first node does. */
  readonly forges?: boolean;
  readonly host?: Host;
  /** Work for each read of a record. A request's `x-sim-work` header sets it for any route. */
  readonly queryMs?: number;
  /** Whether to fill `requests`, which long runs cannot afford. */
  readonly logRequests?: boolean;
  readonly idleTimeoutMs?: number;
}

export interface LoggedRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  /** Whether the connection closed before the answer was sent. */
  abandoned: boolean;
}

/** As large as the answer that it stands in for. */
function maintenancePage(bytes: number): Answer {
  return { status: 200, body: '<html><body>Down for maintenance</body></html>'.padEnd(bytes) };
}

function splitUrl(url = '/'): { path: string; query: URLSearchParams } {
  const mark = url.includes('?') ? url.indexOf('?') : url.length;
  return { path: url.slice(0, mark), query: new URLSearchParams(url.slice(mark)) };
}

/**
 * An Asch node on a loopback port. Beyond what a real one sends, each answer names its node, and
 * the height and block that it was read at, in `x-sim-node`, `x-sim-height` and `x-sim-block`.
 * It adds `x-sim-stray` if that block is not the network's.
 */
export class SimulatedNode extends NodeState {
  readonly name: string;
  readonly requests: LoggedRequest[] = [];
  readonly socketIo = new SocketIo();
  readonly connections = new Set<Socket>();
  requestCount = 0;
  private port = 0;
  // Asch closes idle connections without announcing it, so Node's own timeout is off.
  private readonly server = createServer({ keepAliveTimeout: 0 });

  constructor(
    chain: SimulatedChain,
    private readonly options: NodeOptions = {},
  ) {
    super(chain, options.version ?? '1.4', options.forges);
    this.name = options.name ?? 'node';
    this.server.on('connection', (socket) => {
      this.connections.add(socket);
      socket.on('close', () => this.connections.delete(socket));
    });
    this.server.on('request', (request, response) => {
      this.serve(request, response).catch(() => response.destroy());
    });
    this.server.on('upgrade', (request, socket, head) => {
      const { path, query } = splitUrl(request.url);
      socket.on('error', () => socket.destroy());
      if (path.startsWith('/socket.io/') && !this.faults.refuseUpgrades) {
        this.socketIo.upgrade(request, socket, head, query.get('sid'));
      } else {
        socket.resume().end('HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n');
      }
    });
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** Listens on a free port, or on the same one again after `stop`. */
  async start(): Promise<this> {
    if (this.server.listening) return this;
    await once(this.server.listen({ host: '127.0.0.1', port: this.port }), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    this.setStopped(false);
    return this;
  }

  /** Dies at once, as a killed process does. */
  async stop(): Promise<void> {
    if (!this.server.listening) return;
    const closed = once(this.server.close(), 'close');
    for (const socket of this.connections) socket.destroy();
    this.setStopped(true);
    this.socketIo.forgetSessions();
    await closed;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url = '/', headers, socket } = request;
    const { path, query } = splitUrl(url);
    this.requestCount++;
    socket.setTimeout(0);
    response.on('finish', () => socket.setTimeout(this.options.idleTimeoutMs ?? 5000));
    const body = method === 'GET' ? '' : await text(request);
    if (this.options.logRequests ?? true) {
      const entry = { method, url, headers, body, abandoned: false };
      this.requests.push(entry);
      response.on('close', () => (entry.abandoned = !response.writableFinished));
    }

    const faults: Faults = this.faults.only?.test(`${method} ${url}`) === false ? {} : this.faults;
    if (faults.answer === 'hang') return;
    if (faults.answer === 'reset') return void socket.resetAndDestroy();
    if (path.startsWith('/socket.io/')) {
      this.socketIo.answerPoll(response, query.get('sid'), body);
      return;
    }
    if (method === 'OPTIONS') {
      sendPreflight(request, response);
      return;
    }

    // As on a real node, the status is taken before the work and the state is read after it.
    const status = headers['request-node-status'] === 'yes' && JSON.stringify(nodeStatus(this));
    const sidePath = sideChainPath(this, path);
    const usualWork = sidePath?.startsWith('/records/') ? this.options.queryMs : 0;
    const work = Number(headers['x-sim-work'] ?? usualWork);
    if (work > 0) await (this.options.host ?? idleHost).work(work);
    if (faults.slowMs) await sleep(this.chain.clock, faults.slowMs);

    const answer =
      faults.answer === 'html'
        ? maintenancePage(Number(query.get('bytes')))
        : answerAsch(this, { method, path, query, headers, body });
    if (faults.answer === 'drop') return void socket.destroy();
    const ledger = sidePath === undefined ? this.main : this.records;
    const { height } = ledger;
    const extraHeaders = ['date', new Date(this.now()).toUTCString(), 'x-sim-node', this.name];
    extraHeaders.push('x-sim-height', `${height}`, 'x-sim-block', ledger.idOf(height));
    if (ledger.isStray(height)) extraHeaders.push('x-sim-stray', '1');
    if (status) extraHeaders.push('node-status', status);
    sendAnswer(response, answer, extraHeaders, faults.answer === 'cut-off');
  }
}
