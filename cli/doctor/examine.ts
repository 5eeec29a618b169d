import { describeProbeFailure } from '../../balancer/upstream/recognise.js';
import { NodeLink } from '../../balancer/upstream/transport.js';
import { MAIN, NodeNotReady, type ChainAdapter } from '../../src/chains/adapter.js';
import { sleep, systemClock as clock } from '../../src/clock.js';
import type { NodeConfig, PoolConfig } from '../../src/config/pool-schema.js';
import {
  forgersOf,
  isLongHalted,
  liveCopies,
  topHeight,
  twinOfNode,
  type CopyFacts,
  type Examination,
  type LedgerFacts,
  type LiveCopy,
  type NodeFacts,
} from './examination.js';

/** A follower that polls once a block time has had two chances by then. */
const WATCH_BLOCKS = 3;
const WATCH_MS = { least: 3000, most: 30_000 };
/** Where blocks come at random, waiting for one could take an hour. */
const RANDOM_GAPS_WATCH_MS = 5000;
/** Frequent enough to see which node holds a new block first. */
const ROUNDS_PER_BLOCK = 20;
const ROUND_MS = { least: 50, most: 500 };
const MAX_LOOKUPS = 100;

const clamp = (value: number, { least, most }: { least: number; most: number }): number =>
  Math.min(most, Math.max(least, value));

/** Watches a pool's nodes for a few blocks, with nothing but the adapter's own probes. */
export class Examiner {
  private readonly links: Map<string, NodeLink>;
  private readonly pooledAtFirst = new Map<CopyFacts, readonly string[]>();

  constructor(
    private readonly pool: PoolConfig,
    private readonly nodes: readonly NodeConfig[],
    private readonly adapter: ChainAdapter,
  ) {
    this.links = new Map(
      nodes.map((node) => [node.name, new NodeLink(node, pool.timeouts, clock)]),
    );
  }

  /** Stops before `limit` milliseconds have passed once there is no more to learn. */
  async examine(limit = this.usualLimit): Promise<Examination> {
    try {
      const nodes = await Promise.all(this.nodes.map((node) => this.identify(node)));
      markOtherNetworks(nodes, this.pool.network);
      const members = nodes.filter(({ failure, twinOf }) => !failure && !twinOf);
      const names = new Set([MAIN, ...members.flatMap(({ identity }) => identity?.ledgers ?? [])]);
      const ledgers = [...names].map((name) => ({
        name,
        copies: members.map(({ config }) => ({ node: config.name, stranded: [] })),
      }));
      const watched = await this.watch(ledgers, limit);
      for (const ledger of ledgers) {
        await this.findForks(ledger);
        await this.findStranded(ledger);
      }
      const followsWrites = this.adapter.writes !== undefined;
      return { nodes, ledgers, followsWrites, watched, endedAt: clock.wall() };
    } finally {
      await Promise.all([...this.links.values()].map((link) => link.destroy()));
    }
  }

  private get usualLimit(): number {
    if (this.adapter.hasRandomGaps) return RANDOM_GAPS_WATCH_MS;
    return clamp(WATCH_BLOCKS * this.pool.blockTime, WATCH_MS);
  }

  private link({ node }: CopyFacts): NodeLink {
    return this.links.get(node) as NodeLink;
  }

  private async identify(config: NodeConfig): Promise<NodeFacts> {
    const twinOf = twinOfNode(config, this.nodes);
    if (twinOf) return { config, twinOf, clockOffset: 0 };
    const link = this.links.get(config.name) as NodeLink;
    const before = clock.wall();
    try {
      const identity = await this.adapter.identify(link);
      // The node read its clock at some moment of our request, and `Date` drops the milliseconds.
      const earliest = identity.time ?? Date.parse(link.date ?? '');
      const latest = identity.time ?? earliest + 999;
      const clockOffset = Math.max(0, earliest - clock.wall()) + Math.min(0, latest - before) || 0;
      return { config, identity, clockOffset };
    } catch (error) {
      return { config, failure: describeProbeFailure(error), clockOffset: 0 };
    }
  }

  private async watch(ledgers: readonly LedgerFacts[], limit: number): Promise<number> {
    const start = clock.now();
    const pause = clamp(this.pool.blockTime / ROUNDS_PER_BLOCK, ROUND_MS);
    for (let round = 0; ; round++) {
      // The main ledger goes first, since who forges it is a hint for the others.
      for (const { name, copies } of ledgers) {
        await Promise.all(copies.map((copy) => this.probe(name, copy)));
      }
      const watched = clock.now() - start;
      const isDone = watched >= limit || ledgers.every((ledger) => this.isSettled(ledger));
      if (isDone && round > 0) return watched;
      await sleep(clock, pause);
    }
  }

