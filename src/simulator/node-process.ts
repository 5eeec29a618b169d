import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { builtFile } from '../built-file.js';
import type { ChainOptions, LedgerName } from './chain/simulated-chain.js';
import type { AppliedWrite, Faults } from './node-state.js';
import type { NodeOptions } from './simulated-node.js';

export type Command =
  | { type: 'start'; chain: ChainOptions; node: Omit<NodeOptions, 'host'> }
  | { type: 'faults'; faults: Faults }
  | { type: 'lag' | 'fallBehind'; ledger: LedgerName; blocks: number }
  /** Spends this share of the process's core on work that is not queries. */
  | { type: 'busy'; share: number }
  /** Spends this long on such work without a break, as a checkpoint would. */
  | { type: 'stall'; ms: number }
  | { type: 'replicate'; write: AppliedWrite };

export type Report = { type: 'listening'; url: string } | { type: 'write'; write: AppliedWrite };

/** A simulated node in a process of its own, which spends real CPU on queries. */
export class NodeProcess {
  private constructor(
    readonly name: string,
    readonly url: string,
    private readonly child: ChildProcess,
  ) {}

  /** Starts nodes on one chain, which the first forges, and passes each one's writes on to the others. */
  static async startFleet(
    chain: ChainOptions,
    nodes: readonly (Omit<NodeOptions, 'host'> & { name: string })[],
  ): Promise<NodeProcess[]> {
    const fleet = await Promise.all(
      nodes.map(async (node, index) => {
        const child = fork(builtFile('src/simulator/node-main.js'), {
          serialization: 'advanced',
          execArgv: [],
        });
        child.send({
          type: 'start',
          chain,
          node: { forges: index === 0, ...node },
        } satisfies Command);
        const [{ url }] = (await once(child, 'message')) as [{ url: string }];
        return new NodeProcess(node.name, url, child);
      }),
    );
    for (const { child } of fleet) {
      child.on('message', (report: Report) => {
        if (report.type !== 'write') return;
        for (const peer of fleet) peer.send({ type: 'replicate', write: report.write });
      });
    }
    return fleet;
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** A node that has died ignores it. */
  send(command: Command): void {
    this.child.send(command, () => undefined);
  }

  async stop(): Promise<void> {
    if (this.child.kill()) await once(this.child, 'exit');
  }
}
