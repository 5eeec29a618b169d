import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer, type WebSocket } from 'ws';

/** Packet types of engine.io protocol 3. A `4` is followed by socket.io's own type. */
const [OPEN, CLOSE, PING, PONG, CONNECTED, EVENT, UPGRADE, NOOP] = [
  '0',
  '1',
  '2',
  '3',
  '40',
  '42',
  '5',
  '6',
] as const;

const TEXT = { 'content-type': 'text/plain; charset=UTF-8', 'access-control-allow-origin': '*' };

const framed = (packet: string): string => `${packet.length}:${packet}`;

class Session {
  readonly id = randomBytes(15).toString('base64url');
  readonly opening =
    OPEN +
    JSON.stringify({ sid: this.id, upgrades: ['websocket'], pingInterval: 25e3, pingTimeout: 6e4 });
  private readonly outbox: string[] = [CONNECTED];
  private poll: ServerResponse | undefined;
  private socket: WebSocket | undefined;

  send(packet: string): void {
    this.outbox.push(packet);
    this.flush();
  }

  /** Holds a poll open until there is something to say. */
  hold(poll: ServerResponse): void {
    this.poll = poll;
    this.flush();
  }

  moveTo(socket: WebSocket): void {
    this.socket = socket;
    this.flush();
  }

  private flush(): void {
    const { socket, poll, outbox } = this;
    if (socket) {
      for (const packet of outbox.splice(0)) socket.send(packet);
    } else if (poll && outbox.length > 0) {
      this.poll = undefined;
      poll.writeHead(200, TEXT).end(outbox.splice(0).map(framed).join(''));
    }
  }
}

/** As much of socket.io 1.x as a proxy can break: sessions that one node knows, and the upgrade. */
export class SocketIo {
  private readonly sessions = new Map<string, Session>();
  private readonly upgrader = new WebSocketServer({ noServer: true });

  emit(event: string): void {
    for (const session of this.sessions.values()) session.send(EVENT + JSON.stringify([event, {}]));
  }

  forgetSessions(): void {
    this.sessions.clear();
  }

  answerPoll(response: ServerResponse, sid: string | null, body: string): void {
    if (sid === null) {
      const { id, opening } = this.open();
      response.writeHead(200, { ...TEXT, 'set-cookie': `io=${id}` }).end(framed(opening));
      return;
    }
    const session = this.sessions.get(sid);
    if (!session) {
      response.writeHead(400, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ code: 1, message: 'Session ID unknown' }));
    } else if (response.req.method === 'POST') {
      if (body === framed(PING)) session.send(PONG);
      if (body.endsWith(framed(CLOSE))) {
        session.send(NOOP);
        this.sessions.delete(sid);
      }
      response.writeHead(200, TEXT).end('ok');
    } else {
      session.hold(response);
    }
  }

  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer, sid: string | null): void {
    const session = sid === null ? this.open() : this.sessions.get(sid);
    if (!session) {
      connection.end('HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n');
      return;
    }
    this.upgrader.handleUpgrade(request, connection, head, (socket) => {
      if (sid === null) {
        socket.send(session.opening);
        session.moveTo(socket);
      }
      socket.on('error', () => socket.terminate());
      socket.on('close', () => this.sessions.delete(session.id));
      socket.on('message', (data: Buffer) => {
        const packet = data.toString();
        if (packet.startsWith(PING)) socket.send(PONG + packet.slice(PING.length));
        // The client waits for its open poll to end before it moves over.
        if (packet === `${PING}probe`) session.send(NOOP);
        if (packet === UPGRADE) session.moveTo(socket);
      });
    });
  }

  private open(): Session {
    const session = new Session();
    this.sessions.set(session.id, session);
    return session;
  }
}
