import { seededRandom } from '../../src/random.js';
import { residualLoad } from '../../src/residual-load.js';
import { USUAL_MEMORY } from '../../src/simulator/modelled-host.js';
import type { AgentSample, Contender } from '../contenders/contender.js';
import { Scope } from '../harness/scope.js';
import { Traffic, type Outcome } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import type { Settings } from './settings.js';
import { CYCLE_SECONDS, rateOf, type Situation } from './situations.js';

export interface Finisher extends Outcome {
  readonly name: string;
}

export interface Timing {
  readonly warmUp: number;
  readonly seconds: number;
  /** Seconds of samples that a balancer which had been running would have stored. */
  readonly history?: number;
}

const USUAL: Timing = { warmUp: 11, seconds: CYCLE_SECONDS, history: 600 };
const QUICK: Timing = { ...USUAL, warmUp: 3, seconds: 12 };
/** Contenders are given this long to start, so that stored history lines up with what follows. */
const START_SECONDS = 5;

/** A host's samples over the `length` seconds up to `end`. */
function history(situation: Situation, host: number, end: number, length = 0): AgentSample[] {
  const random = seededRandom(host);
  return Array.from({ length }, (_, index) => {
    const middle = end - length + index - 0.5;
    const { cpu: other = 0, memory = USUAL_MEMORY } = situation.conditions(host, middle);
    const own = Math.min(1, situation.load + 0.4 * (random() - 0.5));
    const cpu = other + (1 - other) * own;
    return {
      cpu,
      memory,
      residual: residualLoad(cpu, memory),
      available: residualLoad(other, memory),
    };
  });
}

/** Runs contenders side by side. Each has its own copy of the fleet, and the same requests. */
export function race(
  situation: Situation,
  contenders: readonly Contender[],
  { quick, seed }: Settings,
  timing = quick ? QUICK : USUAL,
): Promise<Finisher[]> {
  const start = performance.now() + (START_SECONDS + timing.warmUp) * 1000;
  const second = (): number => (performance.now() - start) / 1000;
  return Scope.run(async (scope) => {
    const lanes = await Promise.all(
      contenders.map(async (contender) => {
        const fleet = await startModelledFleet(scope, situation.cores);
        scope.every(50, () => {
          fleet.upstreams.forEach(({ host }, index) =>
            host.set(situation.conditions(index, second())),
          );
        });
        const site = {
          ...fleet,
          history: (host: number) => history(situation, host, second(), timing.history),
        };
        const balancers = await Promise.all(
          Array.from({ length: situation.balancers ?? 1 }, () => contender.start(scope, site)),
        );
        const urls = balancers.map(({ url }) => url);
        return { name: contender.name, traffic: new Traffic(scope, urls) };
      }),
    );
    const load = { rate: rateOf(situation), seconds: timing.seconds, seed, query: situation.query };
    const warmUp = Math.max(timing.warmUp, -second());
    return Promise.all(
      lanes.map(async ({ name, traffic }) => ({ name, ...(await traffic.run(load, warmUp)) })),
    );
  });
}
