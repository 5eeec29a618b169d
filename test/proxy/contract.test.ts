// The service contract, held to by the whole stack under random faults and aborts.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { BALANCER, NO_MEMORY } from '../../balancer/proxy/request.js';
import { Trace } from '../../balancer/proxy/trace.js';
import { refusals } from '../../src/chains/refusal.js';
import { seededRandom } from '../../src/random.js';
import { ACCOUNT, call, hex, startEvmPool } from '../evm/mock-pool.js';

test.each([1, 2])(
  'every request is answered once, and gives back all that it held (seed %i)',
  async (seed) => {
    const routes = [{ match: 'eth_getCode', agree: true }];
    const timeouts = { queue: '300ms', attempt: '400ms', request: '2s' };
    const settings = {
      routes,
      timeouts,
      maxInFlight: 3,
      hedge: true,
      spotChecks: 0.5,
      limits: [{ batch: 7 }],
    };
    const { balancer, nodes, ledger } = await startEvmPool([0, 0, 0], settings);
    const pool = balancer.pools[0]!;
    const random = seededRandom(seed);
    const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)]!;
    const anyCall = (id: number) =>
      pick([
        call('eth_blockNumber', [], id),
        call('eth_getBalance', [ACCOUNT, 'latest'], id),
        call('eth_getCode', [ACCOUNT, 'latest'], id),
        call('eth_getBlockByNumber', [hex(990 + (id % 30)), false], id),
        call('eth_getLogs', [{ fromBlock: hex(900), toBlock: 'latest' }], id),
        call('eth_getTransactionReceipt', [`0x${'2'.repeat(64)}`], id),
        call('eth_sendRawTransaction', [`0x02${hex(id + 256).slice(2, 4)}`], id),
      ]);
    const faults = [
      {},
      {},
      { slowMs: 60 },
      { slowMs: 600 },
      { answer: 'drop' },
      { answer: 'html' },
    ] as const;

    const replies: number[] = [];
    for (let index = 0; index < 300; index++) {
      if (index % 15 === 0) pick(nodes).faults = pick(faults);
      if (index % 40 === 0) ledger.forge(1);
      const size = pick([0, 0, 0, 3, 40]);
      const json = size > 0 ? Array.from({ length: size }, (_, id) => anyCall(id)) : anyCall(index);
      const headers = { 'content-type': 'application/json' };
      replies[index] = 0;
      const abort = pool.handle(
        {
          message: { method: 'POST', url: '/', headers, body: Buffer.from(JSON.stringify(json)) },
          client: { ...BALANCER, key: pick(['a', 'b', 'c']) },
          trace: new Trace(`${index}`, balancer.clock.now()),
          memory: NO_MEMORY,
          accepts: 'whole',
          minHeight: pick([-1, -1, -1, ledger.height + 1]),
          awaitsConfirmation: random() < 0.1,
        },
        () => replies[index]!++,
      );
      const reason = pick([refusals.cancelled, refusals.timedOut]);
      if (random() < 0.1) abort?.(reason);
      else if (random() < 0.4) setTimeout(() => abort?.(reason), random() * 80);
      await sleep(random() * 8);
    }

    await expect.poll(() => replies.filter((count) => count === 0)).toEqual([]);
    for (const node of nodes) node.faults = {};
    const held = () => [
      pool.slots.held,
      ...pool.fleet.nodes.map(({ load }) => load.inFlight + load.sessions),
    ];
    await expect.poll(held).toEqual([0, 0, 0, 0]);
    expect(pool.slots.byClient()).toEqual([]);
    expect(new Set(replies)).toEqual(new Set([1]));
  },
);
