import type { NodeProcess } from '../../src/simulator/node-process.js';

export interface Scene {
  readonly name: string;
  readonly caption: string;
  /** The node that gets no new blocks. */
  readonly behind?: string;
  /** The node whose core is taken by other work. */
  readonly busy?: string;
}

export const SCENES: readonly Scene[] = [
  { name: 'calm', caption: 'All three nodes are well.' },
  { name: 'behind', caption: 'Node c falls behind, and its records go stale.', behind: 'c' },
  { name: 'busy', caption: "Node c has caught up. Other work takes 90% of b's core.", busy: 'b' },
  { name: 'recovered', caption: 'The other work on b has ended.' },
];

export function stage({ behind, busy }: Scene, nodes: readonly NodeProcess[]): void {
  for (const node of nodes) {
    const blocks = node.name === behind ? Infinity : 0;
    node.send({ type: 'fallBehind', ledger: 'main', blocks });
    node.send({ type: 'fallBehind', ledger: 'records', blocks });
    node.send({ type: 'busy', share: node.name === busy ? 0.9 : 0 });
  }
}
