import { STATUS_CODES, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer, type WebSocket } from 'ws';
import { jsonAnswer } from '../../src/chains/answer.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import { askPool, classifySafely, describeCall } from '../proxy/ask.js';
import type { Pool } from '../proxy/pool.js';
import type { Trace } from '../proxy/trace.js';
import type { Visitor } from './clients.js';
import type { Gateway } from './gateway.js';
import { Overseer } from './overseer.js';
import { withoutPrefix, type Mount } from './pool-directory.js';
import { replyHeaders, withRefusalHeaders } from './reply-headers.js';
import { tunnel } from './tunnel.js';

interface OpenSocket {
  readonly request: IncomingMessage;
  readonly pool: Pool;
  readonly adapter: Pool['adapter'] | undefined;
  visitor: Visitor;
}

/** Takes WebSocket clients: the adapter speaks to them, or they are tunnelled to a node. */
export class Upgrades {
  private readonly open = new Map<Duplex, OpenSocket>();

  constructor(private readonly gateway: Gateway) {}

  readonly handle = (request: IncomingMessage, socket: Duplex, head: Buffer): void => {
    const { gateway } = this;
    const trace = gateway.traces.start(gateway.clock.now());
    const mount = gateway.directory.find(request.url ?? '', request.headers.host);
    const visitor = gateway.clients.identify(request);
    const refuse = (refusal: Refusal): void => {
      writeRefusal(socket, request, trace, refusal, mount?.pool);
      gateway.finished(trace, undefined, request.socket.remoteAddress);
    };
    if (!mount) return refuse(refusals.noPool);
    const { pool } = mount;
    trace.pool = pool.name;
    if ('code' in visitor) return refuse(visitor);
    trace.client = visitor.client?.config.name;

    const adapter = pool.adapter.converse && pool.adapter;
    const entry = { request, pool, adapter, visitor };
    this.open.set(socket, entry);
    socket.once('close', () => this.open.delete(socket));
    if (!adapter) {
      void this.tunnel(mount, entry, socket, head, trace).then((refusal) => {
        if (refusal) refuse(refusal);
      });
      return;
    }
    new WebSocketServer({ noServer: true, maxPayload: gateway.config.limits.body }).handleUpgrade(
      request,
      socket,
      head,
      (client) => this.converse(client, entry),
    );
  };

  /** After a reload, closes the sockets whose key, pool or adapter is gone. */
  review(): void {
    const { clients, directory } = this.gateway;
    for (const [socket, entry] of this.open) {
      const { request, pool, adapter } = entry;
      const visitor = clients.identify(request);
      const isServed = directory.find(request.url ?? '', request.headers.host)?.pool === pool;
      if ('code' in visitor || !isServed || (adapter && adapter !== pool.adapter)) socket.destroy();
      else entry.visitor = visitor;
    }
  }

  private converse(client: WebSocket, entry: OpenSocket): void {
    const { gateway } = this;
    const { pool } = entry;
    const overseer = new Overseer(gateway, pool, () => entry.visitor);
    const startTrace = (): Trace => {
      const trace = gateway.traces.start(gateway.clock.now());
      trace.client = entry.visitor.client?.config.name;
      return trace;
    };
    client.on('error', () => client.terminate()).on('close', () => overseer.cancel());
    pool.adapter.converse?.(client, {
      ask: (request) => askPool(pool, request, entry.visitor, startTrace(), overseer),
      admit: async (call) => {
        const trace = startTrace();
        const refusal = call.kind === 'denied' ? refusals.denied : await overseer.admit(call);
        describeCall(trace, pool, call);
        trace.outcome = refusal?.code ?? 'good';
        overseer.finished(trace, call);
        return refusal;
      },
    });
  }

  private async tunnel(
    mount: Mount,
    { request, pool, visitor }: OpenSocket,
    socket: Duplex,
    head: Buffer,
    trace: Trace,
  ): Promise<Refusal | undefined> {
    const { method = 'GET', url = '', headers } = request;
    const asked = { method, url: withoutPrefix(url, mount), headers, body: undefined };
    const call = classifySafely(pool, asked);
    if ('code' in call) return call;
    if (call.kind === 'batch') return refusals.denied;
    describeCall(trace, pool, call);
    // Nothing inside a tunnel is judged, so it may not lead to a ledger.
    if (call.kind !== 'timeless') return refusals.denied;
    const refusal =
      (await visitor.client?.admit(pool.name, call)) ??
      tunnel(pool, { call, caller: visitor, trace }, request, socket, head);
    if (!refusal) this.gateway.finished(trace, call, visitor.address);
    return refusal;
  }
}

function writeRefusal(
  socket: Duplex,
  request: IncomingMessage,
  trace: Trace,
  refusal: Refusal,
  pool: Pool | undefined,
): void {
  const worded = pool?.adapter.refuse(refusal) ?? jsonAnswer(0, { error: refusal.message });
  const answer = withRefusalHeaders(worded, refusal);
  trace.outcome = refusal.code;
  trace.status = answer.status >= 400 ? answer.status : refusal.status;
  const fields = replyHeaders(answer, trace, request).map((part, index) =>
    index % 2 === 0 ? `${part}: ` : `${part}\r\n`,
  );
  const status = `HTTP/1.1 ${trace.status} ${STATUS_CODES[trace.status] ?? ''}`;
  const framing = `content-length: ${answer.body.length}\r\nconnection: close`;
  socket.write(`${status}\r\n${fields.join('')}${framing}\r\n\r\n`);
  socket.end(answer.body, () => socket.destroy());
}
