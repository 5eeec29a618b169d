import { NodeProcess } from '../../src/simulator/node-process.js';
import { chainvane } from '../contenders/chainvane.js';
import { httpProxy } from '../contenders/node-scripts.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { Traffic } from '../harness/traffic.js';
import { SIDE_CHAIN } from './queries.js';
import type { Benchmark } from './settings.js';

const BYTES = 50_000_000;
const BLOCK_TIME = 10_000;
const LOAD = {
  clients: 2,
  count: 20,
  query: () => ({ path: `${SIDE_CHAIN}/export?bytes=${BYTES}` }),
};

/** Answers of 50 MB, from nodes in processes of their own. Contenders take turns. */
export const large: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const chain = {
      steady: true,
      blockTime: BLOCK_TIME,
      forging: 'slots',
      height: 100,
      recordsHeight: 60,
      startedAt: Date.now(),
    } as const;
    const nodes = await NodeProcess.startFleet(chain, [{ name: 'a' }, { name: 'b' }]);
    scope.defer(() => Promise.all(nodes.map((node) => node.stop())));
    const upstreams = nodes.map(({ name, url }) => ({ name, url, cores: 1 }));
    const site = { upstreams, blockTime: BLOCK_TIME, healthPath: '/api/blocks/getHeight' };
    const lanes = [];
    for (const contender of [chainvane(), httpProxy]) {
      const { url, process } = await contender.start(scope, site);
      const rounds: number[][] = [];
      lanes.push({ name: contender.name, process, traffic: new Traffic(scope, [url]), rounds });
    }
    for (let round = 0; round <= (quick ? 1 : 5); round++) {
      for (const { name, process, traffic, rounds } of lanes) {
        const before = process.cpuMs();
        const { p50, p99, failed } = await traffic.saturate({ ...LOAD, seed });
        if (failed > 0) throw new Error(`${name} failed ${failed} requests`);
        if (round > 0) rounds.push([p50, p99, (process.cpuMs() - before) / LOAD.count]);
      }
    }
    const rows = lanes.map(({ name, rounds }) => [
      name,
      ...[0, 1, 2].map((column) =>
        percentile(
          rounds.map((round) => round[column] ?? NaN),
          0.5,
        ),
      ),
    ]);
    return { markdown: table(['', 'p50, ms', 'p99, ms', 'CPU for each answer, ms'], rows) };
  });
