import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished, type TestContext } from 'vitest';
import { parse } from 'yaml';
import { freePort } from '../../src/free-port.js';
import { storePast } from '../plan/support.js';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { scratchDir } from '../support/cli.js';
import { needProgram } from '../support/programs.js';
import { AGENTS, keepAsking, scrape, startAgent } from './support.js';

const shipped = (name: string) => resolve('deploy/monitoring', name);
const rules: { alert: string; expr: string }[] = parse(readFileSync(shipped('alerts.yaml'), 'utf8'))
  .groups[0].rules;
const dashboard = JSON.parse(readFileSync(shipped('grafana-dashboard.json'), 'utf8'));
const keda = parse(readFileSync('deploy/kubernetes/keda.yaml', 'utf8')).spec.triggers[0].metadata;
const [, poolsMetric, poolsLabel] = /label_values\((\w+), (\w+)\)/.exec(
  dashboard.templating.list[1].query,
)!;
const targets: { expr: string; legendFormat?: string }[] = [
  ...dashboard.panels.flatMap((panel: { targets: object[] }) => panel.targets),
  { expr: poolsMetric, legendFormat: `{{${poolsLabel}}}` },
  { expr: keda.query },
].map((target) => ({
  ...target,
  expr: target.expr.replaceAll('$__rate_interval', '1m').replaceAll('$pool', '.*'),
}));
const queries = targets.map(({ expr }) => expr);

function promtool(context: TestContext, args: string[], input?: string) {
  const result = spawnSync(needProgram('promtool', context), args, { input, encoding: 'utf8' });
  expect(result.status, result.stdout + result.stderr).toBe(0);
}

function scratchFile(content: object) {
  const file = join(scratchDir(), 'file.yaml');
  writeFileSync(file, JSON.stringify(content));
  return file;
}

/** A balancer that exports a series of every metric. */
async function startBusyPool() {
  const dir = scratchDir();
  storePast(dir, { days: 1, demand: () => 10 });
  const { nodes } = await startFleet(3);
  const [a, ...others] = poolOf(nodes).nodes;
  const main = {
    chain: 'asch',
    plan: { nodeCapacity: 100 },
    nodes: [{ ...a, budget: { perDay: 1e7 } }, ...others],
  };
  const clients = [{ name: 'ward', addresses: ['127.0.0.1'] }];
  const lb = await startBalancer({ ...AGENTS, dataDir: dir, clients, pools: { main } }, { dir });
  await startAgent(lb.balancer.urls.agents, 'a');
  await Promise.all([nodes[2]!.stop(), lb.balancer.planner.refresh()]);
  await lb.ask(BALANCE);
  await expect
    .poll(() => [lb.status().health.accuracy.length, lb.node('c').state])
    .toEqual([1, 'down']);
  lb.balancer.health.node('a').outlook = [0.5];
  return lb;
}

