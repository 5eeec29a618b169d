import { chainvane } from '../contenders/chainvane.js';
import type { Running } from '../contenders/contender.js';
import { haproxy } from '../contenders/haproxy.js';
import { nginx } from '../contenders/nginx.js';
import { httpProxy, passThrough } from '../contenders/node-scripts.js';
import { barChart } from '../harness/charts.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { Traffic } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import { balanceRead, oldBlockRead } from './queries.js';
import type { Benchmark } from './settings.js';

interface Lane extends Pick<Running, 'process'> {
  readonly name: string;
  readonly traffic: Traffic;
  /** For each workload, the microseconds of each round. */
  readonly micros: number[][];
}

const CLIENTS = 128;
const REQUESTS = 12_000;
const WORKLOADS = [
  { label: 'Small uncached read', query: balanceRead },
  { label: 'Cached read', query: oldBlockRead },
];

/** CPU for each request at saturation. Contenders take turns, so that other load falls on all alike. */
export const cpu: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const fleet = await startModelledFleet(scope, [4, 4, 4]);
    const peers = quick ? [] : [nginx(), nginx(['/api/v2/blocks']), haproxy({ agent: false })];
    const lanes: Lane[] = [];
    for (const contender of [chainvane(), httpProxy, passThrough, ...peers]) {
      const { url, process } = await contender.start(scope, fleet);
      const micros = WORKLOADS.map((): number[] => []);
      lanes.push({ name: contender.name, process, traffic: new Traffic(scope, [url]), micros });
    }
    // The first round warms up, and each turn first reopens the sockets that have closed.
    for (let round = 0; round <= (quick ? 1 : 5); round++) {
      for (const { name, process, traffic, micros } of lanes) {
        for (const [index, { query }] of WORKLOADS.entries()) {
          await traffic.saturate({ clients: CLIENTS, count: REQUESTS / 6, seed, query });
          const before = process.cpuMs();
          const { failed } = await traffic.saturate({
            clients: CLIENTS,
            count: REQUESTS,
            seed,
            query,
          });
          if (failed > 0) throw new Error(`${name} failed ${failed} requests`);
          if (round > 0) micros[index]?.push(((process.cpuMs() - before) * 1000) / REQUESTS);
        }
      }
    }

    const medians = lanes.map(({ micros }) => micros.map((rounds) => percentile(rounds, 0.5)));
    const [, ofHttpProxy = [], ofPassThrough = []] = medians;
    const ratio = (value: number, peer = NaN): string => (value / peer).toFixed(2);
    const rows = lanes.map(({ name }, lane) => {
      const [small = NaN, cached = NaN] = medians[lane] ?? [];
      return [
        name,
        small,
        ratio(small, ofHttpProxy[0]),
        ratio(small, ofPassThrough[0]),
        cached,
        ratio(cached, ofHttpProxy[1]),
      ];
    });
    const head = [
      '',
      'Small uncached read, µs',
      'To http-proxy',
      'To the pass-through',
      'Cached read, µs',
      'To http-proxy',
    ];
    const groups = WORKLOADS.map(({ label }, index) => ({
      label,
      bars: lanes.map(({ name }, lane) => ({ label: name, value: medians[lane]?.[index] ?? NaN })),
    }));
    return {
      markdown: table(head, rows),
      chart: barChart('CPU per request in µs (lower is better)', groups),
    };
  });
