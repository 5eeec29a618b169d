import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { call } from './mock-pool.js';

/** The first of anvil's published development accounts. */
export const KEY = '0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80';

const GENESIS = 1_700_000_000;
const FLAGS = `--host 127.0.0.1 --port 0 --hardfork prague --timestamp ${GENESIS}`;

/** The package's own launcher would leave the node running when it is killed. */
const binary = createRequire(import.meta.url).resolve(
  `@foundry-rs/anvil-${process.platform}-${process.arch.replace('x64', 'amd64')}/bin/anvil`,
);

export async function startAnvil(name: string, lag: number, flags = '--no-mining') {
  const child = spawn(binary, `${FLAGS} ${flags}`.trim().split(' '), {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const kill = async () => void (child.kill('SIGKILL'), await exited);
  onTestFinished(kill);
  const address = await new Promise<string>((resolve) =>
    createInterface(child.stdout).on('line', (line) => {
      if (line.startsWith('Listening on ')) resolve(line.split(' ')[2]!);
    }),
  );
  const url = `http://${address}`;
  const rpc = async (method: string, ...params: unknown[]) => {
    const headers = { 'content-type': 'application/json' };
    const body = JSON.stringify(call(method, params));
    return JSON.parse(await (await fetch(url, { method: 'POST', headers, body })).text()).result;
  };
  /** With the same transactions and no skew, separate nodes mine the same block. */
  const mine = async (transactions: string[] = [], skew = 0) => {
    await rpc('anvil_dropAllTransactions');
    for (const raw of transactions) await rpc('eth_sendRawTransaction', raw);
    await rpc('evm_mine', GENESIS + 12 * ++node.height + skew);
  };
  const node = { name, url, socketUrl: `ws://${address}`, lag, height: 0, rpc, mine, kill };
  return node;
}

export type Anvil = Awaited<ReturnType<typeof startAnvil>>;

/** Stands in for the peer-to-peer network that anvil lacks. */
export class AnvilNetwork {
  readonly blocks: string[][] = [];

  constructor(public members: Anvil[]) {}

  /** Puts every pending transaction into a new block. */
  async mine() {
    const pending = new Set<string>();
    for (const { rpc } of this.members) {
      const bySender = (await rpc('txpool_content')).pending as Record<string, { hash: string }[]>;
      for (const { hash } of Object.values(bySender).flatMap((nonces) => Object.values(nonces))) {
        pending.add(await rpc('eth_getRawTransactionByHash', hash));
      }
    }
    const mined = this.blocks.flat();
    this.blocks.push([...pending].filter((raw) => !mined.includes(raw)));
    await this.spread();
  }

  async spread() {
    for (const node of this.members) {
      while (node.height < this.blocks.length - node.lag) await node.mine(this.blocks[node.height]);
      // A lagging node has heard of the transactions in the blocks that it lacks.
      for (const raw of this.blocks.slice(node.height).flat())
        await node.rpc('eth_sendRawTransaction', raw);
    }
  }
}
