import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Chain, ChainAdapter, ChainFeed, PoolSettings } from '../../src/chains/adapter.js';
import { isWrite, type Call } from '../../src/chains/call.js';
import { refusals } from '../../src/chains/refusal.js';
import type { Clock } from '../../src/clock.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import type { ClientConfig, Config } from '../../src/config/schema.js';
import type { Random } from '../../src/random.js';
import type { UpstreamNode } from '../upstream/node.js';
import { Fleet, type FleetServices } from '../consensus/fleet.js';
import type { Ledger } from '../consensus/ledger.js';
import type { Replica } from '../consensus/replica.js';
import { askPool, INTERNAL_CALLER } from './ask.js';
import { Budget } from './budget.js';
import { Exchange } from './exchange.js';
import type { Cancellable, Job } from './job.js';
import { policies } from './policies/policies.js';
import type { Measurement, Policy } from './policies/policy.js';
import { RouteCosts } from './policies/route-costs.js';
import { Recall } from './recall.js';
import type { AccessObserver, Handle } from './incoming.js';
import { handle, permits } from './old-handle.js';
import { SlotQueue } from './slot-queue.js';
import { Trace } from './trace.js';

/** Holds reads to the heights that other balancers have served. */
export interface Sharing {
  route(pool: Pool, ledger: Ledger, job: Job): Cancellable;
}

export interface PoolServices extends FleetServices {
  readonly random: Random;
  readonly sharing: Sharing | undefined;
  readonly observers: readonly AccessObserver[];
}

type Settings = Omit<PoolSettings<Record<string, unknown>>, 'feed' | 'clock'>;

const MAX_CLAIMS = 50_000;

/** One chain's nodes, with all that is needed to route calls among them. */
export class Pool {
  readonly fleet: Fleet;
  readonly clock: Clock;
  readonly random: Random;
  readonly costs = new RouteCosts();
  readonly queue = new SlotQueue();
  /** The burst covers every request in flight on two nodes that die at once. */
  readonly retries = new Budget({ perRequest: 0.2, perSecond: 10, burst: 256 });
  readonly hedges = new Budget({ perRequest: 0.05, perSecond: 1, burst: 20 });
  // These are set by `configure`, which must be called at once.
  adapter!: ChainAdapter;
  policy!: Policy;
  bufferedAnswer!: number;
  private readonly sharing: Sharing | undefined;
  private recall: Recall | undefined;
  /** Which node issued each session, and which took each write. */
  private readonly claims = new LRUCache<string, UpstreamNode>({ max: MAX_CLAIMS });

  constructor(
    readonly name: string,
    public config: PoolConfig,
    private readonly services: PoolServices,
  ) {
    this.clock = services.clock;
    this.random = services.random;
    this.sharing = services.sharing;
    this.fleet = new Fleet(name, config, services);
  }

  readonly writes = { pendingCount: 0 };
  readonly handle: Handle = (incoming, reply) =>
    handle(this, this.services.observers, incoming, reply);

  permits(client: ClientConfig | undefined, call: Call): boolean {
    return permits(this.name, client, call);
  }

  async prepare(
    settings: PoolConfig,
    chain: Chain,
    config: Config,
  ): Promise<{ commit(): void; discard(): void }> {
    const adapter = await this.adapterFor(settings, chain);
    return { commit: () => this.configure(settings, adapter, config), discard: () => undefined };
  }

  /** The adapter for `config`. It holds subscriptions, so it is kept while its settings stand. */
  async adapterFor(config: PoolConfig, chain: Chain): Promise<ChainAdapter> {
    const settingsOf = ({ blockTime, routes, ...rest }: PoolConfig): Settings => ({
      blockTime,
      routes,
      options: Object.fromEntries(Object.entries(rest).filter(([key]) => key in chain.options)),
    });
    const settings = settingsOf(config);
    const { nodes } = this.fleet;
    if (nodes.length > 0 && isDeepStrictEqual(settings, settingsOf(this.config)))
      return this.adapter;
    const adapter = chain.create({ ...settings, feed: this.feed(), clock: this.clock });
    // It must know the ledgers before it takes over, or their requests would be turned away.
    const { usable } = this.fleet.main;
    await Promise.allSettled(usable.map(({ node }) => adapter.identify(node.link)));
    return adapter;
  }

  configure(config: PoolConfig, adapter: ChainAdapter, { limits }: Config): void {
    this.adapter = adapter;
    this.config = config;
    this.bufferedAnswer = limits.bufferedAnswer;
    this.policy = policies[config.policy](this.random);
    this.recall = config.cache > 0 ? new Recall(this, config.cache) : undefined;
    this.fleet.configure(config, adapter);
  }

  /** Routes an admitted call. Returns a way to cancel it, unless it was answered on the spot. */
  route(job: Job): Cancellable | undefined {
    const { call } = job;
    if (call.kind === 'denied') {
      job.refuse(refusals.denied);
      return undefined;
    }
    if (call.answer) {
      job.reply(call.answer, { node: '', outcome: 'good', height: -1, isSettled: false });
      return undefined;
    }
    const ledger = this.fleet.ledger(call.ledger);
    return this.sharing && call.kind === 'read'
      ? this.sharing.route(this, ledger, job)
      : this.routeAlone(ledger, job);
  }

  /** Routes a call by this balancer's own served height. */
  routeAlone(ledger: Ledger, job: Job): Cancellable | undefined {
    return this.recall ? this.recall.route(ledger, job) : this.exchange(ledger, job);
  }

  exchange(ledger: Ledger, job: Job): Cancellable {
    this.retries.earn();
    if (!isWrite(job.call)) this.hedges.earn();
    const exchange = new Exchange(this, ledger, job);
    exchange.wake();
    return exchange;
  }

  learn(measurement: Measurement, now: number): void {
    this.policy.learn?.(measurement, now);
    this.costs.learn(measurement);
  }

  claim(key: string, node: UpstreamNode): void {
    this.claims.set(key, node);
  }

  claimant({ replicas }: Ledger, key: string): Replica | undefined {
    const node = this.claims.get(key);
    return node && replicas.find((replica) => replica.node === node);
  }

  private feed(): ChainFeed {
    const { main } = this.fleet;
    return {
      served: () => main.served.tip?.head,
      onServed: (listener) => main.served.onChange(() => queueMicrotask(listener)),
      ask: (request) => askPool(this, request, INTERNAL_CALLER, new Trace('', this.clock.now())),
      finality: () => main.served.tip?.head ?? {},
      holders: () =>
        main.holders
          .map(({ node }) => node)
          .filter((node, _, all) => !node.config.backup || all.every(({ config }) => config.backup))
          .map((node) => node.link),
    };
  }
}
