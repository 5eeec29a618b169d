import { expect, onTestFinished } from 'vitest';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { digest } from '../../src/simulator/chain/digest.js';
import { RECORD, startAschPool } from '../support/asch-pool.js';

export const SIDE = '/api/chains/records';
type Setup = Parameters<typeof startAschPool>[0];

const signed = (args: unknown[]) => ({
  transaction: {
    type: 1000,
    timestamp: 0,
    args,
    senderPublicKey: 'ab',
    signature: digest(args.join()),
  },
});

/** Simulated nodes behind a balancer, with what the fault tests do to it. Node a forges. */
export async function startPool(setup: Setup = {}) {
  const pool = await startAschPool(setup);
  const { ask, balancer, chain } = pool;
  return {
    ...pool,
    writes: () => balancer.listWrites(),
    events: (kind: string) => balancer.store.recentEvents(1000).filter((one) => one.kind === kind),
    addNote: (note: string, headers = {}) =>
      ask(`${SIDE}/transactions/unsigned`, {
        method: 'PUT',
        headers,
        json: { secret: 'doctor', type: 1000, args: ['patient-1', note] },
      }),
    addSignedNote: (note: string) =>
      ask(`${SIDE}/transactions/signed`, { method: 'PUT', json: signed(['patient-1', note]) }),
    transfer: (amount: number, headers = {}) =>
      ask('/peer/transactions', {
        json: signed([amount, 'A1']),
        headers: { magic: MAGIC, ...headers },
      }),
    notes: async () => (await ask(RECORD)).json.entries?.map(({ note }) => note).sort(),
    /** Waits until the network has made this many more blocks. */
    async blocks(count: number) {
      const target = chain.main.height + count;
      await expect
        .poll(() => chain.main.height, { timeout: 50_000 })
        .toBeGreaterThanOrEqual(target);
    },
    /** Reads one after another until `stop`, which tells what the nodes really answered. */
    keepReading(path = RECORD) {
      const seen = { count: 0, failed: [] as string[], backwards: 0, stray: 0, nodes: new Set() };
      let [highest, isStopped] = [0, false];
      const reading = (async () => {
        while (!isStopped) {
          const { status, headers, text } = await ask(path);
          seen.count++;
          if (status !== 200) {
            seen.failed.push(text);
            continue;
          }
          const height = Number(headers.get('x-sim-height'));
          if (height < highest) seen.backwards++;
          if (headers.has('x-sim-stray')) seen.stray++;
          seen.nodes.add(headers.get('x-sim-node'));
          highest = Math.max(highest, height);
        }
      })();
      const stop = async () => ((isStopped = true), await reading, seen);
      onTestFinished(async () => void (await stop().catch(() => undefined)));
      const more = async (count: number) => {
        const target = seen.count + count;
        await expect.poll(() => seen.count, { timeout: 50_000 }).toBeGreaterThan(target);
      };
      return { stop, more };
    },
  };
}

/** The same on a chain that runs by itself, where followers poll for side blocks. */
export const startLivePool = (setup: Setup = {}) =>
  startPool({ ...setup, chain: { forging: 'slots', blockTime: 500, ...setup.chain } });

export const FLAWLESS = { failed: [], backwards: 0, stray: 0 };
