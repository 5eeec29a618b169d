import { isDeepStrictEqual } from 'node:util';
import type { Chain, ChainAdapter, ChainFeed, PoolSettings } from '../../src/chains/adapter.js';
import type { Answer } from '../../src/chains/answer.js';
import type { Call, ChainRequest } from '../../src/chains/call.js';
import type { Clock } from '../../src/clock.js';
import { mountOf, type PoolConfig } from '../../src/config/pool-schema.js';
import { kindRules } from '../../src/config/route-rules.js';
import type { ClientConfig, Config } from '../../src/config/schema.js';
import type { Random } from '../../src/random.js';
import { Fleet, type FleetServices } from '../consensus/fleet.js';
import { preferPrimaries } from '../consensus/view.js';
import type { AccessObserver, Handle } from './incoming.js';
import { permits } from './layers/auth.js';
import { ResponseCache } from './layers/cache.js';
import type { SharedHeights } from './layers/cluster.js';
import { Claims } from './balance/place.js';
import { policies } from './policies/policies.js';
import type { Policy } from './policies/policy.js';
import { RouteCosts } from './policies/route-costs.js';
import { Recorder } from './recorder.js';
import { BALANCER, NO_MEMORY } from './request.js';
import type { Pacer } from '../pacer.js';
import { Slots } from './balance/slots.js';
import { stack } from './stack.js';
import { Trace } from './trace.js';
import { WriteTracker, type WriteServices } from './writes/write-tracker.js';

export interface PoolServices extends FleetServices, WriteServices {
  readonly random: Random;
  readonly pacer: Pacer;
  readonly sharing: SharedHeights | undefined;
  readonly observers: readonly AccessObserver[];
}

type Settings = Omit<PoolSettings<Record<string, unknown>>, 'feed' | 'clock'>;

/** One chain's nodes, and the stack of layers in front of them. All of it outlives a reload. */
export class Pool {
  readonly fleet: Fleet;
  readonly handle: Handle;
  readonly writes: WriteTracker;
  readonly slots: Slots;
  readonly clock: Clock;
  readonly random: Random;
  readonly costs = new RouteCosts();
  readonly claims = new Claims();
  readonly pacer: Pacer;
  policy: Policy;
  bufferedAnswer = 0;
  mountedAt = '';
  private readonly responses = new ResponseCache();
  private settings: Settings | undefined;

  /** It takes requests once its first config is committed. */
  constructor(
    readonly name: string,
    config: PoolConfig,
    services: PoolServices,
  ) {
    const { clock, random, observers, sharing: shared } = services;
    const fleet = (this.fleet = new Fleet(name, config, services));
    this.clock = clock;
    this.pacer = services.pacer;
    this.random = random;
    this.policy = policies[config.policy](random);
    this.slots = new Slots(clock);
    this.writes = new WriteTracker(fleet, services);
    const recorder = new Recorder(fleet, clock, observers);
    const { responses, writes: tracker } = this;
    this.handle = stack({ fleet, routing: this, recorder, responses, tracker, shared });
  }

  get config(): PoolConfig {
    return this.fleet.config;
  }

  get adapter(): ChainAdapter {
    return this.fleet.adapter;
  }

  permits(client: ClientConfig | undefined, call: Call): boolean {
    return permits(this.fleet, client, call);
  }

  /** Does all that can fail. Nothing changes until `commit`. */
  async prepare(
    config: PoolConfig,
    chain: Chain,
    { limits, pools }: Config,
  ): Promise<{ commit(): void; discard(): void }> {
    const { blockTime, routes, network } = config;
    const options = Object.fromEntries(
      Object.entries(config).filter(([key]) => key in chain.options),
    );
    const settings = { blockTime, routes: kindRules(routes), network, options };
    // The adapter holds subscriptions, so it is kept while its settings stand.
    const isSame = isDeepStrictEqual(settings, this.settings);
    const adapter = isSame ? this.adapter : await this.createAdapter(chain, settings);
    const commitFleet = this.fleet.prepare(config, adapter);

    const commit = (): void => {
      // What was cached may not have had the agreement that the new rules ask for.
      const agreeing = (rules: typeof routes): unknown => rules.filter(({ agree }) => agree);
      const isCacheValid = isDeepStrictEqual(
        [options, network, agreeing(routes)],
        [this.settings?.options, this.settings?.network, agreeing(this.config.routes)],
      );
      if (!isCacheValid) this.responses.clear();
      if (config.policy !== this.config.policy) this.policy = policies[config.policy](this.random);
      this.settings = settings;
      this.bufferedAnswer = limits.bufferedAnswer;
      this.mountedAt = mountOf(this.name, config, Object.keys(pools).length);
      this.responses.resize(config.cache);
      commitFleet();
    };
    return { commit, discard: () => undefined };
  }

  private async createAdapter(chain: Chain, settings: Settings): Promise<ChainAdapter> {
    const adapter = chain.create({ ...settings, feed: this.feed(), clock: this.clock });
    // It must know the ledgers before it takes over, or their requests would be turned away.
    const { usable } = this.fleet.main.view;
    await Promise.allSettled(usable.map(({ node }) => adapter.identify(node.link)));
    return adapter;
  }

  private feed(): ChainFeed {
    const { main } = this.fleet;
    return {
      served: () => main.view.served?.head,
      onServed(listener) {
        let { served } = main.view;
        const onView = (): void => {
          if (main.view.served !== served) queueMicrotask(listener);
          ({ served } = main.view);
        };
        main.listeners.add(onView);
        return () => main.listeners.delete(onView);
      },
      ask: (request) => this.ask(request),
      finality: () => main.view.finality,
      holders: () => preferPrimaries(main.view.holders).map(({ node }) => node.link),
    };
  }

  /** The adapter's own requests enter the same stack as any client's. */
  private ask(message: ChainRequest): Promise<Answer> {
    const incoming = {
      message,
      client: BALANCER,
      trace: new Trace('', this.clock.now()),
      memory: NO_MEMORY,
      accepts: 'whole',
      minHeight: -1,
      awaitsConfirmation: false,
    } as const;
    return new Promise((resolve) => this.handle(incoming, ({ answer }) => resolve(answer)));
  }
}
