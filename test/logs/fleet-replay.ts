import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { systemClock } from '../../src/clock.js';
import type { Anomaly } from '../../src/health/module.js';
import { learn } from '../../src/logs/detection/learn.js';
import { FleetWatch } from '../../src/logs/live/fleet-watch.js';
import { toEvent } from '../../src/logs/live/to-event.js';
import { EntryReader } from '../../src/logs/reading/entry-reader.js';
import { LineSplitter } from '../../src/logs/reading/line-splitter.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { useBackend } from '../../src/neural/backend.js';

export const at = (clock: string) => Date.parse(`2027-01-02T${clock}Z`);

export interface Second {
  clock: string;
  penalty: number;
  note: string;
  /** Those that are new in this second. */
  anomalies: Anomaly[];
}

/** Recordings of a real Asch 1.4.7 fleet, played to the live detector a second at a time. */
export class FleetReplay {
  readonly history: Record<string, Second[]> = {};
  private now = 0;
  private readonly miners = new Map<string, TemplateMiner>();
  private readonly trainings: Promise<unknown>[] = [];
  /** Each log is learnt once, which keeps the test quick and gives the detector the least to go on. */
  mayTrain = true;
  private readonly watch = new FleetWatch(
    { ...systemClock, wall: () => this.now },
    {
      storage: { load: () => undefined, save: () => undefined },
      train: (set) => {
        if (!this.mayTrain) return new Promise(() => undefined);
        const training = learn(set);
        this.trainings.push(training);
        return training;
      },
      learnForMs: 300_000,
      observeOnly: false,
    },
  );

  /** `logs` maps each node to its recordings, main chain first. `down` lists [node, from, to]. */
  async play(logs: Record<string, string[]>, from: string, to: string, down: string[][] = []) {
    await useBackend();
    const nodes = Object.entries(logs).map(([node, names]) => ({
      node,
      files: names.map((name) => this.entriesOf(name).filter(({ time }) => time! >= at(from))),
    }));
    const shift = this.now ? this.now - at(from) : 0;
    for (let time = at(from); time < at(to); time += 1000) {
      const clock = new Date(time).toISOString().slice(11, 19);
      const now = time + shift;
      for (const { node, files } of nodes) {
        const healthy = !down.some(([name, a, b]) => name === node && clock >= a! && clock < b!);
        this.watch.observe(node, { type: 'condition', at: now, pool: 'main', healthy });
        this.watch.observe(node, { type: 'sample', at: now, cpu: 0, memory: 0, residual: 1 });
        if (!this.miners.has(node)) this.miners.set(node, new TemplateMiner([], true));
        files.forEach((entries, i) => {
          const due = entries.findIndex((entry) => entry.time! > time);
          const events = entries
            .splice(0, due < 0 ? Infinity : due)
            .map((entry) =>
              toEvent({ ...entry, time: entry.time! + shift }, this.miners.get(node)!, 1),
            );
          this.watch.observe(node, { type: 'log', at: now, file: ['main', 'side'][i]!, events });
        });
      }
      this.now = now + 1000;
      for (const { node } of nodes) {
        const { penalty = 0, note = '', anomalies = [] } = this.watch.assess(node)!;
        const fresh = anomalies.filter((anomaly) => anomaly.at === this.now);
        (this.history[node] ??= []).push({ clock, penalty, note, anomalies: fresh });
      }
      await Promise.all(this.trainings.splice(0));
      await setImmediate();
    }
  }

  private entriesOf(name: string) {
    const bytes = gunzipSync(
      readFileSync(new URL(`fixtures/fleet/${name}.log.gz`, import.meta.url)),
    );
    return new EntryReader().read(new LineSplitter().push(bytes));
  }
}
