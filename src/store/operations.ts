import type { FleetEvent } from '../events.js';
import { outlook, OUTLOOK_ROLLUPS } from '../plan/outlook.js';
import type { Rollup } from '../health/module.js';
import { type PackedSamples, packSamples } from '../health/packed-samples.js';
import type { DatabaseFile } from './database-file.js';
import { type EventQuery, searchEvents, type StoredEvent } from './event-search.js';
import { History, type Demand, type Usage } from './history.js';
import {
  addTraffic,
  insertEvents,
  type PoolCounts,
  insertSamples,
  prune,
  type Retention,
  rollUp,
  type SampleRow,
  saveState,
} from './writes.js';

/** All that the store's thread does for the other threads. A failed read finds nothing. */
export class Operations {
  constructor(private readonly file: DatabaseFile) {}

  append(samples: readonly SampleRow[], events: readonly FleetEvent[]): boolean {
    return this.file.write((db) => {
      insertSamples(db, samples);
      insertEvents(db, events);
    });
  }

  addTraffic(pools: readonly PoolCounts[]): void {
    this.file.write((db) => pools.forEach((counts) => addTraffic(db, counts)));
  }

  tidy(now: number, retention: Retention): void {
    // Apart, so that a disk too full for new rollups can still be pruned.
    this.file.write((db) => rollUp(db, now));
    this.file.write((db) => prune(db, now, retention));
  }

  save(module: string, key: string, state: Uint8Array): void {
    this.file.write((db) => saveState(db, module, key, state));
  }

  load(module: string, key: string): Uint8Array | undefined {
    const state = this.read((history) => history.state(module, key));
    // The copy has a buffer of its own, so that callers can view it as any typed array.
    return state && new Uint8Array(state);
  }

  samples(node: string, limit: number): PackedSamples {
    return packSamples(this.read((history) => history.samples(node, limit)) ?? []);
  }

  rollups(node: string, limit: number): Rollup[] {
    return this.read((history) => history.rollups(node, limit)) ?? [];
  }

  demand(pool: string, since: number): Demand[] {
    return this.read((history) => history.demand(pool, since)) ?? [];
  }

  usage(node: string, since: number): Usage[] {
    return this.read((history) => history.usage(node, since)) ?? [];
  }

  /** Worked out here, beside the weeks of rollups that it reads. */
  outlook(node: string, now: number): number[] | undefined {
    return outlook(this.rollups(node, OUTLOOK_ROLLUPS), now);
  }

  events(limit: number): FleetEvent[] {
    return this.read((history) => history.events(limit)) ?? [];
  }

  /** Undefined when the file cannot be read, which is not the same as finding nothing. */
  searchEvents(query: EventQuery): StoredEvent[] | undefined {
    return this.file.read((db) => searchEvents(db, query));
  }

  close(): void {
    this.file.close();
  }

  private read<Result>(query: (history: History) => Result): Result | undefined {
    return this.file.read((db) => query(new History(db)));
  }
}
