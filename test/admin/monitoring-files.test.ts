import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it, type TestContext } from 'vitest';
import { parse } from 'yaml';
import { BALANCE } from '../support/asch-pool.js';
import { scratchDir } from '../support/cli.js';
import { needProgram } from '../support/programs.js';
import { scrape, startWatchedPool } from './support.js';

const shipped = (name: string) => resolve('deploy/monitoring', name);
const rules: { alert: string; expr: string }[] = parse(readFileSync(shipped('alerts.yaml'), 'utf8'))
  .groups[0].rules;
const queries: string[] = JSON.parse(readFileSync(shipped('grafana-dashboard.json'), 'utf8'))
  .panels.flatMap((panel: { targets: object[] }) => panel.targets)
  .map(({ expr }: { expr: string }) => expr.replaceAll('$__rate_interval', '1m'));

function promtool(context: TestContext, args: string[], input?: string) {
  const result = spawnSync(needProgram('promtool', context), args, { input, encoding: 'utf8' });
  expect(result.status, result.stdout + result.stderr).toBe(0);
}

function scratchFile(content: object) {
  const file = join(scratchDir(), 'file.yaml');
  writeFileSync(file, JSON.stringify(content));
  return file;
}

async function busyScrape() {
  const lb = await startWatchedPool();
  await lb.answerers(BALANCE, 3);
  lb.balancer.health.node('a').outlook = [0.5];
  return scrape(lb.admin);
}

it('uses only names and labels that are exported, and documents every one', async () => {
  const { samples, text } = await busyScrape();
  for (const query of [...rules.map(({ expr }) => expr), ...queries]) {
    const names = query.match(/chainvane_\w+/g) ?? [];
    const seriesOf = (name: string) => samples.filter((line) => line.split(/[{ ]/)[0] === name);
    for (const name of names) expect(seriesOf(name), name).not.toEqual([]);
    const grouped = [...query.matchAll(/(?:by|without) \((.*?)\)/g)].flatMap(([, list]) =>
      list!.split(', '),
    );
    for (const label of [...grouped, ...(query.match(/\w+(?==[~"])/g) ?? [])]) {
      if (label === 'instance' || label === 'job') continue;
      expect(names.flatMap(seriesOf).join(), query).toMatch(new RegExp(`[{,]${label}="`));
    }
  }
  const documented = readFileSync('docs/monitoring.md', 'utf8');
  for (const name of text.match(/(?<=# TYPE chainvane_)\w+/g)!)
    expect(documented).toContain(`\`${name}\``);
});

it('passes the lint of promtool', async (context) => {
  promtool(context, ['check', 'metrics'], (await busyScrape()).text);
  promtool(context, ['check', 'config', shipped('prometheus.yaml')]);
  const asRules = queries.map((expr, index) => ({ record: `panel${index}`, expr }));
  promtool(context, [
    'check',
    'rules',
    scratchFile({ groups: [{ name: 'panels', rules: asRules }] }),
  ]);
});

const LEDGER = '{pool="p",ledger="main"}';
const state = (node: string, name: string) =>
  `chainvane_node_state{pool="p",ledger="main",node="${node}",state="${name}"}`;

/** Series that are well for 30 minutes and then go wrong, by the alert that should follow. */
const FAULTS: Record<string, Record<string, string>> = {
  BalancerDown: { 'up{job="chainvane"}': '1x30 0x30' },
  LedgerNotServing: { [`chainvane_ledger_serving${LEDGER}`]: '1x30 0x30' },
  RequestsFailing: {
    'chainvane_request_failures_total{pool="p"}': '0+1x30 30+10x30',
    'chainvane_requests_total{pool="p",route="r",outcome="good"}': '0+100x60',
  },
  ChainHalted: { [`chainvane_ledger_idle_blocks${LEDGER}`]: '1x30 1+6x30' },
  WriteOutcomeUnknown: {
    'chainvane_requests_total{route="r",outcome="outcome-unknown"}': '_x45 1x15',
  },
  ServedBlocksReversed: { [`chainvane_ledger_reversals_total${LEDGER}`]: '3x45 4x15' },
  SingleCopy: {
    [`chainvane_ledger_holders${LEDGER}`]: '2x30 1x30',
    [state('a', 'healthy')]: '1x60',
    [state('b', 'drained')]: '1x60',
  },
  NodeOffChain: { [state('a', 'forked')]: '_x31 1x30' },
  NodeUnavailable: { [state('a', 'down')]: '_x36 1x7 stale', [state('a', 'booting')]: '_x44 1x16' },
  AgentSilent: {
    'chainvane_node_agent_up{node="a"}': '1x30 0x30',
    'chainvane_node_agent_up{node="b"}': '0x60',
  },
  NodeAnomaly: { chainvane_node_anomalies: '0x30 1x30' },
  HeadroomShortage: { chainvane_pool_headroom_shortage: '0x30 1x30' },
  ModuleDown: { chainvane_module_up: '1x30 0x30' },
  BalancerProblem: { chainvane_problems: '0x30 1x30' },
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
