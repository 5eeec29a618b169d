// What monitoring costs the serving thread. Usage: node dist/bench/admin/main.js [NODES]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Counter, Histogram } from 'prom-client';
import { BOUNDS_MS } from '../../balancer/admin/traffic/durations.js';
import { statusOf } from '../../balancer/admin/status.js';
import { Balancer } from '../../balancer/balancer.js';
import { Trace } from '../../balancer/proxy/trace.js';
import { MAIN } from '../../src/chains/adapter.js';
import type { Call } from '../../src/chains/call.js';
import { parseConfig } from '../../src/config/load-config.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { SimulatedNode } from '../../src/simulator/simulated-node.js';

type Named = { name: string; help: string; labelNames: string[] };

const ROUNDS = 15;
const REQUESTS = 50_000;
/** More would overflow one listener's backlog, and look down until their connections were retried. */
const NAMES_PER_SERVER = 50;

/** The least CPU time of several rounds, which leaves out warm-up. */
async function cpuMs(work: () => unknown): Promise<number> {
  let least = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    least = Math.min(least, (user + system) / 1000);
  }
  return least;
}

function traceOf(index: number, node: string): Trace {
  const ms = index % 97;
  const trace = Object.assign(new Trace('', 0), { pool: 'main', route: `route ${index % 20}`, ms });
  trace.outcome = 'good';
  trace.node = node;
  trace.attempts.push({
    node,
    ms,
    result: 'good',
    needed: 0,
    isHedge: false,
    fleet: [],
    setAside: undefined,
  });
  return trace;
}

/** The same figures, kept in the usual way. */
function usualCounting(): (trace: Trace) => void {
  const buckets = BOUNDS_MS.slice(0, -1);
  const named = (name: string, ...labelNames: string[]): Named => ({
    name,
    help: name,
    labelNames,
  });
  const requests = new Counter(named('requests', 'pool', 'route', 'outcome'));
  const replies = new Counter(named('replies', 'pool', 'source'));
  const results = new Counter(named('results', 'pool', 'node', 'result'));
  const times = new Histogram({ ...named('times', 'pool'), buckets });
  const nodeTimes = new Histogram({ ...named('node_times', 'pool', 'node'), buckets });
  return ({ pool, route, outcome, source, ms, attempts }) => {
    requests.inc({ pool, route, outcome });
    replies.inc({ pool, source });
    times.observe({ pool }, ms);
    for (const { node, result, ms } of attempts) {
      results.inc({ pool, node, result });
      nodeTimes.observe({ pool, node }, ms);
    }
  };
}

const names = Array.from({ length: Number(process.argv[2] ?? 100) }, (_, index) => `n${index}`);
const chain = new SimulatedChain({});
const servers = await Promise.all(
  Array.from({ length: Math.ceil(names.length / NAMES_PER_SERVER) }, () =>
    new SimulatedNode(chain, { logRequests: false }).start(),
  ),
);
const nodes = names.map((name, index) => ({ name, url: servers[index % servers.length]?.url }));
const dir = mkdtempSync(join(tmpdir(), 'chainvane-'));
const settings = {
  listen: 0,
  admin: { listen: 0 },
  health: { forecaster: 'none' },
  pools: { main: { chain: 'asch', nodes } },
};
const balancer = await Balancer.start(
  parseConfig(JSON.stringify(settings), { file: join(dir, 'bench.yaml') }),
);

while (!statusOf(balancer).ready) await sleep(100);
// Probes and their simulated answers would be measured too.
await Promise.all(balancer.fleets.map((fleet) => fleet.stop()));

const traces = Array.from({ length: 1000 }, (_, index) =>
  traceOf(index, `n${index % names.length}`),
);
const request = { method: 'GET', url: '/', headers: {}, body: undefined };
const call: Call = { kind: 'read', ledger: MAIN, route: 'read', names: [], request };
const nanosecondsOf = async (count: (trace: Trace) => void): Promise<number> => {
  const ms = await cpuMs(() => {
    for (let sent = 0; sent < REQUESTS; sent += traces.length) traces.forEach(count);
  });
  return Math.round((1e6 * ms) / REQUESTS);
};
const get = (path: string): Promise<number> =>
  cpuMs(async () => (await fetch(balancer.urls.admin + path)).arrayBuffer());
console.log({
  nodes: names.length,
  countingNs: await nanosecondsOf((trace) => balancer.monitor.finished(trace, call, '127.0.0.1')),
  promClientCountingNs: await nanosecondsOf(usualCounting()),
  verdictMs: await cpuMs(() => balancer.monitor.review()),
  scrapeMs: await get('/metrics'),
  dashboardUpdateMs: await get('/api/status'),
});

await balancer.close();
await Promise.all(servers.map((server) => server.stop()));
rmSync(dir, { recursive: true });
