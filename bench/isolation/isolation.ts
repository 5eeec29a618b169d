import { fork } from 'node:child_process';
import { once } from 'node:events';
import { builtFile } from '../../src/built-file.js';
import type { Random } from '../../src/random.js';
import type { Benchmark } from '../balancing/settings.js';
import { chainvane } from '../contenders/chainvane.js';
import type { Contender, Site } from '../contenders/contender.js';
import { haproxy } from '../contenders/haproxy.js';
import { nginx } from '../contenders/nginx.js';
import { figure, table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import type { Tally } from '../harness/tally.js';
import { Traffic, type Query } from '../harness/traffic.js';
import { GREEDY_CLIENTS } from './greedy-clients.js';
import { workCall } from './work-node.js';

const POLITE_RATE = 200;
const WARM_UP_RATE = 1000;
const QUERY_MS = 20;

/** Lets nginx take what the others take, and keeps it from spooling gigabytes to the disk. */
const NGINX_DIRECTIVES = `
  client_max_body_size 8m;
  proxy_request_buffering off;
  proxy_max_temp_file_size 0;
  location = /socket {
    proxy_pass http://nodes;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection upgrade;
  }`;
const CHAINVANE = chainvane({ pool: { chain: 'evm' } });
const PEERS = [nginx([], NGINX_DIRECTIVES), haproxy({ agent: false })];

/** Reads, and one write in ten. */
function politeQuery(random: Random): Query {
  const raw = `0x02${Math.floor(random() * 2 ** 32)
    .toString(16)
    .padStart(8, '0')}`;
  const write = { jsonrpc: '2.0', id: 1, method: 'eth_sendRawTransaction', params: [raw] };
  const body = JSON.stringify(random() < 0.1 ? write : workCall({ ms: QUERY_MS }));
  return { path: '/', method: 'POST', headers: { 'content-type': 'application/json' }, body };
}

async function start(scope: Scope, script: string, args: string[] = []): Promise<unknown> {
  const child = fork(builtFile(`bench/isolation/${script}.js`), args);
  scope.defer(() => child.kill('SIGKILL') && once(child, 'exit'));
  const [message] = (await once(child, 'message')) as unknown[];
  return message;
}

interface Run {
  readonly greedy?: string;
  readonly scale?: number;
  readonly seconds: number;
  readonly seed: number;
}

/** Everything starts afresh, so that the peak of memory is this greedy client's alone. */
function measure(contender: Contender, run: Run): Promise<{ polite: Tally; peak: number }> {
  const { greedy, scale = 1, seconds, seed } = run;
  return Scope.run(async (scope) => {
    const nodes = (await start(scope, 'nodes-main')) as { name: string; url: string }[];
    const upstreams = nodes.map((node) => ({ ...node, cores: 2, onSample: () => undefined }));
    const site: Site = { upstreams, blockTime: 60_000, healthPath: '/' };
    const { url, process } = await contender.start(scope, site);
    const traffic = new Traffic(scope, [url]);
    const load = { rate: POLITE_RATE, seed, query: politeQuery };
    await traffic.run(
      { ...load, rate: WARM_UP_RATE, seconds: 0 },
      contender === CHAINVANE ? 2 : 0.5,
    );
    if (greedy) await start(scope, 'greedy-main', [greedy, url, String(scale)]);
    const { all } = await traffic.run({ ...load, seconds });
    return { polite: all, peak: process.memory('peak') };
  });
}

const cell = ({ p99, failed }: Tally): string =>
  figure(p99) + (failed > 0 ? ` (${figure(failed)} failed)` : '');

export const isolation: Benchmark = async ({ quick, seed }) => {
  const seconds = quick ? 2 : 5;
  const rows = [];
  for (const greedy of [undefined, ...Object.keys(GREEDY_CLIENTS)]) {
    const run = { greedy, seconds, seed };
    const { polite, peak } = await measure(CHAINVANE, run);
    const peers = [];
    for (const peer of PEERS) peers.push(cell((await measure(peer, run)).polite));
    rows.push([greedy ?? 'Nobody', cell(polite), ...peers, peak]);
  }
  const names = [CHAINVANE, ...PEERS].map(({ name }) => name);
  const head = ["A polite client's p99 in ms, beside", ...names, "Chainvane's peak MB"];
  return { markdown: table(head, rows) };
};

/** The same greedy clients with ten times the connections. */
export const overload: Benchmark = async ({ quick, seed }) => {
  const rows = [];
  for (const greedy of Object.keys(GREEDY_CLIENTS)) {
    const run = { greedy, scale: 10, seconds: quick ? 2 : 5, seed };
    const { polite, peak } = await measure(CHAINVANE, run);
    rows.push([greedy, cell(polite), peak]);
  }
  return { markdown: table(['Ten times', "A polite client's p99 in ms", 'Peak MB'], rows) };
};
