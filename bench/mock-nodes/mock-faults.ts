import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../src/random.js';
import type { Ledger } from '../../src/simulator/chain/ledger.js';
import { pick, type Fault } from '../history/subject.js';
import type { MockFaults, MockNode } from './mock-node.js';

/** Too large for the balancer to hold, so it is streamed. */
const LARGE_BYTES = 1_200_000;

type Change = (node: MockNode, random: Random) => unknown;

/** What the history checker does to mock nodes, whichever API they serve. */
export function mockFaults(ledger: Ledger, fleet: readonly MockNode[], blockTime: number): Fault[] {
  const to =
    (change: Change): Fault['start'] =>
    async (names, { random }) => {
      for (const node of fleet) if (names.includes(node.name)) await change(node, random);
    };
  const restart =
    (change: Fault['start']): Fault['start'] =>
    async (names, stage) => {
      await die(names, stage);
      await stage.seenDown(names);
      await change(names, stage);
      await to((node) => node.start())(names, stage);
    };
  const have = (faults: MockFaults): Fault['start'] => to((node) => (node.faults = faults));
  const die = to((node) => node.stop());
  const drift = to(({ copy }, random) => copy.fallBehind(pick([1, 2, 3], random)));
  const striking = (strikes: Fault['strikes'], starts: Record<string, Fault['start']>): Fault[] =>
    Object.entries(starts).map(([name, start]) => ({ name, strikes, start }));

  return [
    ...striking('one', {
      dies: die,
      'falls behind': drift,
      freezes: to(({ copy }) => copy.freeze()),
      forks: to(({ copy, name }, random) => copy.fork(pick([1, 3], random), name)),
      'swaps its tip': to(({ copy, name }) => {
        copy.freeze();
        copy.fork(1, name);
      }),
      'invents blocks': to(({ copy }) => copy.invent(3)),
      'jumps back': to(({ copy }) => copy.lag(500)),
      'alters answers': have({ altersOneIn: 3 }),
      'has a fast clock': have({ clockAheadMs: 3 * blockTime }),
      'gives large answers': have({ padsTo: LARGE_BYTES }),
      'rolls back': restart(to(({ copy }) => copy.lag(8))),
      'joins another network': restart(to(({ copy }) => copy.joinOtherNetwork())),
      'reports an absurd height': restart(to(({ copy }) => copy.freeze(9e6))),
      syncs: have({ syncing: true }),
      hangs: have({ hangs: true }),
      'is slower than a block': have({ slowMs: 1.2 * blockTime }),
      'answers with HTML': have({ answer: 'html' }),
      'cuts answers off': have({ answer: 'cut-off' }),
      'drops connections': have({ answer: 'drop' }),
    }),
    ...striking('none', { 'blocks come early': () => ledger.forgeEarly(0.6 * blockTime) }),
    ...striking('all-but-one', {
      'all but one die': die,
      'all but one fall behind': drift,
      'blocks arrive late': to(({ copy }, random) => copy.delay(blockTime * random())),
    }),
    ...striking('all', {
      'the chain rolls back': restart(() => ledger.rollBack(6)),
      async 'the only up-to-date node dies'([leader = '', ...followers], stage) {
        await drift(followers, stage);
        await sleep(3 * blockTime);
        await die([leader], stage);
      },
    }).map((fault) => ({ ...fault, mayFall: true })),
  ];
}
