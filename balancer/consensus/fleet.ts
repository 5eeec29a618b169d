import { isDeepStrictEqual } from 'node:util';
import { MAIN, type ChainAdapter } from '../../src/chains/adapter.js';
import { repeat, type Clock, type Timer } from '../../src/clock.js';
import type { NodeConfig, PoolConfig } from '../../src/config/pool-schema.js';
import type { RecordEvent } from '../../src/events.js';
import type { NodeHealth } from '../health/node-health.js';
import { UpstreamNode } from '../upstream/node.js';
import { RequestBudget } from '../upstream/request-budget.js';
import { NodeLink } from '../upstream/transport.js';
import { Ledger, type LedgerHost } from './ledger.js';
import type { SavedState } from './saved-state.js';
import type { Tip } from './tip.js';

export interface FleetServices {
  readonly clock: Clock;
  readonly record: RecordEvent;
  readonly saved: SavedState;
  readonly health: { node(name: string): NodeHealth };
}

const TICK_MS = 250;

/** The nodes and ledgers of one pool. */
export class Fleet implements LedgerHost {
  nodes: readonly UpstreamNode[] = [];
  readonly ledgers = new Map<string, Ledger>();
  readonly main: Ledger;
  readonly clock: Clock;
  readonly record: RecordEvent;
  /** Set when the first config is committed. */
  adapter!: ChainAdapter;
  /** How far most nodes' clocks are ahead of ours. */
  fleetOffset = 0;
  readonly renamedNetworks = new Map<string, string | undefined>();
  /** Called as the fleet stops. */
  readonly onStop = new Set<() => void>();
  private isStopped = false;
  private named = new Set<string>();
  private stopHints: (() => void)[] = [];
  private readonly ticker: Timer;

  constructor(
    readonly name: string,
    public config: PoolConfig,
    private readonly services: FleetServices,
  ) {
    this.clock = services.clock;
    this.record = (event) => services.record({ ...event, pool: name });
    this.main = this.ledger(MAIN);
    this.ticker = repeat(this.clock, TICK_MS, () => {
      for (const { demand } of this.ledgers.values()) demand.update(this.clock.now());
      this.review();
      this.trackNamedLedgers();
    });
  }

  get firstGuess(): number {
    return this.config.blockTime;
  }

  get hasRandomGaps(): boolean {
    return this.adapter.hasRandomGaps === true;
  }

  get isDurable(): boolean {
    return this.services.saved.isDurable;
  }

  savedTip(ledger: string): Tip | undefined {
    return this.services.saved.servedTip(`${this.name}/${ledger}`);
  }

  saveTip(ledger: string, tip: Tip | undefined): Promise<void> {
    return this.services.saved.saveServed(`${this.name}/${ledger}`, tip);
  }

  /**
   * Does all that can fail, and gives the step that applies it. A node whose name and URL stay the
   * same keeps its state.
   */
  prepare(config: PoolConfig, adapter: ChainAdapter): () => void {
    const commits = config.nodes.map((node) => this.prepareNode(node, config));
    return () => {
      const nodes = commits.map((commit) => commit());
      for (const { link } of this.nodes.filter((node) => !nodes.includes(node))) void link.close();
      this.nodes = nodes;
      this.config = config;
      this.adapter = adapter;
      for (const ledger of this.ledgers.values()) ledger.setNodes(nodes);

      const { pollers, replicas } = this.main;
      for (const stop of this.stopHints) stop();
      this.stopHints = replicas.flatMap(
        (replica) =>
          adapter.watchHeads?.(replica.node.link, () => {
            if (!replica.isAsleep) pollers.probe(replica);
          }) ?? [],
      );
    };
  }

  /** Starts tracking a ledger that an adapter names for the first time. */
  ledger(name: string): Ledger {
    let ledger = this.ledgers.get(name);
    if (!ledger) {
      this.ledgers.set(name, (ledger = new Ledger(name, this)));
      ledger.setNodes(this.nodes);
    }
    return ledger;
  }

  /** Resolves once the change is on disk. It takes effect at once. */
  setDrained(node: UpstreamNode, drained: boolean): Promise<void> {
    node.drained = drained;
    this.review();
    return this.services.saved.saveDrained(node.name, drained);
  }

  /** Takes in what has changed with time alone, or outside any one ledger. */
  review(): void {
    for (const ledger of this.ledgers.values()) ledger.judge();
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
    for (const stop of [...this.stopHints, ...this.onStop]) stop();
    for (const ledger of this.ledgers.values()) ledger.stop();
    await Promise.all(this.nodes.map(({ link }) => link.destroy()));
    await this.services.saved.flush();
  }

  private trackNamedLedgers(): void {
    if (this.isStopped) return;
    this.compareClocks();
    const ours = this.main.replicas.filter(({ standing }) => standing !== 'wrong-network');
    const named = new Set([MAIN, ...ours.flatMap(({ node }) => node.identity.ledgers ?? [])]);
    // Nodes that a reload has only just added have named nothing yet.
    if (!ours.some(({ node }) => node.isIdentified) || isDeepStrictEqual(named, this.named)) return;
    this.named = named;
    for (const name of named) this.ledger(name);
    for (const [name, ledger] of this.ledgers) {
      if (named.has(name)) continue;
      ledger.stop();
      this.ledgers.delete(name);
    }
  }

  private compareClocks(): void {
    const offsets = this.nodes.flatMap((node) => (node.isIdentified ? node.clockOffset : []));
    this.fleetOffset = offsets.sort((a, b) => a - b)[offsets.length >> 1] ?? 0;
  }

  private prepareNode(config: NodeConfig, { timeouts }: PoolConfig): () => UpstreamNode {
    const { saved, health, clock } = this.services;
    const kept = this.nodes.find(({ name, config: { url } }) => {
      return name === config.name && url === config.url;
    });
    const budget = kept?.budget ?? new RequestBudget(clock);
    // Certificate files may have been renewed under the same names.
    const isSame =
      !config.tls && isDeepStrictEqual([kept?.config, this.config.timeouts], [config, timeouts]);
    const link = kept && isSame ? kept.link : new NodeLink(config, timeouts, clock, budget);
    return () => {
      const onIdentified = (): void => this.trackNamedLedgers();
      const parts = { config, link, budget, clock, onIdentified };
      const node = kept ?? new UpstreamNode({ ...parts, health: health.node(config.name) });
      node.drained = saved.isDrained(node.name);
      node.configure(config, link);
      return node;
    };
  }
}
