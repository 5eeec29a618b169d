// The CPU that JSON-RPC costs in Chainvane and in http-proxy, at saturation.
import type { Benchmark } from '../balancing/settings.js';
import { chainvane } from '../contenders/chainvane.js';
import { httpProxy } from '../contenders/node-scripts.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { startEvmFleet } from './fleet.js';
import { batches, workloads, type Workload } from './workloads.js';

interface Cost {
  /** Microseconds for each request, as the median of the rounds. */
  readonly own: number;
  readonly peer: number;
  /** Chainvane's requests to nodes, for each of a client's. */
  readonly requests: number;
}

/** Chainvane and its peer take turns, after a round to warm up. */
function costOf(workload: Workload, quick: boolean): Promise<Cost> {
  return Scope.run(async (outer) => {
    const fleet = await startEvmFleet(outer);
    const ours = chainvane({ pool: { chain: 'evm', nodes: fleet.nodes } });
    const contenders = [await ours.start(outer, fleet), await httpProxy.start(outer, fleet)];
    const rounds: number[][] = [[], []];
    const requests: number[] = [];
    for (let round = 0; round <= (quick ? 1 : 5); round++) {
      for (const [lane, { url, process }] of contenders.entries()) {
        await Scope.run(async (scope) => {
          const play = await workload.prepare(scope, url, fleet);
          const [cpuBefore, requestsBefore] = [process.cpuMs(), fleet.requests()];
          await play();
          if (round === 0) return;
          rounds[lane]?.push(((process.cpuMs() - cpuBefore) * 1000) / workload.count);
          if (lane === 0) requests.push((fleet.requests() - requestsBefore) / workload.count);
        });
      }
    }
    const [own = NaN, peer = NaN] = rounds.map((micros) => percentile(micros, 0.5));
    return { own, peer, requests: percentile(requests, 0.5) };
  });
}

const HEAD = ['', 'Chainvane, µs', 'http-proxy, µs', 'Ratio'];

export const batch: Benchmark = async ({ quick }) => {
  const { own, peer, requests } = await costOf(batches, quick);
  const row = [batches.name, own, peer, (own / peer).toFixed(2), requests];
  return { markdown: table([...HEAD, 'Node requests'], [row]) };
};

export const evm: Benchmark = async ({ quick }) => {
  const rows = [];
  for (const workload of workloads) {
    const { own, peer } = await costOf(workload, quick);
    rows.push([workload.name, own, peer, (own / peer).toFixed(2)]);
  }
  return { markdown: table(HEAD, rows) };
};
