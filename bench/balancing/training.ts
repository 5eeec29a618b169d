import { seededRandom } from '../../src/random.js';
import { residualLoad } from '../../src/residual-load.js';
import { chainvane } from '../contenders/chainvane.js';
import type { AgentSample } from '../contenders/contender.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { Traffic } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import { balanceRead } from './queries.js';
import type { Benchmark, Settings } from './settings.js';

const RATE = 500;
const WARM_UP_SECONDS = 10;
const STORED_SAMPLES = 3600;

/** An hour of noisy load with a job every 15 s, so that training starts at once and lasts. */
function history(host: number): AgentSample[] {
  const random = seededRandom(host + 1);
  return Array.from({ length: STORED_SAMPLES }, (_, second) => {
    const cpu = 0.2 * random() + (second % 15 < 3 ? 0.6 : 0);
    return { cpu, memory: 0.4, residual: residualLoad(cpu, 0.4) };
  });
}

function underLoad(forecaster: string, { quick, seed }: Settings): Promise<(string | number)[]> {
  return Scope.run(async (scope) => {
    const fleet = await startModelledFleet(scope, [4, 4, 4, 4, 4]);
    const { url, admin, process } = await chainvane({ forecaster }).start(scope, {
      ...fleet,
      history,
    });
    const traffic = new Traffic(scope, [url]);
    const load = { rate: RATE, seconds: quick ? 3 : 20, seed, query: balanceRead };
    await traffic.run({ ...load, seconds: 0 }, WARM_UP_SECONDS);
    const before = process.cpuMs();
    const { all } = await traffic.run(load);
    const busy = (process.cpuMs() - before) / (10 * load.seconds);
    const isTraining = /training, \d+%/.test(await (await fetch(`${admin}/api/status`)).text());
    return [`\`${forecaster}\``, isTraining ? 'yes' : 'no', busy, all.p50, all.p99, all.failed];
  });
}

export const training: Benchmark = async (settings) => {
  const rows = [await underLoad('lof-arima-bp', settings), await underLoad('bilstm', settings)];
  const head = ['Forecaster', 'Still training', 'CPU, % of a core', 'p50, ms', 'p99, ms', 'Failed'];
  return { markdown: table(head, rows) };
};