  private async probe(ledger: string, copy: CopyFacts): Promise<void> {
    const { adapter } = this;
    const link = this.link(copy);
    try {
      const head = await adapter.head(link, ledger, copy.failure ? undefined : copy.last);
      copy.role = (await adapter.writeRole?.(link, ledger, head)) ?? 'relay';
      if (!copy.first) this.pooledAtFirst.set(copy, await this.pooled(ledger, copy));
      copy.first ??= head;
      copy.last = head;
      copy.failure = undefined;
    } catch (error) {
      const passesByItself = error instanceof NodeNotReady && error.state !== 'down';
      copy.failure = { reason: describeProbeFailure(error), passesByItself };
    }
  }

  private isSettled(ledger: LedgerFacts): boolean {
    const live = liveCopies(ledger);
    if (live.length === 0) return true;
    const top = topHeight(ledger, 'first');
    const allHave = (height: number): boolean => live.every(({ last }) => last.height >= height);
    if (this.adapter.hasRandomGaps || isLongHalted(ledger, this.pool.blockTime, clock.wall())) {
      return allHave(top);
    }
    return allHave(top + 1) && (!this.adapter.writeRole || forgersOf(ledger).length > 0);
  }

  /** Compares blocks that are as old as the watch, since the newest may differ for a moment. */
  private async findForks(ledger: LedgerFacts): Promise<void> {
    const live = liveCopies(ledger).sort((a, b) => b.last.height - a.last.height);
    const dissent = async (reference: LiveCopy): Promise<[LiveCopy, number][]> => {
      const found = await Promise.all(
        live.map(async (copy): Promise<[LiveCopy, number][]> => {
          const height = Math.min(copy.first.height, reference.first.height);
          const [ours, theirs] = await Promise.all(
            [copy, reference].map((one) =>
              this.adapter.blockId(this.link(one), ledger.name, height).catch(() => undefined),
            ),
          );
          return ours && theirs && ours !== theirs ? [[copy, height]] : [];
        }),
      );
      return found.flat();
    };
    if (!live[0] || live.length === 1) return;
    let forked = await dissent(forgersOf(ledger)[0] ?? live[0]);
    // The highest node may be the one that is alone. Nodes below the fork have no vote.
    const forkHeight = Math.min(...forked.map(([, height]) => height));
    const voters = live.filter(({ first }) => first.height >= forkHeight);
    if (forked[0] && forked.length > voters.length / 2) forked = await dissent(forked[0][0]);
    for (const [copy, height] of forked) copy.forkedAt = height;
  }

  private async findStranded(ledger: LedgerFacts): Promise<void> {
    const forgers = forgersOf(ledger);
    const followers = liveCopies(ledger).filter(({ role }) => role !== 'forger');
    for (const copy of followers) {
      const earlier = new Set(this.pooledAtFirst.get(copy));
      if (earlier.size === 0) continue;
      const lingering = (await this.pooled(ledger.name, copy)).filter((id) => earlier.has(id));
      const stranded = [];
      for (const id of lingering.slice(0, MAX_LOOKUPS)) {
        if (!(await this.isTaken(ledger.name, id, forgers))) stranded.push(id);
      }
      copy.stranded = stranded;
    }
  }

  private async isTaken(ledger: string, id: string, forgers: LiveCopy[]): Promise<boolean> {
    const found = await Promise.all(
      forgers.map(async (forger) =>
        this.adapter.writes?.find(this.link(forger), ledger, id).catch(() => undefined),
      ),
    );
    return found.some((place) => place !== undefined);
  }

  private async pooled(ledger: string, copy: CopyFacts): Promise<readonly string[]> {
    return (await this.adapter.pooled?.(this.link(copy), ledger).catch(() => undefined)) ?? [];
  }
}

/** The pool's network is the configured one, or else that of most nodes. */
function markOtherNetworks(nodes: readonly NodeFacts[], configured: string | undefined): void {
  const networks = nodes.flatMap(({ identity }) => identity?.network ?? []);
  const votes = (network: string): number => networks.filter((other) => other === network).length;
  const wanted = configured ?? networks.toSorted((a, b) => votes(b) - votes(a))[0];
  for (const node of nodes) {
    const { network, networkAliases = [] } = node.identity ?? {};
    if (network === undefined || [network, ...networkAliases].some((one) => one === wanted))
      continue;
    node.isOnOtherNetwork = true;
    node.failure = `is on the network ${network}, not ${wanted ?? ''}`;
  }
}
