import type { WebSocket } from 'ws';
import type { Clock } from '../../src/clock.js';
import { messageOf } from '../../src/errors.js';
import { Allowance, ALLOWANCE_IN_WORDS } from '../../src/protocol/allowance.js';
import { type AgentFrame, type LogFrame, REFUSED } from '../../src/protocol/frames.js';
import { parseFrame } from '../../src/protocol/parse-frame.js';
import { SkippedEntries } from '../../src/protocol/skipped-entries.js';

const MAX_CLOSE_REASON_BYTES = 123;

export interface LinkOptions {
  readonly clock: Clock;
  readonly address: string;
  /** Of the token that the agent presented. */
  readonly digest: string;
  readonly onFrame: (link: AgentLink, frame: AgentFrame) => void;
  readonly onProblem: (link: AgentLink, problem: string) => void;
}

/** One agent's connection: it parses frames, and holds the agent to its allowance. */
export class AgentLink {
  /** Set once its hello is accepted. */
  node: string | undefined;
  /** The configured node that it claims to be, accepted or not. */
  claim: string | undefined;
  heardAt: number;

  private readonly allowance: Allowance;
  private readonly skipped = new SkippedEntries();

  constructor(
    private readonly socket: WebSocket,
    readonly options: LinkOptions,
  ) {
    this.heardAt = options.clock.now();
    this.allowance = new Allowance(options.clock);
    socket.on('message', (data: Buffer) => this.receive(data));
    socket.on('ping', () => this.charge(0));
    socket.on('error', (error) => options.onProblem(this, `was cut off: ${error.message}`));
  }

  get open(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Tells the operator and the agent why it is turned away. */
  refuse(reason: string): void {
    this.options.onProblem(this, `was refused: ${reason}`);
    const bytes = new Uint8Array(MAX_CLOSE_REASON_BYTES);
    const { read } = new TextEncoder().encodeInto(reason, bytes);
    this.socket.close(REFUSED, reason.slice(0, read));
  }

  drop(): void {
    this.socket.terminate();
  }

  private receive(data: Buffer): void {
    const frame = this.charge(data.length) ? this.parse(data) : undefined;
    if (frame?.type === 'log') this.receiveLog(frame);
    else if (frame) this.options.onFrame(this, frame);
  }

  private parse(data: Buffer): AgentFrame | undefined {
    try {
      return parseFrame(data.toString());
    } catch (error) {
      this.refuse(messageOf(error));
      return undefined;
    }
  }

  /** Logs may use only half of the allowance. Past that they are skipped, and samples go on. */
  private receiveLog(frame: LogFrame): void {
    if (this.allowance.left() >= 0.5) return this.options.onFrame(this, this.skipped.pass(frame));
    this.skipped.skip(frame);
    this.options.onProblem(this, 'sends logs too fast, so some entries are skipped');
  }

  private charge(bytes: number): boolean {
    this.allowance.spend(bytes);
    if (this.open && this.allowance.left() < 0) this.refuse(`it sends over ${ALLOWANCE_IN_WORDS}`);
    return this.open;
  }
}
