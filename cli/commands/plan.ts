import type { Command } from 'commander';
import type { Plans } from '../../balancer/admin/plan-route.js';
import { formatRate, PLAN_HOURS, type PoolPlan } from '../../src/plan/capacity-plan.js';
import { summarisePlan } from '../../src/plan/summary.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { wholeNumber } from '../flag-values.js';
import { formatTable } from '../table.js';

interface Options extends AdminOptions {
  readonly window: number;
}

const HEADER = ['From', 'Expected', 'High', 'Capacity', 'Needed', 'Can lose one', 'Forecaster'];
const LEGEND =
  "Rates are requests a second in each hour's busiest five minutes. Nodes are counted for High,\n" +
  'which about one hour in twenty exceeds.';

const clock = new Intl.DateTimeFormat('en-GB', {
  weekday: 'short',
  hour: '2-digit',
  minute: '2-digit',
  timeZoneName: 'short',
});

export function register(program: Command): void {
  adminCommand(program, 'plan [pool]')
    .description('show the nodes that each coming hour needs, and the quietest window')
    .option('--window <hours>', 'the length of the quietest window', wholeNumber(1, PLAN_HOURS), 1)
    .action(async (pool: string | undefined, options: Options) => {
      const query = new URLSearchParams({ window: String(options.window), ...(pool && { pool }) });
      const plans = (await new AdminClient(options).ask(
        'GET',
        `/api/plan?${query.toString()}`,
      )) as Plans;
      const legend = plans.pools.some(({ hours }) => hours.length > 0) ? [LEGEND] : [];
      console.log(
        options.json ? JSON.stringify(plans) : [...plans.pools.map(asText), ...legend].join('\n\n'),
      );
    });
}

function asText(plan: PoolPlan): string {
  const rows = plan.hours.map(
    ({ from, expected, high, capacity, nodesNeeded, survivesLoss, forecaster }) => [
      clock.format(from),
      ...[expected, high, capacity].map((rate) => (rate === null ? '-' : formatRate(rate))),
      String(nodesNeeded ?? '-'),
      survivesLoss === null ? 'unknown' : survivesLoss ? 'yes' : 'no',
      forecaster,
    ],
  );
  const summary = [...summarisePlan(plan, (at) => clock.format(at))].join('\n');
  return rows.length > 0 ? `${summary}\n\n${formatTable(HEADER, rows)}` : summary;
}
