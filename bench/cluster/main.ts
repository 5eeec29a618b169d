import { Valkey } from 'iovalkey';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { SimulatedNode } from '../../src/simulator/simulated-node.js';
import { chainvane } from '../contenders/chainvane.js';
import { table, tidy } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { Traffic } from '../harness/traffic.js';
import { StoreServer } from './store-server.js';

const BLOCK_TIME = 1000;
const RATE = Number(process.argv[2] ?? 1000);
/** The two balancers take short turns, so that a change in the machine's load falls on both. */
const ROUNDS = 4;
const TURN_SECONDS = 2;
const WARM_UP_SECONDS = 3;
const READS = {
  'From a node': '/api/chains/records/records/patient-1',
  'From the cache': '/api/blocks/getHeight',
};

interface Side {
  readonly traffic: Traffic;
  readonly cpuMs: () => Promise<number>;
}

async function startSides(scope: Scope): Promise<Side[]> {
  const chain = new SimulatedChain({ blockTime: BLOCK_TIME });
  const upstreams = await Promise.all(
    ['a', 'b', 'c'].map(async (name) => {
      const node = await new SimulatedNode(chain, { name, logRequests: false }).start();
      scope.defer(() => node.stop());
      return { name, url: node.url, cores: 1, onSample: () => undefined };
    }),
  );
  const site = { upstreams, blockTime: BLOCK_TIME, healthPath: READS['From the cache'] };
  const store = await new StoreServer().start();
  scope.defer(() => store.stop());
  const client = new Valkey(store.url);
  scope.defer(() => client.disconnect());
  const storeCpuMs = async (): Promise<number> => {
    const seconds = [...(await client.info('cpu')).matchAll(/^used_cpu_(?:sys|user):(.*)/gm)];
    return seconds.reduce((sum, [, value]) => sum + 1000 * Number(value), 0);
  };
  return Promise.all(
    [undefined, { url: store.url }].map(async (cluster) => {
      const contender = chainvane({ forecaster: 'none', config: { cluster } });
      const { url, process } = await contender.start(scope, site);
      return {
        traffic: new Traffic(scope, [url]),
        cpuMs: async () => process.cpuMs() + (cluster ? await storeCpuMs() : 0),
      };
    }),
  );
}

/** Microseconds of CPU for each read, then the median and p99 in milliseconds, for each side. */
async function measure(sides: readonly Side[], path: string): Promise<number[][]> {
  const load = { rate: RATE, seconds: TURN_SECONDS, query: () => ({ path }) };
  const runs = sides.map((side) => ({ side, cost: { cpuMs: 0, latencies: new Array<number>() } }));
  for (const { traffic } of sides)
    await traffic.run({ ...load, seed: 0, seconds: WARM_UP_SECONDS });
  for (let seed = 1; seed <= ROUNDS; seed++) {
    for (const { side, cost } of runs) {
      const before = await side.cpuMs();
      const { all } = await side.traffic.run({ ...load, seed });
      if (all.failed > 0) throw new Error(`${all.failed} reads failed`);
      cost.cpuMs += (await side.cpuMs()) - before;
      cost.latencies.push(...all.latencies);
    }
  }
  return runs.map(({ cost: { cpuMs, latencies } }) => [
    (1000 * cpuMs) / latencies.length,
    percentile(latencies, 0.5),
    percentile(latencies, 0.99),
  ]);
}

await Scope.run(async (scope) => {
  const sides = await startSides(scope);
  const rows: (string | number)[][] = [];
  for (const [name, path] of Object.entries(READS)) {
    const [alone = [], shared = []] = await measure(sides, path);
    for (const [index, what] of ['CPU a read, µs', 'median, ms', 'p99, ms'].entries()) {
      const [without = NaN, sharing = NaN] = [alone[index], shared[index]];
      rows.push([`${name}: ${what}`, without, sharing, sharing / without]);
    }
  }
  console.log(await tidy(table([`${RATE} reads a second`, 'Alone', 'Sharing', 'Ratio'], rows)));
});
