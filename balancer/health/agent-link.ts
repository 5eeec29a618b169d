import type { WebSocket } from 'ws';
import type { Clock } from '../../src/clock.js';
import { messageOf } from '../../src/errors.js';
import { type AgentFrame, REFUSED } from '../../src/protocol/frames.js';
import { parseFrame } from '../../src/protocol/parse-frame.js';

/** Frames are charged by size, and at least this much, which allows 64 small ones a second. */
const MIN_FRAME_COST = 8 * 1024;
const BYTES_PER_SECOND = 512 * 1024;
const BURST_BYTES = 8 * BYTES_PER_SECOND;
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
  heardAt: number;

  private allowance = BURST_BYTES;
  private chargedAt: number;
  private droppedEntries = 0;

  constructor(
    private readonly socket: WebSocket,
    readonly options: LinkOptions,
  ) {
    this.heardAt = this.chargedAt = options.clock.now();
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
    if (!this.charge(data.length)) return;
    let frame: AgentFrame | undefined;
    try {
      frame = parseFrame(data.toString());
    } catch (error) {
      return this.refuse(messageOf(error));
    }
    if (frame?.type === 'log') {
      // Logs may use only half of the allowance, so that a flood never costs a sample.
      const dropped = this.droppedEntries + (frame.dropped ?? 0);
      if (this.allowance < BURST_BYTES / 2) {
        this.droppedEntries = dropped + frame.events.length;
        return this.options.onProblem(this, 'sends logs too fast, so some entries are skipped');
      }
      this.droppedEntries = 0;
      frame = { ...frame, dropped };
    }
    if (frame) this.options.onFrame(this, frame);
  }

  private charge(bytes: number): boolean {
    if (!this.open) return false;
    const now = this.options.clock.now();
    const earned = ((now - this.chargedAt) / 1000) * BYTES_PER_SECOND;
    this.chargedAt = now;
    this.allowance = Math.min(BURST_BYTES, this.allowance + earned);
    this.allowance -= Math.max(MIN_FRAME_COST, bytes);
    if (this.allowance < 0) this.refuse('it sends more than 64 frames or 512 KiB a second');
    return this.open;
  }
}
