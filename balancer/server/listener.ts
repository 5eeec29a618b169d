import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { Server, type AddressInfo, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { Config, TlsConfig } from '../../src/config/schema.js';
import type { Address } from '../../src/config/values.js';
import { messageOf, UserError } from '../../src/errors.js';
import { Connections } from './connections.js';

export interface Handlers {
  request: http.RequestListener;
  upgrade?: (request: http.IncomingMessage, socket: Duplex, head: Buffer) => void;
}

/** Longer than the 60 s after which cloud load balancers drop an idle connection. */
const KEEP_ALIVE_MS = 65_000;
const BACKLOG = 8192;

/** Some clients offer `h2c` with every request. Only a WebSocket offer is taken up. */
class Request extends http.IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

/** Reads and checks a listener's certificate files. */
export function readTls({ cert, key, clientCa }: TlsConfig): SecureContextOptions {
  try {
    const ca = clientCa === undefined ? undefined : readFileSync(clientCa);
    const options = { cert: readFileSync(cert), key: readFileSync(key), ca };
    createSecureContext(options);
    return options;
  } catch (error) {
    throw new UserError(
      `${cert} and ${key} are no usable certificate and key: ${messageOf(error)}`,
    );
  }
}

/** One HTTP or HTTPS port, with the limits that every port gets. */
export class Listener {
  private readonly server: http.Server | https.Server;
  private readonly connections = new Connections();

  private constructor(
    tls: SecureContextOptions | undefined,
    limits: Config['limits'],
    handlers: Handlers,
  ) {
    const options = {
      IncomingMessage: Request,
      maxHeaderSize: limits.headers,
      keepAliveTimeout: KEEP_ALIVE_MS,
      connectionsCheckingInterval: 500,
    };
    this.server = tls
      ? https.createServer({
          ...options,
          ...tls,
          requestCert: tls.ca !== undefined,
          handshakeTimeout: limits.headersTime,
        })
      : http.createServer(options);
    this.server.on('request', handlers.request);
    this.server.on('connection', (socket: Socket) => this.connections.add(socket));
    const { upgrade } = handlers;
    if (!upgrade) return;
    this.server.on('upgrade', (request, socket, head) => {
      // Node stops listening for errors once it hands a socket over.
      socket.on('error', () => socket.destroy());
      upgrade(request, socket, head);
    });
  }

  /** It takes no connection until it is configured. */
  static async bind(
    { host, port }: Address,
    tls: SecureContextOptions | undefined,
    limits: Config['limits'],
    handlers: Handlers,
  ): Promise<Listener> {
    const listener = new Listener(tls, limits, handlers);
    try {
      await once(listener.server.listen({ host, port, backlog: BACKLOG }), 'listening');
    } catch (error) {
      throw new UserError(`cannot listen on ${host}:${port}: ${messageOf(error)}`);
    }
    // Running out of file descriptors fails one accept, and must not end the process.
    listener.server.on('error', () => undefined);
    return listener;
  }

  get url(): string {
    const { address, family, port } = this.server.address() as AddressInfo;
    const scheme = this.server instanceof https.Server ? 'https' : 'http';
    return `${scheme}://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  }

  configure(tls: SecureContextOptions | undefined, limits: Config['limits']): void {
    const { server } = this;
    this.connections.limit = limits.connections;
    server.headersTimeout = limits.headersTime;
    server.requestTimeout = limits.headersTime + limits.bodyTime;
    if (tls && server instanceof https.Server) server.setSecureContext(tls);
  }

  /** Takes no new connections. HTTP's own `close` would cut off replies that are still leaving. */
  stopListening(): void {
    Server.prototype.close.call(this.server);
  }

  close(): void {
    this.server.close();
    this.connections.destroyAll();
  }
}
