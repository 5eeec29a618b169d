import { fork } from 'node:child_process';
import { once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { runProgram } from '../cli/run-program.js';
import { untilStopped } from '../cli/until-stopped.js';
import { UserError } from '../src/errors.js';
import { ablation } from './balancing/ablation.js';
import { cpu } from './balancing/cpu.js';
import { explorer } from './balancing/explorer.js';
import { jobs, schedules, stalls, surprises } from './balancing/foresight.js';
import { stale } from './balancing/freshness.js';
import { hog } from './balancing/hog.js';
import { large } from './balancing/large.js';
import { calm, turns, variations } from './balancing/latency.js';
import { scale } from './balancing/scale.js';
import type { Settings } from './balancing/settings.js';
import { soak } from './balancing/soak.js';
import { readBusyTraces } from './balancing/traces.js';
import { training } from './balancing/training.js';
import { bitcoin } from './bitcoin/benchmark.js';
import { batch, evm } from './evm/cpu.js';
import { fastChain } from './evm/fast-chain.js';
import { idleBackup } from './evm/idle-backup.js';
import { logRange } from './evm/log-range.js';
import { figure, publish, tidy } from './harness/report.js';
import { Scope } from './harness/scope.js';
import { isolation, overload } from './isolation/isolation.js';
import { plan } from './plan/plan.js';

const PAGE = fileURLToPath(new URL('../../docs/evaluation.md', import.meta.url));

const TICK_MS = 10;
const TOO_LATE_MS = 20;

/** Those that measure CPU come last, when the soak has ended. */
const BENCHMARKS = {
  soak,
  turns,
  variations,
  calm,
  ablation,
  stalls,
  jobs,
  surprises,
  schedules,
  hog,
  stale,
  plan,
  'fast-chain': fastChain,
  'log-range': logRange,
  'idle-backup': idleBackup,
  explorer,
  batch,
  evm,
  cpu,
  large,
  bitcoin,
  isolation,
  overload,
  scale,
  training,
};
const NEED_THE_MACHINE: readonly Name[] = [
  'schedules',
  'hog',
  'explorer',
  'batch',
  'evm',
  'cpu',
  'large',
  'isolation',
  'overload',
  'bitcoin',
  'scale',
  'training',
];
const REPLAY_TRACES: readonly Name[] = ['variations', 'ablation'];
type Name = keyof typeof BENCHMARKS;
const NAMES = Object.keys(BENCHMARKS) as Name[];

interface Options extends Settings {
  readonly write: boolean;
}

async function runOne(name: Name, options: Options): Promise<void> {
  console.error(`Running ${name}…`);
  const delays = monitorEventLoopDelay({ resolution: TICK_MS });
  delays.enable();
  const { markdown, chart } = await BENCHMARKS[name](options);
  delays.disable();
  const lateMs = delays.percentile(99) / 1e6 - TICK_MS;
  const warning = `\n\n**The machine was busy:** clients and nodes ran ${figure(lateMs)} ms late at p99, which is part of every latency here.`;
  const report = { markdown: lateMs > TOO_LATE_MS ? markdown + warning : markdown, chart };
  console.log(await tidy(`## ${name}\n\n${report.markdown}`));
  if (options.write && !options.quick) await publish(PAGE, name, report);
}

/** The soak is long and light, so it runs beside the others in a process of its own. */
function soakAside(scope: Scope, { quick, write, seed }: Options): Promise<unknown[]> {
  const flags = [...(quick ? ['--quick'] : []), ...(write ? [] : ['--no-write'])];
  const child = fork(fileURLToPath(import.meta.url), ['soak', '--seed', `${seed}`, ...flags]);
  scope.defer(() => child.kill());
  return once(child, 'exit');
}

async function run(asked: Name[], options: Options): Promise<void> {
  if (!Number.isInteger(options.seed)) throw new UserError('--seed takes a whole number');
  const runnable = NAMES.filter((name) => name !== 'plan' || options.data !== undefined);
  const names = asked.length === 0 ? runnable : NAMES.filter((name) => asked.includes(name));
  if (!options.traces && names.some((name) => REPLAY_TRACES.includes(name))) {
    console.error('Without --traces, the rows for real traces are left out.');
  }
  await Scope.run(async (scope) => {
    let soaking: Promise<unknown[]> = Promise.resolve([0]);
    for (const name of names) {
      if (NEED_THE_MACHINE.includes(name)) await soaking;
      if (name === 'soak' && names.length > 1) soaking = soakAside(scope, options);
      else await runOne(name, options);
    }
    if ((await soaking)[0] !== 0) throw new UserError('the soak failed');
  });
}

void untilStopped()
  .then(() => Scope.closeAll())
  .then(() => process.exit(130));

await runProgram(
  new Command('bench')
    .description('Compares Chainvane with nginx, HAProxy and http-proxy, on Linux.')
    .addArgument(new Argument('[benchmarks...]', 'all of them when left out').choices(NAMES))
    .option('--traces <folder>', 'CSV files with a cpu column, one row a second')
    .option('--data <folder>', 'public traces of days or more, in host/ and qps/, for plan')
    .option('--seed <number>', 'decides the traffic and the faults', Number, 1)
    .option('--quick', 'short runs, which are only printed', false)
    .option('--no-write', 'leave docs/evaluation.md as it is')
    .action(
      async (asked: Name[], { traces, ...flags }: Omit<Options, 'traces'> & { traces?: string }) =>
        run(asked, {
          ...flags,
          traces: traces === undefined ? undefined : await readBusyTraces(traces),
        }),
    ),
);
