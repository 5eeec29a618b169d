import type { Clock, Timer } from '../src/clock.js';
import { messageOf } from '../src/errors.js';
import type { LogFrame } from '../src/protocol/frames.js';
import { type LoadWeights, residualLoad, toFraction } from '../src/residual-load.js';
import { BalancerLink, type TlsFiles } from './balancer-link.js';
import type { Meter, Reading } from './meters/meter.js';

const SAMPLE_MS = 1000;

export interface AgentOptions {
  readonly balancers: readonly URL[];
  readonly nodes: readonly string[];
  readonly token: string;
  readonly tls: TlsFiles;
  readonly meter: Meter;
  readonly weights: LoadWeights;
  readonly clock: Clock;
  readonly tell: (message: string) => void;
}

/** Counters tick coarsely, so a saturated node can read a little over 1. */
function fraction(value: number): number {
  return Math.round(toFraction(value) * 1e4) / 1e4;
}

/** Samples a meter each second, and reports it to every balancer for every node. */
export class Agent {
  private readonly links: BalancerLink[];
  private timer: Timer | undefined;
  private stopped = false;
  private trouble: string | undefined;

  constructor(private readonly options: AgentOptions) {
    this.links = options.balancers.flatMap((url) =>
      options.nodes.map((node) => new BalancerLink({ ...options, url, node, random: Math.random })),
    );
  }

  async start(): Promise<void> {
    await this.measure();
    this.schedule(this.options.clock.now() + SAMPLE_MS);
  }

  sendLog(frame: LogFrame): void {
    for (const link of this.links) link.sendLog(frame);
  }

  stop(): void {
    this.stopped = true;
    this.timer?.cancel();
    for (const link of this.links) link.close();
  }

  private schedule(due: number): void {
    const { clock } = this.options;
    this.timer = clock.after(due - clock.now(), () => void this.sample(due));
  }

  private async sample(due: number): Promise<void> {
    const reading = await this.measure();
    if (this.stopped) return;
    if (reading) this.report(reading);
    // Keeps to the beat, but does not make up for a stall with a burst of short readings.
    this.schedule(Math.max(due, this.options.clock.now() - SAMPLE_MS / 2) + SAMPLE_MS);
  }

  /** While there is nothing to measure, the agent is silent: a dead node is not an idle one. */
  private async measure(): Promise<Reading | undefined> {
    const { meter, tell } = this.options;
    try {
      const reading = await meter.read();
      if (this.trouble !== undefined) tell('Measuring again.');
      this.trouble = undefined;
      return reading && Number.isFinite(reading.cpu + reading.memory) ? reading : undefined;
    } catch (error) {
      if (messageOf(error) !== this.trouble) tell(`No samples for now: ${messageOf(error)}`);
      this.trouble = messageOf(error);
      return undefined;
    }
  }

  private report(reading: Reading): void {
    const { weights, clock } = this.options;
    const [cpu, memory] = [fraction(reading.cpu), fraction(reading.memory)];
    const residual = fraction(residualLoad(cpu, memory, weights));
    const contention = Object.fromEntries(
      Object.entries(reading.contention as Record<string, number>)
        .filter(([, share]) => Number.isFinite(share))
        .map(([name, share]) => [name, fraction(share)]),
    );
    const sample = {
      type: 'sample',
      at: clock.wall(),
      cpu,
      memory,
      residual,
      ...contention,
    } as const;
    for (const link of this.links) link.sendSample(sample, reading.cores);
  }
}
