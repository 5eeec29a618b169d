import type { SecureContextOptions } from 'node:tls';
import { WebSocket } from 'ws';
import { type Clock, repeat, type Timer } from '../src/clock.js';
import { Allowance } from '../src/protocol/allowance.js';
import {
  type AgentFrame,
  type LogFrame,
  NODE_HEADER,
  REFUSED,
  type SampleFrame,
} from '../src/protocol/frames.js';
import { SkippedEntries } from '../src/protocol/skipped-entries.js';
import type { Random } from '../src/random.js';

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;
const PING_MS = 10_000;
/** Logs queue no deeper than this, so that a sample never waits long behind them. */
const LOG_QUEUE_BYTES = 128 * 1024;
/** The balancer sheds logs when half the allowance is spent. Frames bunch up, so this stops sooner. */
const LOG_ALLOWANCE_KEPT = 0.7;

const HTTP_ADVICE: Record<string, string> = {
  401: "the token was refused. CHAINVANE_AGENT_TOKEN must match the balancer's config",
  404: "that is not an agent listener. Give the address in the balancer's agents.listen",
};

const NOT_TLS = 'it does not speak TLS. Give ws://, or set agents.tls in its config';

export type TlsFiles = Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>;

export interface LinkOptions {
  readonly url: URL;
  readonly node: string;
  readonly token: string;
  readonly tls: TlsFiles;
  readonly clock: Clock;
  readonly random: Random;
  readonly tell: (message: string) => void;
}

/** Doubles with each failure. The jitter keeps a fleet from returning all at once. */
export function retryDelay(failures: number, random: Random): number {
  return Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures) * (0.5 + random() / 2);
}

/** Speaks for one node to one balancer. Nothing is saved up while it is away: old load is no use. */
export class BalancerLink {
  private socket: WebSocket | undefined;
  private timer: Timer | undefined;
  private readonly allowance: Allowance;
  private readonly skipped = new SkippedEntries();
  /** From the latest hello on this connection. Undefined until one is sent, which must come first. */
  private cores: number | undefined;
  private failures = 0;
  private lastNews = '';

  constructor(private readonly options: LinkOptions) {
    this.allowance = new Allowance(options.clock);
    this.connect();
  }

  sendSample(sample: SampleFrame, cores: number): void {
    if (cores !== this.cores && this.send({ type: 'hello', node: this.options.node, cores })) {
      this.cores = cores;
      // A balancer that objects to the hello closes the link instead of answering this.
      this.socket?.ping();
    }
    this.send(sample);
  }

  sendLog(frame: LogFrame): void {
    const counted = this.skipped.pass(frame);
    const hasRoom =
      this.cores !== undefined &&
      (this.socket?.bufferedAmount ?? 0) < LOG_QUEUE_BYTES &&
      this.allowance.left() > LOG_ALLOWANCE_KEPT;
    if (!hasRoom || !this.send(counted)) this.skipped.skip(counted);
  }

  close(): void {
    this.timer?.cancel();
    this.socket?.removeAllListeners('close').terminate();
  }

  private connect(): void {
    const { url, node, token, tls, clock, random } = this.options;
    const socket = (this.socket = new WebSocket(url, {
      ...tls,
      headers: { authorization: `Bearer ${token}`, [NODE_HEADER]: encodeURIComponent(node) },
      perMessageDeflate: false,
      maxPayload: 1024,
    }));
    let cause = 'the connection was closed';
    let answered = false;

    // This also ends a handshake that takes too long.
    this.timer = repeat(clock, PING_MS, () => {
      if (answered) socket.ping();
      else socket.emit('error', new Error('it does not answer'));
      answered = false;
    });
    socket.on('open', () => (answered = true));
    socket.on('pong', () => {
      answered = true;
      if (this.cores === undefined) return;
      this.failures = 0;
      this.tell(`Reporting for "${node}" to ${url.origin}.`);
    });
    socket.once('error', (error: NodeJS.ErrnoException) => {
      const status = /server response: (\d+)/.exec(error.message)?.[1] ?? '';
      const isNotTls = error.message.includes('wrong version number');
      cause = isNotTls
        ? NOT_TLS
        : (HTTP_ADVICE[status] ?? (error.message.trim() || String(error.code)));
      socket.on('error', () => undefined).terminate();
    });
    socket.on('close', (code, reason) => {
      if (code === REFUSED) cause = reason.toString().replace(/\p{Cc}/gu, '');
      this.tell(`Cannot report for "${node}" to ${url.origin}: ${cause} (will keep trying)`);
      this.cores = undefined;
      this.timer?.cancel();
      this.timer = clock.after(retryDelay(this.failures++, random), () => this.connect());
    });
  }

  private send(frame: AgentFrame): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    const text = JSON.stringify(frame);
    this.allowance.spend(Buffer.byteLength(text));
    this.socket.send(text);
    return true;
  }

  /** A lasting fault is told once, not on every try. */
  private tell(news: string): void {
    if (news !== this.lastNews) this.options.tell(news);
    this.lastNews = news;
  }
}
