import { setImmediate } from 'node:timers/promises';
import { systemClock } from '../../src/clock.js';
import type { Assessment, Observation } from '../../src/health/module.js';
import { learn } from '../../src/logs/detection/learn.js';
import { FleetWatch } from '../../src/logs/live/fleet-watch.js';
import type { Train } from '../../src/logs/live/retrainer.js';
import { toEvent } from '../../src/logs/live/to-event.js';
import { EntryReader } from '../../src/logs/reading/entry-reader.js';
import { LineSplitter } from '../../src/logs/reading/line-splitter.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { useBackend } from '../../src/neural/backend.js';
import { AschLog, type LogFault, type LogLine } from '../../src/simulator/logs/asch-log.js';

const START = Date.UTC(2027, 0, 1);
const BLOCK_MS = 10_000;

/** A node's log and its agent, without the file and the socket. */
class VirtualNode {
  /** Shown by each block, until it is cleared. */
  fault: LogFault | undefined;
  /** The node writes nothing, though its agent goes on. */
  hung = false;
  /** Written at the end of the next second, as lines that a client caused would be. */
  extra = '';
  connected = true;
  series = 1;
  assessment: Assessment | undefined;
  private readonly log: AschLog;
  private readonly splitter = new LineSplitter();
  private readonly reader = new EntryReader();
  private readonly miner = new TemplateMiner([], true);
  private unwritten: LogLine[] = [];

  constructor(
    readonly name: string,
    seed: number,
  ) {
    this.log = new AschLog({ seed, start: START });
  }

  /** What the agent sends for the second that begins at `at`. */
  second(at: number): Observation[] {
    if ((at - START) % BLOCK_MS === 0) this.unwritten.push(...this.log.nextBlock(this.fault));
    const due = this.unwritten.filter(({ time }) => time < at + 1000);
    this.unwritten = this.unwritten.slice(due.length);
    const lines = this.splitter.push(
      Buffer.from(this.hung ? '' : due.map(({ text }) => text).join('') + this.extra),
    );
    this.extra = '';
    const events = this.reader.read(lines).map((entry) => toEvent(entry, this.miner, this.series));
    if (!this.connected) return [];
    return [
      { type: 'sample', at, cpu: 0.1, memory: 0.1, residual: 0.9 },
      { type: 'log', at, file: '/asch/logs/debug.log', events },
    ];
  }
}

export interface FleetOptions {
  readonly names: readonly string[];
  readonly seed?: number;
  /** Every node logs the same, and so has the same template ids. */
  readonly identical?: boolean;
  readonly observeOnly?: boolean;
  readonly saved?: Map<string, Uint8Array>;
  readonly train?: Train;
}

/** The live detector over simulated Asch logs, in virtual time, which stands still for training. */
export class VirtualFleet {
  now = START;
  readonly nodes: VirtualNode[];
  readonly watch: FleetWatch;
  private readonly trainings: Promise<unknown>[] = [];

  constructor({
    names,
    seed = 1,
    identical,
    observeOnly = false,
    saved = new Map(),
    train = learn,
  }: FleetOptions) {
    this.nodes = names.map((name, i) => new VirtualNode(name, 100 * seed + (identical ? 0 : i)));
    this.watch = new FleetWatch(
      { ...systemClock, wall: () => this.now },
      {
        storage: {
          load: (key) => saved.get(key),
          save: (key, state) => void saved.set(key, state),
        },
        train: (trainingSet) => {
          const training = train(trainingSet);
          this.trainings.push(training);
          return training;
        },
        learnForMs: 300_000,
        observeOnly,
      },
    );
    for (const name of names) this.setCondition(name, true, '1.5.6');
  }

  setCondition(name: string, healthy: boolean, version: string): void {
    this.watch.observe(name, { type: 'condition', at: this.now, pool: 'main', healthy, version });
  }

  async run(seconds: number): Promise<void> {
    await useBackend();
    for (let i = 0; i < seconds; i++) {
      for (const node of this.nodes) {
        for (const observation of node.second(this.now)) this.watch.observe(node.name, observation);
      }
      this.now += 1000;
      for (const node of this.nodes) node.assessment = this.watch.assess(node.name);
      if (this.trainings.length === 0) continue;
      await Promise.allSettled(this.trainings.splice(0));
      await setImmediate();
    }
  }
}
