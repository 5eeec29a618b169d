import { setImmediate } from 'node:timers/promises';
import type { LogModel, Sequence } from '../../src/logs/detection/model.js';
import type { Train } from '../../src/logs/live/retrainer.js';
import { toEvent } from '../../src/logs/live/to-event.js';
import { WatchedLog, type LocatedAnomaly } from '../../src/logs/live/watched-log.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import type { Random } from '../../src/random.js';
import type { Fault, Steps, TimedEvent } from './line-faults.js';
import { PairBaseline } from './pair-baseline.js';
import type { Recording } from './recordings.js';

const LEARN_MS = 300_000;
/** Steps between two faults, at the least. */
const SPACING = 48;
/** An alarm this many steps after a fault still counts as finding it. */
const REACH = 8;

/** A copy of the log, and the byte range in which each of its faults should raise an alarm. */
export interface FaultyCopy {
  readonly events: readonly TimedEvent[];
  readonly faults: readonly (readonly [number, number])[];
}

/** Feeds a log to the balancer's detector a second at a time, as its agent would. */
function feed(log: WatchedLog, events: readonly TimedEvent[]): LocatedAnomaly[] {
  const found: LocatedAnomaly[] = [];
  for (let start = 0, at = events[0]?.time ?? 0; start < events.length; at += 1000) {
    let end = start;
    while ((events[end]?.time ?? Infinity) <= at) end++;
    log.heardAgent(1000);
    log.observe({ type: 'log', at, file: 'log', events: events.slice(start, end) }, true);
    found.push(...log.check(at).anomalies);
    start = end;
  }
  return found;
}

/** The detector and the table, trained on a recording's first five minutes and run on the rest. */
export class LiveTrial {
  private constructor(
    readonly clean: readonly TimedEvent[],
    private readonly requests: ReadonlySet<number>,
    private readonly saved: Uint8Array | undefined,
    private readonly background: readonly number[],
    private readonly baseline: PairBaseline,
  ) {}

  static async train({ entries, requests }: Recording, train: Train): Promise<LiveTrial> {
    const miner = new TemplateMiner([], true);
    const events = entries.map((entry) => toEvent(entry, miner, 1) as TimedEvent);
    const split = events.findIndex(({ time }) => time > (events[0]?.time ?? 0) + LEARN_MS);
    let saved: Uint8Array | undefined;
    const trainings: Promise<LogModel>[] = [];
    const log = new WatchedLog(
      'log',
      { series: 1 },
      {
        storage: { load: () => undefined, save: (_, state) => (saved = state) },
        train: (set) => (trainings[0] = train(set)),
        learnForMs: 0,
      },
    );
    log.observe({ type: 'log', at: 1, file: 'log', events: events.slice(0, split) }, true);
    log.check(1);
    const [training] = trainings;
    if (!training) throw new Error('The recording is too short to learn from.');
    const { background, delays } = await training;
    await setImmediate();
    log.close();
    return new LiveTrial(
      events.slice(split),
      new Set(entries.filter(({ text }) => requests.test(text)).map(({ offset }) => offset)),
      saved,
      background,
      // The table is spared the same background lines, and given the same slack.
      new PairBaseline(
        [sequenceOf(without(background, events.slice(0, split)))],
        delays?.slack ?? 0,
      ),
    );
  }

  detectorAlarms(events: readonly TimedEvent[]): LocatedAnomaly[] {
    const log = new WatchedLog(
      'log',
      { series: 1 },
      {
        storage: { load: () => this.saved, save: () => undefined },
        // The model stays as it is, or it would learn the faults.
        train: () => new Promise(() => undefined),
        learnForMs: LEARN_MS,
      },
    );
    const found = feed(log, events);
    log.close();
    return found;
  }

  /** Byte offsets. */
  tableAlarms(events: readonly TimedEvent[]): number[] {
    const steps = without(this.background, events);
    return this.baseline.alarms(sequenceOf(steps)).flatMap((i) => steps[i]?.offset ?? []);
  }

  inject(fault: Fault, random: Random): FaultyCopy {
    const original = this.clean.filter(({ offset }) => !this.requests.has(offset));
    const steps: Steps = { events: [...original], holds: original.map(() => 0) };
    const faults: [number, number][] = [];
    const offsetAt = (i: number): number => original[i]?.offset ?? Infinity;
    for (let i = Math.ceil(random() * SPACING); i < original.length - 2 * REACH;) {
      const length = fault(steps, i, this.baseline.table);
      if (length > 0) faults.push([offsetAt(i), offsetAt(i + length + REACH)]);
      i += length > 0 ? length + Math.ceil((1 + random()) * SPACING) : Math.ceil(random() * REACH);
    }
    let [next, heldMs] = [0, 0];
    const events = this.clean.flatMap((written) => {
      const isStep = !this.requests.has(written.offset);
      if (isStep) heldMs += steps.holds[next] ?? 0;
      const event = isStep ? steps.events[next++] : written;
      return event ? [{ ...event, time: event.time + heldMs }] : [];
    });
    return { events, faults };
  }
}

const without = (background: readonly number[], events: readonly TimedEvent[]): TimedEvent[] =>
  events.filter(({ template }) => !background.includes(template));

const sequenceOf = (events: readonly TimedEvent[]): Sequence => ({
  templates: events.map(({ template }) => template),
  times: events.map(({ time }) => time),
});
