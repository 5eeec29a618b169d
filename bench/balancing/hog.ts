import { seededRandom } from '../../src/random.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { NodeProcess } from '../../src/simulator/node-process.js';
import type { Site } from '../contenders/contender.js';
import { Scope } from '../harness/scope.js';
import { Traffic } from '../harness/traffic.js';
import { compare, forecastRivals, READS, WRITES } from './foresight.js';
import { readOrWrite } from './scheduled-situations.js';
import type { Benchmark } from './settings.js';

const NODES = 4;
const HOG_MS = 1000;
const QUERY_MS = 2;
const RATE = 30;

/**
 * Nodes are processes that spend real CPU, and each is watched by a real agent. Every 8 to 13 s a
 * node's thread is hogged for a second. All contenders share the one fleet, to fit on two cores.
 */
export const hog: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const { options } = new SimulatedChain({ steady: true, height: 5000, recordsHeight: 1200 });
    const names = Array.from({ length: NODES }, (_, index) => ({ name: `node-${index}` }));
    const nodes = await NodeProcess.startFleet(options, names);
    scope.defer(() => Promise.all(nodes.map((node) => node.stop())));
    const site: Site = {
      upstreams: nodes.map(({ name, url, pid }) => ({ name, url, pid, cores: 1 })),
      blockTime: options.blockTime,
      healthPath: '/api/blocks/getHeight',
    };
    const lanes = await Promise.all(
      forecastRivals(NODES).map(async (contender) => {
        const { url } = await contender.start(scope, site);
        return { name: contender.name, traffic: new Traffic(scope, [url]) };
      }),
    );

    const random = seededRandom(seed);
    for (const node of nodes) {
      scope.every(8000 + 5000 * random(), () => node.send({ type: 'stall', ms: HOG_MS }));
    }
    const [warmUp, seconds] = quick ? [3, 10] : [90, 120];
    const finishers = await Promise.all(
      lanes.map(async ({ name, traffic }, lane) => {
        // With one seed, every lane would reach the shared nodes at the same moments.
        const load = { rate: RATE, seconds, seed: seed + lane, query: readOrWrite(QUERY_MS) };
        return { name, ...(await traffic.run(load, warmUp)) };
      }),
    );
    return compare('A real CPU hog on a timer', finishers, [WRITES, READS]);
  });
