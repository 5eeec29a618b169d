import { parseArgs } from 'node:util';
import { cosmosDialect, evmDialect, startMockSubject } from '../mock-nodes/subjects.js';
import { startAschSubject } from './asch-subject.js';
import type { Violation } from './check-history.js';
import { runHistory } from './run-history.js';
import type { Subject } from './subject.js';

const EXAMPLES_SHOWN = 5;
const SOCKET_REST_MS = 25;

const SUBJECTS: Record<string, (blockTime: number, nodes: number) => Promise<Subject>> = {
  asch: startAschSubject,
  evm: (...size) => startMockSubject(evmDialect, ...size),
  rest: (...size) => startMockSubject(cosmosDialect, ...size),
};

const { values } = parseArgs({
  options: {
    /** In all runs together. They are spread over `minutes`, so that they meet many faults. */
    reads: { type: 'string', default: '10000000' },
    minutes: { type: 'string', default: '5' },
    chains: { type: 'string', default: Object.keys(SUBJECTS).join() },
    nodes: { type: 'string', default: '5,2' },
    /** Only the faults whose names match this expression. */
    faults: { type: 'string', default: '' },
    seed: { type: 'string', default: '1' },
    'block-ms': { type: 'string', default: '500' },
    'uncached-share': { type: 'string', default: '0.05' },
    'max-lag': { type: 'string', default: '0' },
    untracked: { type: 'boolean', default: false },
    balancers: { type: 'string', default: '1' },
    'cluster-url': { type: 'string' },
    verbose: { type: 'boolean', default: false },
  },
});

const runs = values.chains
  .split(',')
  .flatMap((chain) => values.nodes.split(',').map((nodes) => ({ chain, nodes: Number(nodes) })));
const [wanted, balancers] = [Number(values.reads), Number(values.balancers)];
const seconds = 60 * Number(values.minutes);
const startedAt = Date.now();
const readsByRun = runs.map(() => 0);
const totalReads = (): number => readsByRun.reduce((sum, reads) => sum + reads, 0);
// A machine that is too slow for the rate gets four times as long. An interrupted run is judged too.
let deadline = startedAt + 4000 * seconds;
process.once('SIGTERM', () => (deadline = 0));

const reports = await Promise.all(
  runs.map(async ({ chain, nodes }, index) => {
    const start = SUBJECTS[chain];
    if (!start) throw new Error(`--chains takes ${Object.keys(SUBJECTS).join(', ')}`);
    const subject = await start(Number(values['block-ms']), nodes);
    const faults = subject.faults.filter(({ name }) => new RegExp(values.faults).test(name));
    const url = values['cluster-url'];
    const report = await runHistory(
      { ...subject, faults },
      {
        seed: Number(values.seed) + 1000 * index,
        clients: 4,
        restMs: SOCKET_REST_MS,
        direct: {
          // Readers spend some of their time waiting out faults.
          perSecond: (1.2 * wanted) / seconds / runs.length / balancers,
          uncachedShare: Number(values['uncached-share']),
        },
        balancers,
        tracksWrites: !values.untracked,
        pool: { maxLag: Number(values['max-lag']) },
        config:
          url === undefined ? {} : { cluster: { url, name: `history-${startedAt}-${index}` } },
        narrate: values.verbose ? (line) => console.error(`${chain}/${nodes} ${line}`) : undefined,
        isDone({ reads, episodes }) {
          readsByRun[index] = reads;
          if (index === 0 && episodes % 5 === 0) console.error(`${totalReads()} reads`);
          return totalReads() >= wanted || Date.now() > deadline;
        },
      },
    );
    readsByRun[index] = report.reads;
    return { chain, nodes, ...report, violations: summarise(report.violations) };
  }),
);

function summarise(violations: readonly Violation[]): object[] {
  return [...new Set(violations.map(({ kind }) => kind))].map((kind) => {
    const details = violations.filter((one) => one.kind === kind).map(({ detail }) => detail);
    const step = Math.ceil(details.length / EXAMPLES_SHOWN);
    return { kind, count: details.length, examples: details.filter((_, at) => at % step === 0) };
  });
}

const isClean = reports.every(({ violations }) => violations.length === 0);
const took = Math.round((Date.now() - startedAt) / 1000);
console.log(
  JSON.stringify({ runs: reports, reads: totalReads(), seconds: took, isClean }, undefined, 2),
);
process.exitCode = isClean ? 0 : 1;
