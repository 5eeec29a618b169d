import type { Random } from '../../src/random.js';
import { shuffled, type Fault, type Subject } from './subject.js';

export interface Episode {
  readonly strikes: readonly { readonly fault: Fault; readonly nodes: readonly string[] }[];
  /** How long the faults last once they have started, in block times. */
  readonly blocks: number;
  /** Which balancer is stopped and started again in the middle, and how. */
  readonly restart: { readonly which: number; readonly signal: NodeJS.Signals } | undefined;
  /** Seeds the faults' own choices. */
  readonly seed: number;
}

const EPISODES_PER_RESTART = 5;
const SHORTEST_BLOCKS = 2;
/** With blocks of half a second, longer than a node is given to keep up. */
const LONGEST_BLOCKS = 8;

/** Deals the faults like cards, so that each occurs once before any occurs twice. */
export function* schedule(
  subject: Pick<Subject, 'faults' | 'nodes' | 'forger'>,
  balancers: number,
  random: Random,
): Generator<Episode, never> {
  const { faults, nodes } = subject;
  // The nodes with faults of their own stay a minority, as a majority may rightly win a vote.
  const mostAtOnce = Math.max(1, Math.floor((nodes.length - 1) / 2));
  let deck: Fault[] = [];
  for (let episode = 1; ; episode++) {
    if (deck.length === 0) deck = shuffled(faults, random);
    const first = deck[0] as Fault;
    const dealt =
      first.strikes === 'one'
        ? deck.filter(({ strikes }) => strikes === 'one').slice(0, mostAtOnce)
        : [first];
    deck = deck.filter((fault) => !dealt.includes(fault));

    const forger = subject.forger?.();
    const order = shuffled(nodes, random).sort(
      (a, b) => Number(b === forger) - Number(a === forger),
    );
    const strikes = dealt.map((fault, index) => {
      const struck = {
        none: [],
        one: order.slice(index + 1, index + 2),
        forger: order.slice(0, 1),
        'all-but-one': order.slice(1),
        all: order,
      };
      return { fault, nodes: struck[fault.strikes] };
    });
    const signal =
      episode % (3 * EPISODES_PER_RESTART) < 2 * EPISODES_PER_RESTART ? 'SIGKILL' : 'SIGTERM';
    const which = Math.floor(random() * balancers);
    yield {
      strikes,
      blocks: SHORTEST_BLOCKS + random() * (LONGEST_BLOCKS - SHORTEST_BLOCKS),
      restart: episode % EPISODES_PER_RESTART === 2 ? { which, signal } : undefined,
      seed: Math.floor(random() * 2 ** 32),
    };
  }
}
