import { setTimeout as sleep } from 'node:timers/promises';
import { Pool, type Dispatcher } from 'undici';
import { seededRandom, type Random } from '../../src/random.js';
import type { Scope } from './scope.js';
import { Tally } from './tally.js';

export interface Query {
  readonly path: string;
  readonly method?: 'GET' | 'POST' | 'PUT';
  readonly headers?: Record<string, string>;
  readonly body?: string;
  /** Answers about one ledger are checked for going back in time, by their `x-sim-height`. */
  readonly ledger?: string;
  /** Tallied apart as well, under this name. */
  readonly group?: string;
}

export interface Load {
  /** Requests a second. */
  readonly rate: number;
  readonly seconds: number;
  /** The same seed gives the same requests at the same moments. */
  readonly seed: number;
  readonly query: (random: Random) => Query;
}

export interface Outcome {
  readonly all: Tally;
  readonly groups: ReadonlyMap<string, Tally>;
}

const GIVE_UP_MS = 30_000;

/** Open-loop clients: requests go out at random moments, whether or not answers come back. */
export class Traffic {
  private readonly pools: Pool[];
  private readonly newest = new Map<string, number>();
  private sent = 0;

  /** Requests go to `urls` in turn. Naming one many times keeps that many connections open. */
  constructor(scope: Scope, urls: readonly string[]) {
    const timeouts = { headersTimeout: GIVE_UP_MS, keepAliveTimeout: GIVE_UP_MS };
    this.pools = urls.map((url) => new Pool(url, timeouts));
    scope.defer(() => Promise.all(this.pools.map((pool) => pool.destroy())));
  }

  /** Resolves when the last request has been answered. Those of the warm-up are not tallied. */
  async run({ rate, seconds, seed, query }: Load, warmUpSeconds = 0): Promise<Outcome> {
    const random = seededRandom(seed);
    const all = new Tally();
    const groups = new Map<string, Tally>();
    const start = performance.now() + warmUpSeconds * 1000;
    let open = 0;
    for (let due = performance.now(); due < start + seconds * 1000;) {
      if (due > performance.now()) await sleep(due - performance.now());
      const next = query(random);
      const tallies = due < start ? [] : [all];
      if (next.group !== undefined && due >= start) {
        const group = groups.get(next.group) ?? new Tally();
        groups.set(next.group, group);
        tallies.push(group);
      }
      open++;
      // A timer may fire a little early; a late one counts against the answer.
      this.send(next, Math.min(due, performance.now()), tallies, () => open--);
      // Code that is not compiled yet is slow, so a warm-up begins gently.
      const ramp =
        due < start ? Math.min(1, 1.8 - (1.6 * (start - due)) / (warmUpSeconds * 1000)) : 1;
      due -= (Math.log(1 - random()) * 1000) / (rate * ramp);
    }
    while (open > 0) await sleep(10);
    return { all, groups };
  }

  /** Closed-loop clients: each sends its next request as soon as its last is answered. */
  async saturate(
    load: Omit<Load, 'rate' | 'seconds'> & { clients: number; count: number },
  ): Promise<Tally> {
    const random = seededRandom(load.seed + this.sent);
    const tally = new Tally();
    let left = load.count;
    const client = async (): Promise<void> => {
      while (left-- > 0) {
        await new Promise<void>((done) =>
          this.send(load.query(random), performance.now(), [tally], done),
        );
      }
    };
    await Promise.all(Array.from({ length: load.clients }, client));
    return tally;
  }

  private send(query: Query, due: number, tallies: Tally[], done: () => void): void {
    const { path, method = 'GET', headers, body, ledger = '' } = query;
    const newestAtStart = this.newest.get(ledger) ?? 0;
    let [status, height] = [0, NaN];
    const finish = (ok: boolean): void => {
      const checked = ok && query.ledger !== undefined;
      if (checked && Number.isNaN(height)) throw new Error('An answer lost its x-sim-height.');
      if (checked) this.newest.set(ledger, Math.max(height, this.newest.get(ledger) ?? 0));
      for (const tally of tallies) {
        tally.latencies.push(ok ? performance.now() - due : Infinity);
        if (!ok) tally.failed++;
        if (checked && height < newestAtStart) tally.stale++;
      }
      done();
    };
    const handler: Dispatcher.DispatchHandler = {
      onRequestStart: () => undefined,
      onResponseStart: (_, statusCode, answered) => {
        [status, height] = [statusCode, Number(answered['x-sim-height'])];
      },
      onResponseEnd: () => finish(status === 200),
      onResponseError: () => finish(false),
    };
    this.pools[this.sent++ % this.pools.length]?.dispatch({ path, method, headers, body }, handler);
  }
}
