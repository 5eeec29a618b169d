import { NodeTracker } from '../../balancer/health/node-tracker.js';
import { shareCpuPerWork } from '../../balancer/health/own-traffic.js';
import { headroom } from '../../balancer/proxy/policies/headroom.js';
import type { Candidate } from '../../balancer/proxy/policies/policy.js';
import { RouteCosts } from '../../balancer/proxy/policies/route-costs.js';
import { NodeLoad } from '../../balancer/upstream/node-load.js';
import type { Call } from '../../src/chains/call.js';
import { repeat } from '../../src/clock.js';
import type { HealthModule } from '../../src/health/module.js';
import { importModule, WITHOUT_STORE } from '../../src/health/registry.js';
import { seededRandom } from '../../src/random.js';
import { DEFAULT_WEIGHTS, residualLoad } from '../../src/residual-load.js';
import { ModelledHost } from '../../src/simulator/modelled-host.js';
import { rateOf, type Situation } from '../balancing/situations.js';
import { Tally } from '../harness/tally.js';
import { VirtualClock } from './virtual-clock.js';

const FORECAST_DELAY_MS = 40;
const CONDITIONS_MS = 50;

export interface VirtualRun {
  readonly forecaster: string;
  readonly seed: number;
  readonly warmUpSeconds: number;
  readonly seconds: number;
}

interface VirtualNode extends Candidate {
  readonly host: ModelledHost;
  readonly tracker: NodeTracker;
}

/** A modelled host whose agent reports to a real tracker and forecaster. */
function virtualNode(
  name: string,
  cores: number,
  clock: VirtualClock,
  forecaster: HealthModule,
  phase: number,
): VirtualNode {
  const [host, load] = [new ModelledHost(cores, clock), new NodeLoad()];
  const tracker = new NodeTracker(name, { clock, record: () => undefined });
  const health = Object.assign(tracker.health, { cores, traffic: load });
  const report = (): void => {
    const { cpu, memory } = host.sample();
    const frame = { at: clock.wall(), cpu, memory, residual: residualLoad(cpu, memory) };
    const sample = tracker.addSample({ type: 'sample', ...frame }, DEFAULT_WEIGHTS);
    forecaster.observe(name, { ...sample, residual: sample.available ?? sample.residual });
    const prediction = { ...forecaster.assess(name), sampleAt: sample.at };
    const answers = { forecaster: 'model', isForecasting: true, prediction, assessments: [] };
    clock.after(FORECAST_DELAY_MS, () => tracker.publish(answers));
  };
  clock.after(1000 * phase, () => repeat(clock, 1000, report));
  return { node: { cores, load, health }, breaker: { share: () => 1 }, host, tracker };
}

/**
 * Runs the real policy, trackers and forecaster in virtual time, with no sockets. Nothing is hedged,
 * as with writes. Gives a tally for each group of queries, with the ungrouped under ''.
 */
export async function virtualRace(
  situation: Situation,
  { forecaster, seed, warmUpSeconds, seconds }: VirtualRun,
): Promise<Map<string, Tally>> {
  const [clock, random] = [new VirtualClock(), seededRandom(seed)];
  const create = await importModule(forecaster);
  const module = await create({ options: {}, ...WITHOUT_STORE });
  const nodes = situation.cores.map((cores, index) =>
    virtualNode(`node-${index}`, cores, clock, module, random()),
  );
  const second = (): number => clock.now() / 1000 - warmUpSeconds;
  repeat(clock, 1000, () => shareCpuPerWork(nodes.map(({ tracker }) => tracker)));
  repeat(clock, CONDITIONS_MS, () => {
    nodes.forEach(({ host }, index) => host.set(situation.conditions(index, second())));
  });

  const [policy, costs] = [headroom(seededRandom(seed + 1)), new RouteCosts()];
  const tallies = new Map<string, Tally>();
  const send = async (): Promise<void> => {
    const { headers, group = '' } = situation.query(random);
    const [startedAt, isTallied] = [clock.now(), second() >= 0];
    const cost = costs.of({ route: group } as Call);
    const { ms } = cost;
    const { node, host } = policy.pick(nodes, cost, startedAt).chosen;
    node.load.begin(ms, startedAt);
    const crowd = node.load.inFlight;
    await host.work(Number(headers?.['x-sim-work']));

    const elapsed = clock.now() - startedAt;
    node.load.end(ms, startedAt, clock.now(), true);
    const measurement = { node, cost, elapsed, crowd, result: 'answered' } as const;
    policy.learn?.(measurement, clock.now());
    costs.learn(measurement);
    if (!tallies.has(group)) tallies.set(group, new Tally());
    if (isTallied) tallies.get(group)?.latencies.push(elapsed);
  };
  const arrive = (): void => {
    if (second() >= seconds) return;
    void send();
    clock.after((-Math.log(1 - random()) * 1000) / rateOf(situation), arrive);
  };
  arrive();
  // The last requests need time to finish.
  await clock.runUntil((warmUpSeconds + seconds + 30) * 1000);
  return tallies;
}
