import { isDeepStrictEqual } from 'node:util';
import { MAIN, type ChainAdapter } from '../../src/chains/adapter.js';
import { repeat, type Clock, type Timer } from '../../src/clock.js';
import type { NodeConfig, PoolConfig } from '../../src/config/pool-schema.js';
import type { RecordEvent } from '../../src/events.js';
import type { NodeHealth } from '../health/node-health.js';
import { ChainTime } from './chain-time.js';
import { UpstreamNode } from '../upstream/node.js';
import { Ledger, type LedgerHost } from './ledger.js';
import { NodeLink } from '../upstream/transport.js';
import type { SavedState } from './saved-state.js';

export interface FleetServices {
  readonly clock: Clock;
  readonly record: RecordEvent;
  readonly saved: SavedState;
  readonly health: {
    node(name: string): NodeHealth;
  };
}

const TICK_MS = 250;

/** The nodes and ledgers of one pool. */
export class Fleet implements LedgerHost {
  nodes: readonly UpstreamNode[] = [];
  readonly ledgers = new Map<string, Ledger>();
  readonly main: Ledger;
  readonly clock: Clock;
  readonly time: ChainTime;
  readonly record: RecordEvent;
  /** Set by `configure`, which must be called at once. */
  adapter!: ChainAdapter;
  private isStopped = false;
  private stopHints: (() => void)[] = [];
  private readonly ticker: Timer;

  constructor(
    readonly name: string,
    public config: PoolConfig,
    private readonly services: FleetServices,
  ) {
    this.clock = services.clock;
    this.time = new ChainTime(this.clock, config.blockTime);
    this.record = (event) => services.record({ ...event, pool: name });
    this.main = this.addLedger(MAIN);
    this.ticker = repeat(this.clock, TICK_MS, () => {
      this.compareClocks();
      this.review();
    });
  }

  /** Nodes whose name and URL stay the same keep their state. */
  configure(config: PoolConfig, adapter: ChainAdapter): void {
    const nodes = config.nodes.map((node) => this.keepOrAdd(node, config));
    for (const { link } of this.nodes.filter((node) => !nodes.includes(node))) void link.close();
    this.nodes = nodes;
    this.config = config;
    this.adapter = adapter;
    this.time.blockTime = config.blockTime;
    for (const ledger of this.ledgers.values()) ledger.setNodes(nodes);

    for (const stop of this.stopHints) stop();
    this.stopHints = this.main.replicas.flatMap(
      (replica) => adapter.watchHeads?.(replica.node.link, () => this.main.probe(replica)) ?? [],
    );
  }

  /** Starts tracking a ledger that an adapter names for the first time. */
  ledger(name: string): Ledger {
    let ledger = this.ledgers.get(name);
    if (!ledger) {
      ledger = this.addLedger(name);
      ledger.setNodes(this.nodes);
    }
    return ledger;
  }

  setDrained(node: UpstreamNode, drained: boolean): void {
    node.drained = drained;
    this.services.saved.saveDrained(node.name, drained);
    this.review();
  }

  /** A node has spoken for the first time, or named other ledgers than before. */
  identified(): void {
    if (this.isStopped) return;
    this.compareClocks();
    const named = new Set([MAIN, ...this.nodes.flatMap(({ identity }) => identity.ledgers ?? [])]);
    for (const name of named) this.ledger(name);
    for (const [name, ledger] of this.ledgers) {
      if (named.has(name)) continue;
      ledger.stop();
      this.ledgers.delete(name);
    }
  }

  /** Takes in what has changed with time alone, or outside any one ledger. */
  review(): void {
    for (const ledger of this.ledgers.values()) ledger.reconcile();
  }

  /** Stops once the requests in flight have had their time. */
  retire(): void {
    const giveUpAt = this.clock.now() + this.config.timeouts.request;
    const waiting = repeat(this.clock, TICK_MS, () => {
      const isBusy = this.nodes.some(({ load }) => load.inFlight > 0);
      if (isBusy && this.clock.now() < giveUpAt) return;
      waiting.cancel();
      void this.stop();
    });
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.ticker.cancel();
    for (const stop of this.stopHints) stop();
    for (const ledger of this.ledgers.values()) ledger.stop();
    await Promise.all(this.nodes.map(({ link }) => link.destroy()));
  }

  private compareClocks(): void {
    const known = this.nodes.filter((node) => node.isIdentified);
    if (known.length > 0) this.time.setOffsets(known.map((node) => node.clockOffset));
  }

  private addLedger(name: string): Ledger {
    const { saved } = this.services;
    const key = `${this.name}/${name}`;
    const ledger = new Ledger(name, this);
    ledger.served.moveTo(saved.servedTip(key));
    ledger.served.onChange(() => saved.saveServed(key, ledger.served.tip));
    this.ledgers.set(name, ledger);
    return ledger;
  }

  private keepOrAdd(config: NodeConfig, { timeouts }: PoolConfig): UpstreamNode {
    const { saved, health } = this.services;
    const kept = this.nodes.find((node) => node.name === config.name);
    if (kept?.config.url !== config.url) {
      const link = new NodeLink(config, timeouts, this.clock);
      const node = new UpstreamNode(config, link, health.node(config.name), this);
      node.drained = saved.isDrained(node.name);
      return node;
    }
    // Certificate files may have been renewed under the same names.
    const isSame = isDeepStrictEqual([kept.config, this.config.timeouts], [config, timeouts]);
    if (!isSame || config.tls) {
      const replaced = kept.link;
      kept.link = new NodeLink(config, timeouts, this.clock);
      kept.config = config;
      void replaced.close();
    }
    return kept;
  }
}
