import type { NodeProcess } from '../../src/simulator/node-process.js';

export interface Scene {
  readonly name: string;
  readonly caption: string;
  /** How long it lasts, in lines of output. */
  readonly lines: number;
  /** The node that gets no new blocks. */
  readonly behind?: string;
  /** The node whose core is taken by other work. */
  readonly busy?: string;
  /** The node that stops to run a job in the middle of each line. Such lines take two beats. */
  readonly job?: string;
}

export const SCENES: readonly Scene[] = [
  { name: 'calm', lines: 4, caption: 'All three nodes are well.' },
  {
    name: 'behind',
    lines: 6,
    caption: 'Node c falls behind, and its records go stale.',
    behind: 'c',
  },
  {
    name: 'busy',
    lines: 7,
    caption: "Node c has caught up. Other work takes nearly all of b's core.",
    busy: 'b',
  },
  { name: 'recovered', lines: 3, caption: 'The other work on b has ended.' },
  {
    name: 'foreseen',
    lines: 14,
    caption:
      'Node c stops for a job on a timer, once in each line. After several jobs the forecaster\n' +
      'knows the schedule, and most traffic leaves c before each one starts.',
    job: 'c',
  },
];

export function stage({ behind, busy }: Scene, nodes: readonly NodeProcess[]): void {
  for (const node of nodes) {
    const blocks = node.name === behind ? Infinity : 0;
    node.send({ type: 'fallBehind', ledger: 'main', blocks });
    node.send({ type: 'fallBehind', ledger: 'records', blocks });
    node.send({ type: 'busy', share: node.name === busy ? 0.95 : 0 });
  }
}
