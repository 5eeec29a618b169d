import { setImmediate as nextTurn } from 'node:timers/promises';
import { repeat, type Clock, type Timer } from '../../src/clock.js';
import type { ClusterConfig } from '../../src/config/schema.js';
import type { RecordEvent } from '../../src/events.js';
import type { Ledger } from '../consensus/ledger.js';
import type { SharedHeights, SyncOutcome } from '../proxy/layers/cluster.js';
import { Replication, type ReplicationHost } from './replication.js';
import type { SharedHeight } from './shared-height.js';
import { StoreLink } from './store-link.js';

export interface ClusterHost extends ReplicationHost {
  readonly clock: Clock;
  readonly record: RecordEvent;
}

const TICK_MS = 250;

/** This balancer's part in a group that shares a store. One exchange serves all who wait. */
export class Cluster implements SharedHeights {
  /** Why the store cannot be used, in plain words. */
  problem: string | undefined;
  readonly link: StoreLink;
  private readonly replication: Replication;
  private waiting: ((outcome: SyncOutcome) => void)[] = [];
  private isSyncing = false;
  private isTickDue = false;
  private ticker: Timer | undefined;

  constructor(
    private readonly config: ClusterConfig,
    private readonly host: ClusterHost,
  ) {
    this.link = new StoreLink(config);
    this.replication = new Replication(this.link, host);
  }

  get servesReads(): boolean {
    return this.config.whenLost === 'serve' || !(this.problem ?? this.replication.isRecovering);
  }

  async start(): Promise<void> {
    await this.link.connect();
    this.ticker = repeat(this.host.clock, TICK_MS, () => {
      this.isTickDue = true;
      void this.run();
    });
  }

  heightOf(ledger: Ledger): SharedHeight {
    return this.replication.heightOf(ledger);
  }

  sync(done: (outcome: SyncOutcome) => void): void {
    if (this.problem) done(this.config.whenLost);
    else if (this.waiting.push(done) === 1) void this.run();
  }

  async close(): Promise<void> {
    this.ticker?.cancel();
    this.ticker = undefined;
    // A drain may have come since the last tick.
    await this.replication.exchange(true).catch(() => undefined);
    this.link.close();
  }

  private async run(): Promise<void> {
    if (this.isSyncing) return;
    this.isSyncing = true;
    while (this.ticker && (this.isTickDue || this.waiting.length > 0)) {
      // Requests that arrived together share the exchange.
      await nextTurn();
      const served = this.waiting;
      this.waiting = [];
      const outcome = await this.exchange();
      if (outcome === 'synced' && !this.servesReads) {
        this.waiting = served.concat(this.waiting);
        break;
      }
      for (const done of served) done(outcome);
    }
    this.isSyncing = false;
  }

  private async exchange(): Promise<SyncOutcome> {
    const { link, host, config, isTickDue } = this;
    this.isTickDue = false;
    try {
      await this.replication.exchange(isTickDue);
      if (this.problem) host.record({ kind: 'cluster', message: 'The shared store is back' });
      this.problem = undefined;
      return 'synced';
    } catch (error) {
      const isNew = this.problem === undefined;
      const effect =
        config.whenLost === 'serve'
          ? 'reads may go back in time between balancers, as configured'
          : 'reads are refused';
      this.problem = `The shared store at ${link.address} ${link.describe(error)}, so ${effect}`;
      if (isNew && this.ticker) host.record({ kind: 'cluster', message: this.problem });
      link.reconnect();
      return config.whenLost;
    }
  }
}

export function joiner(config: ClusterConfig): (host: ClusterHost) => Cluster {
  return (host) => new Cluster(config, host);
}
