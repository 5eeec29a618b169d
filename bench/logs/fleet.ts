// False alarms and time to detection: node dist/bench/logs/fleet.js [--nodes 3] [--hours 24] [--seed 1] [--single-task]
import { parseArgs } from 'node:util';
import { learn } from '../../src/logs/detection/learn.js';
import { LOG_FAULTS } from '../../src/simulator/logs/asch-log.js';
import { VirtualFleet } from './virtual-fleet.js';

const TRIALS = 6;
const PATIENCE_S = 60;
const RECOVERY_S = 300;

const { values } = parseArgs({
  options: {
    nodes: { type: 'string', default: '3' },
    hours: { type: 'string', default: '24' },
    seed: { type: 'string', default: '1' },
    'single-task': { type: 'boolean' },
  },
});
const fleet = new VirtualFleet({
  names: Array.from({ length: Number(values.nodes) }, (_, i) => `node-${i + 1}`),
  seed: Number(values.seed),
  train: (trainingSet) => learn({ ...trainingSet, singleTask: values['single-task'] }),
});

// Counted from a cold start, so the first, least informed models are included.
const falseAlarms = new Set<string>();
let worstPenalty = 0;
for (let minute = 0; minute < 60 * Number(values.hours); minute++) {
  await fleet.run(60);
  for (const { name, assessment } of fleet.nodes) {
    worstPenalty = Math.max(worstPenalty, assessment?.penalty ?? 0);
    for (const { at, message } of assessment?.anomalies ?? [])
      falseAlarms.add(`${name} ${new Date(at).toISOString()} ${message}`);
  }
}
const nodeDays = (fleet.nodes.length * Number(values.hours)) / 24;
console.log(
  [
    `${falseAlarms.size} false alarms in ${nodeDays} node-days, highest penalty ${worstPenalty}`,
    ...falseAlarms,
  ].join('\n'),
);

const results = [];
for (const fault of [...LOG_FAULTS, 'hang'] as const) {
  const times: number[] = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    const node = fleet.nodes[trial % fleet.nodes.length];
    if (!node) break;
    // A skip or a stall shows in a single block. An error or a hang lasts until it is noticed.
    if (fault === 'hang') node.hung = true;
    else node.fault = fault;
    let seconds = 0;
    for (; seconds < PATIENCE_S && (node.assessment?.penalty ?? 0) < 0.3; seconds++) {
      await fleet.run(1);
      if (fault !== 'unknown-error') node.fault = undefined;
    }
    node.fault = undefined;
    node.hung = false;
    if (seconds < PATIENCE_S) times.push(seconds);
    await fleet.run(RECOVERY_S - seconds);
  }
  results.push({
    fault,
    found: `${times.length} of ${TRIALS}`,
    slowestSecondsToPenalty: Math.max(0, ...times),
  });
}
console.table(results);
