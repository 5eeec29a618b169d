// The CPU that JSON-RPC costs in Chainvane and in http-proxy. An argument picks workloads by name.
import { untilStopped } from '../../cli/until-stopped.js';
import { chainvane } from '../contenders/chainvane.js';
import { httpProxy } from '../contenders/node-scripts.js';
import { table, tidy, verdict } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { startEvmFleet } from './fleet.js';
import { workloads } from './workloads.js';

const ROUNDS = 3;
const SINGLE_CALL_TARGET = 0.6;
const chosen = workloads.filter(({ name }) => name.includes(process.argv[2] ?? ''));

void untilStopped().then(async () => {
  await Scope.closeAll();
  process.exit(130);
});

await Scope.run(async (outer) => {
  const fleet = await startEvmFleet(outer);
  const ours = chainvane({ pool: { chain: 'evm', nodes: fleet.nodes } });
  const contenders = [await ours.start(outer, fleet), await httpProxy.start(outer, fleet)];
  const rows = [];
  for (const workload of chosen) {
    // Chainvane and its peer take turns, after a round to warm up.
    const rounds: number[][] = [[], []];
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [lane, { url, process }] of contenders.entries()) {
        await Scope.run(async (scope) => {
          const play = await workload.prepare(scope, url, fleet);
          const before = process.cpuMs();
          await play();
          if (round > 0) rounds[lane]?.push(((process.cpuMs() - before) * 1000) / workload.count);
        });
      }
    }
    const [own = NaN, peer = NaN] = rounds.map((micros) => percentile(micros, 0.5));
    const met = verdict(own / peer <= SINGLE_CALL_TARGET);
    const target = workload === workloads[0] ? `${SINGLE_CALL_TARGET}: ${met}` : '';
    rows.push([workload.name, own, peer, (own / peer).toFixed(2), target]);
  }
  console.log(await tidy(table(['', 'Chainvane, µs', 'http-proxy, µs', 'Ratio', 'Target'], rows)));
});
