import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../src/random.js';
import type { LedgerCopy } from '../../src/simulator/chain/ledger-copy.js';
import type { Ledger } from '../../src/simulator/chain/ledger.js';
import { pick, type Fault } from './subject.js';

const ABSURD_HEIGHT = 9e6;
const HEIGHT_AFTER_RESET = 600;

interface Process {
  readonly name: string;
  start(): Promise<unknown>;
  stop(): Promise<void>;
}

/** Simulated nodes of any API, and the faults of their ledgers, which are the same for all. */
export class FaultyFleet<Node extends Process> {
  /** The ids of transactions that were erased with blocks which had counted as final. */
  private readonly erased = new Set<string>();
  /** The nodes that get better only by a restart. */
  private readonly needRestart = new Set<Node>();

  constructor(
    readonly nodes: readonly Node[],
    private readonly copiesOf: (node: Node) => readonly LedgerCopy[],
    readonly blockTime: number,
  ) {}

  private get ledgers(): Ledger[] {
    return this.copiesOf(this.nodes[0] as Node).map(({ ledger }) => ledger);
  }

  /** Starts a fault by making a change to each node that it strikes. */
  each(change: (node: Node, random: Random) => unknown): Fault['start'] {
    return (names, { random }) =>
      Promise.all(this.named(names).map(async (node) => await change(node, random)));
  }

  /**
   * Like `each`, for a fault that ends with a restart. A real node does not leave a false branch
   * between an answer and the probe that checks it, and no balancer could tell if it did.
   */
  untilRestart(change: (node: Node, random: Random) => unknown): Fault['start'] {
    return this.each((node, random) => {
      this.needRestart.add(node);
      return change(node, random);
    });
  }

  isInChain(id: string): boolean {
    const isConfirmed = ({ transactions, height }: Ledger): boolean =>
      (transactions.get(id)?.height ?? Infinity) <= height;
    return this.erased.has(id) || this.ledgers.some(isConfirmed);
  }

  async heal(healNode: (node: Node) => void): Promise<void> {
    await Promise.all([...this.needRestart].map((node) => node.stop()));
    if (this.needRestart.size > 0) await sleep(this.blockTime);
    this.needRestart.clear();
    for (const ledger of this.ledgers) ledger.forgeEarly(0);
    for (const node of this.nodes) healNode(node);
    await Promise.all(this.nodes.map((node) => node.start()));
    for (const ledger of this.ledgers) if (ledger.isHalted) ledger.resume();
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  faults(): Fault[] {
    const { blockTime } = this;
    type Change = (copy: LedgerCopy, random: Random, node: string) => void;
    const onCopies = (change: Change) => (node: Node, random: Random) =>
      this.copiesOf(node).forEach((copy) => change(copy, random, node.name));
    const strays = (name: string, change: Change): Fault => {
      return { name, strikes: 'one', splits: true, start: this.untilRestart(onCopies(change)) };
    };
    const ofChain = (name: string, change: (ledger: Ledger) => void): Fault => {
      return { name, strikes: 'none', start: () => this.ledgers.forEach(change) };
    };
    const rewrites = (name: string, change: (ledger: Ledger) => void): Fault => ({
      name,
      strikes: 'all',
      mayFall: true,
      start: () => this.ledgers.forEach(change),
    });
    const die = this.each((node) => node.stop());
    const drift = this.each(onCopies((copy, random) => copy.fallBehind(pick([1, 2, 3], random))));
    const delay = this.each(onCopies((copy, random) => copy.delay(blockTime * random())));

    return [
      { name: 'dies', strikes: 'one', start: die },
      { name: 'falls behind', strikes: 'one', start: drift },
      { name: 'freezes', strikes: 'one', start: this.each(onCopies((copy) => copy.freeze())) },
      strays('forks', (copy, random, node) => copy.fork(pick([1, 3], random), node)),
      strays('swaps its tip', (copy, _, node) => {
        copy.freeze();
        copy.fork(1, node);
      }),
      strays('invents blocks', (copy) => copy.invent(3)),
      strays('jumps back', (copy, random) => copy.lag(pick([8, 500], random))),
      strays('joins another network', (copy) => copy.joinOtherNetwork()),
      strays('reports an absurd height', (copy) => copy.freeze(ABSURD_HEIGHT)),
      { name: 'all but one die', strikes: 'all-but-one', start: die },
      { name: 'all but one fall behind', strikes: 'all-but-one', start: drift },
      { name: 'blocks arrive late', strikes: 'all-but-one', start: delay },
      ofChain('blocks come early', (ledger) => ledger.forgeEarly(0.6 * blockTime)),
      ofChain('the chain halts', (ledger) => ledger.halt()),
      rewrites('the chain drops two blocks', (ledger) => ledger.rollBack(2)),
      rewrites('the chain rolls back', (ledger) => {
        this.forgive(ledger);
        ledger.rollBack(6);
      }),
      rewrites('the chain is reset', (ledger) => {
        this.forgive(ledger);
        ledger.reset(HEIGHT_AFTER_RESET);
      }),
      {
        name: 'the only up-to-date node dies',
        strikes: 'all',
        mayFall: true,
        async start([leader = '', ...followers], stage) {
          await drift(followers, stage);
          await sleep(3 * blockTime);
          await die([leader], stage);
        },
      },
      {
        name: 'the state file is unwritable, and the balancer is killed',
        strikes: 'none',
        async start(_, stage) {
          stage.blockStateFiles();
          await sleep(4 * blockTime);
          await stage.killBalancers();
        },
      },
      {
        name: 'the state file is unwritable, and the balancer dies with the leader',
        strikes: 'all',
        async start([leader = '', ...followers], stage) {
          stage.blockStateFiles();
          await sleep(2 * blockTime);
          await drift(followers, stage);
          await sleep(8 * blockTime);
          await stage.killBalancers(() => die([leader], stage));
        },
      },
    ];
  }

  private named(names: readonly string[]): Node[] {
    return this.nodes.filter(({ name }) => names.includes(name));
  }

  /** No balancer need still be watching the writes in blocks that were final. */
  private forgive({ transactions, height }: Ledger): void {
    for (const one of transactions.all()) if (one.height <= height - 4) this.erased.add(one.id);
  }
}
