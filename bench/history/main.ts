import { parseArgs } from 'node:util';
import { startAschSubject } from './asch-subject.js';
import { runHistory } from './run-history.js';

const EXAMPLES_SHOWN = 5;

const { values } = parseArgs({
  options: {
    reads: { type: 'string', default: '1000000' },
    minutes: { type: 'string', default: '60' },
    seed: { type: 'string', default: '1' },
    'block-ms': { type: 'string', default: '500' },
    clients: { type: 'string', default: '48' },
    'max-lag': { type: 'string', default: '0' },
    balancers: { type: 'string', default: '1' },
    'cluster-url': { type: 'string' },
  },
});

const url = values['cluster-url'];
let deadline = Date.now() + Number(values.minutes) * 60_000;
// An interrupted run is still judged.
process.once('SIGTERM', () => (deadline = 0));
const { violations, ...counts } = await runHistory(
  await startAschSubject(Number(values['block-ms'])),
  {
    seed: Number(values.seed),
    clients: Number(values.clients),
    balancers: Number(values.balancers),
    pool: { maxLag: Number(values['max-lag']) },
    config: url === undefined ? {} : { cluster: { url, name: `history-${Date.now()}` } },
    isDone({ reads }, episodes) {
      if (episodes % 20 === 0) console.error(`${episodes} episodes, ${reads.length} reads`);
      return reads.length >= Number(values.reads) || Date.now() > deadline;
    },
  },
);

const found = [...new Set(violations.map(({ kind }) => kind))].map((kind) => {
  const details = violations.filter((one) => one.kind === kind).map(({ detail }) => detail);
  const step = Math.ceil(details.length / EXAMPLES_SHOWN);
  return { kind, count: details.length, examples: details.filter((_, at) => at % step === 0) };
});
console.log(JSON.stringify({ ...counts, violations: found }, undefined, 2));
process.exitCode = found.length > 0 ? 1 : 0;
