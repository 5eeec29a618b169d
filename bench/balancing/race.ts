import type { Contender } from '../contenders/contender.js';
import { Scope } from '../harness/scope.js';
import { Traffic, type Outcome } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import type { Settings } from './settings.js';
import { CYCLE_SECONDS, type Situation } from './situations.js';

export interface Finisher extends Outcome {
  readonly name: string;
}

/** Long enough to see one block, after which a chain's slots are trusted. */
const WARM_UP_SECONDS = 11;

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
        const balancers = await Promise.all(
          Array.from({ length: situation.balancers ?? 1 }, () => contender.start(scope, fleet)),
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
    const load = { rate: situation.rate, seconds, seed, query: situation.query };
    return Promise.all(
      lanes.map(async ({ name, traffic }) => ({ name, ...(await traffic.run(load, warmUp)) })),
    );
  });
}
