import type { IncomingMessage } from 'node:http';
import { createProxyServer } from 'http-proxy-3';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { TunnelTarget } from '../proxy/incoming.js';
import { classifySafely } from '../proxy/layers/classify.js';
import type { Admitted } from './admission.js';
import type { OpenSocket, ServerContext } from './context.js';
import type { Upgrade } from './upgrade.js';

/** Joins a client's upgrade to the node that the pool chooses. Nothing inside it is read. */
export class Tunnel implements OpenSocket {
  readonly isOpenEnded = true;

  constructor(
    private readonly context: ServerContext,
    private readonly upgrade: Upgrade,
    private readonly admitted: Admitted,
  ) {}

  start(): void {
    const { socket, trace, memory } = this.upgrade;
    const { pool, client, url, headers, minHeight } = this.admitted;
    const message = { method: 'GET', url, headers, body: undefined };
    const abort = pool.handle(
      { message, client, trace, memory, accepts: 'tunnel', minHeight, awaitsConfirmation: false },
      (reply) => {
        reply.stream?.destroy();
        if (!reply.tunnel) this.upgrade.refuse(reply);
        else if (socket.destroyed) reply.tunnel.release();
        else this.join(reply.tunnel);
      },
    );
    socket.once('close', () => {
      abort?.(refusals.cancelled);
      this.context.sockets.delete(this);
    });
  }

  review(): void {
    const now = this.context.admission.admit(this.upgrade.request);
    if (now.refusal || now.pool !== this.admitted.pool) return this.abandon();
    const { pool, client, url, headers } = now;
    const call = classifySafely(pool.adapter, { method: 'GET', url, headers, body: undefined });
    if ('code' in call || call.kind !== 'timeless' || !pool.permits(client.config, call)) {
      this.abandon();
    }
  }

  finish(): void {
    // Only the node and its client know when they are done.
  }

  abandon(): void {
    this.upgrade.socket.destroy();
  }

  private join(target: TunnelTarget): void {
    const { request, socket, firstBytes } = this.upgrade;
    const { protocol, hostname, port, host } = new URL(target.origin);
    const headers: Record<string, string> = { host, connection: 'upgrade', upgrade: 'websocket' };
    for (let index = 0; index < target.headers.length; index += 2) {
      headers[target.headers[index] as string] = target.headers[index + 1] as string;
    }
    // The original keeps its key, which is checked again after each reload.
    const outgoing = Object.create(request, {
      url: { value: target.path },
      headers: { value: headers },
    }) as IncomingMessage;

    const proxy = createProxyServer({
      target: {
        protocol,
        host: hostname,
        hostname,
        port: Number(port || (protocol === 'https:' ? 443 : 80)),
        ...target.tls,
      },
    });
    const fail = (refusal: Refusal): void => {
      if (socket.bytesWritten === 0) this.upgrade.refuseWith(refusal);
      else socket.destroy();
    };
    const { attempt } = this.admitted.pool.config.timeouts;
    const handshake = this.context.clock.after(attempt, () => fail(refusals.timedOut));
    proxy.on('open', () => handshake.cancel());
    proxy.on('proxyReqWs', (upstream) => socket.once('close', () => upstream.destroy()));
    proxy.on('error', () => fail(refusals.nodesFailed));
    socket.once('close', () => {
      handshake.cancel();
      target.release();
    });
    proxy.ws(outgoing, socket, firstBytes);
    this.upgrade.cutOffWhenStalled();
  }
}