it('uses only names and labels that are exported, and documents every one', async () => {
  const { samples, text } = await scrape((await startBusyPool()).admin);
  for (const query of [...rules.map(({ expr }) => expr), ...queries]) {
    const names = query.match(/chainvane_\w+/g) ?? [];
    const seriesOf = (name: string) => samples.filter((line) => line.split(/[{ ]/)[0] === name);
    for (const name of names) expect(seriesOf(name), name).not.toEqual([]);
    const grouped = [...query.matchAll(/(?:by|without|ignoring) \((.*?)\)/g)].flatMap(([, list]) =>
      list!.split(', '),
    );
    for (const label of [...grouped, ...(query.match(/\w+(?=!?=[~"])/g) ?? [])]) {
      if (label === 'instance' || label === 'job') continue;
      expect(names.flatMap(seriesOf).join(), query).toMatch(new RegExp(`[{,]${label}="`));
    }
  }
  const documented = readFileSync('docs/operations.md', 'utf8');
  for (const name of text.match(/(?<=# TYPE chainvane_)\w+/g)!)
    expect(documented).toContain(`\`${name}\``);
});

it('passes the lint of promtool', async (context) => {
  promtool(context, ['check', 'metrics'], (await scrape((await startBusyPool()).admin)).text);
  promtool(context, ['check', 'config', shipped('prometheus.yaml')]);
});

it('gets a number from a real Prometheus for every panel, and for KEDA', async (context) => {
  const program = needProgram('prometheus', context);
  const lb = await startBusyPool();
  keepAsking(() => lb.ask(BALANCE));
  const [job] = parse(readFileSync(shipped('prometheus.yaml'), 'utf8')).scrape_configs;
  const static_configs = [{ targets: [new URL(lb.admin).host] }];
  const config = scratchFile({
    scrape_configs: [{ ...job, scrape_interval: '1s', static_configs }],
  });
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    `--config.file=${config}`,
    `--web.listen-address=${address}`,
    `--storage.tsdb.path=${scratchDir()}`,
  ];
  const prometheus = spawn(program, flags, { stdio: 'ignore' });
  onTestFinished(async () => void (prometheus.kill('SIGKILL') && (await once(prometheus, 'exit'))));
  const ask = async (query: string) => {
    const answer = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
    const { result } = (await answer.json()).data;
    return result.filter(({ value }) => Number.isFinite(Number(value[1])));
  };

  for (const { expr, legendFormat = '' } of targets) {
    await expect.poll(() => ask(expr), { timeout: 30_000, message: expr }).not.toEqual([]);
    const [{ metric }] = await ask(expr);
    for (const [, label] of legendFormat.matchAll(/{{(\w+)}}/g))
      expect(metric, expr).toHaveProperty(label!);
  }
  // KEDA takes exactly one series: here, one node for the demand and a spare.
  expect((await ask(keda.query)).map(({ value }) => value[1])).toEqual(['2']);
});

const LEDGER = '{pool="p",ledger="main"}';
const condition = (kind: string, node = '', severity = 'bad') =>
  `chainvane_condition{pool="p",ledger="main",node="${node}",kind="${kind}",severity="${severity}"}`;
const lasting = (kind: string, node = '') => ({ [condition(kind, node)]: '_x31 1x30' });

/** Series that are well for 30 minutes and then go wrong, by the alert that should follow. */
const FAULTS: Record<string, Record<string, string>> = {
  BalancerDown: { 'up{job="chainvane"}': '1x30 0x30' },
  LedgerNotServing: lasting('not-serving'),
  RequestsFailing: {
    // A burst of failures that is followed by silence wakes nobody.
    [condition('failing')]: '_x21 1x40',
    [condition('failing', '', 'warn')]: '_x31 1x30',
    'chainvane_request_failures_total{pool="p"}': '0x20 5x9 5+10x30',
  },
  LedgerSlow: lasting('slow'),
  NoWriter: lasting('no-writer'),
  WriteLost: lasting('write-lost'),
  WritesStuck: {
    'chainvane_writes_pending{pool="p"}': '3x60',
    'chainvane_writes_confirmed_total{pool="p"}': '0+1x30 30x30',
  },
  ChainHalted: lasting('halted'),
  WriteOutcomeUnknown: {
    'chainvane_requests_total{route="r",outcome="outcome-unknown"}': '_x45 1x15',
  },
  ServedBlocksReversed: { [`chainvane_ledger_reversals_total${LEDGER}`]: '3x45 4x15' },
  Disagreement: lasting('disagreement'),
  NodeQuarantined: lasting('quarantined', 'a'),
  SingleCopy: lasting('single-copy'),
  NodeOffChain: lasting('forked', 'a'),
  NodeUnavailable: {
    [condition('down', 'a')]: '_x36 1x7 stale',
    [condition('booting', 'a', 'warn')]: '_x44 1x16',
  },
  NodeBusy: lasting('busy', 'a'),
  NodeMemoryRising: lasting('memory', 'a'),
  BudgetRunningOut: lasting('budget', 'a'),
  AgentSilent: lasting('agent-silent', 'a'),
  NodeAnomaly: lasting('anomaly', 'a'),
  ModuleWarning: lasting('module-warning', 'a'),
  HeadroomShortage: lasting('headroom'),
  ClientLimited: {
    'chainvane_client_limited_total{client="c"}': '0+1x30 30+50x30',
    'chainvane_client_requests_total{client="c"}': '0+100x60',
  },
  ModuleDown: { chainvane_module_up: '1x30 0x30' },
  BalancerProblem: { chainvane_problems: '0x30 1x30' },
  BalancerPaused: { chainvane_paused_seconds_total: '0x45 8x15' },
  BalancerSaturated: { chainvane_event_loop_busy_seconds_total: '0+30x30 900+58x30' },
};

it('fires each alert on its fault, and not before', (context) => {
  expect(Object.keys(FAULTS).map((name) => `Chainvane${name}`)).toEqual(
    rules.map(({ alert }) => alert),
  );
  const expr = 'count by (alertname) (ALERTS{alertstate="firing"})';
  const tests = Object.entries(FAULTS).map(([name, input]) => ({
    interval: '1m',
    input_series: Object.entries(input).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      { expr, eval_time: '30m', exp_samples: [] },
      {
        expr,
        eval_time: '50m',
        exp_samples: [{ labels: `{alertname="Chainvane${name}"}`, value: 1 }],
      },
    ],
  }));
  promtool(context, [
    'test',
    'rules',
    scratchFile({ rule_files: [shipped('alerts.yaml')], tests }),
  ]);
});
