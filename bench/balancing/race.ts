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

/** Long enough to see one block, after which a chain's slots are trusted. */
const WARM_UP_SECONDS = 11;

const HISTORY_SECONDS = 600;

/** The samples that led up to the warm-up, so that forecasters start with something learnt. */
function history(situation: Situation, host: number, warmUp: number): AgentSample[] {
  const random = seededRandom(host);
  return Array.from({ length: HISTORY_SECONDS }, (_, index) => {
    const { cpu: other = 0, memory = USUAL_MEMORY } = situation.conditions(
      host,
      index - HISTORY_SECONDS - warmUp,
    );
    const own = Math.min(1, situation.load + 0.4 * (random() - 0.5));
    const cpu = other + (1 - other) * own;
    return { cpu, memory, residual: residualLoad(cpu, memory) };
  });
}

/** Runs contenders side by side. Each has its own copy of the fleet, and the same requests. */
export function race(
  situation: Situation,
  contenders: readonly Contender[],
  { quick, seed }: Settings,
): Promise<Finisher[]> {
  const [warmUp, seconds] = quick ? [3, 12] : [WARM_UP_SECONDS, CYCLE_SECONDS];
  return Scope.run(async (scope) => {
    const lanes = await Promise.all(
      contenders.map(async (contender) => {
        const fleet = await startModelledFleet(scope, situation.cores);
        const site = { ...fleet, history: (host: number) => history(situation, host, warmUp) };
        const balancers = await Promise.all(
          Array.from({ length: situation.balancers ?? 1 }, () => contender.start(scope, site)),
        );
        const urls = balancers.map(({ url }) => url);
        return { name: contender.name, fleet, traffic: new Traffic(scope, urls) };
      }),
    );
    const start = performance.now() + warmUp * 1000;
    scope.every(50, () => {
      const second = (performance.now() - start) / 1000;
      for (const { fleet } of lanes) {
        fleet.upstreams.forEach(({ host }, index) => host.set(situation.conditions(index, second)));
      }
    });
    const load = { rate: rateOf(situation), seconds, seed, query: situation.query };
    return Promise.all(
      lanes.map(async ({ name, traffic }) => ({ name, ...(await traffic.run(load, warmUp)) })),
    );
  });
}
