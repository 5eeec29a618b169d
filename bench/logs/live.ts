// Faults put into real logs, scored on the live path against a table of event pairs:
// node dist/bench/logs/live.js [--fleet FOLDER] [--asch LOG]… [--litecoind FOLDER]
import { parseArgs } from 'node:util';
import { learn } from '../../src/logs/detection/learn.js';
import { seededRandom } from '../../src/random.js';
import { CONTEXT_FAULTS, SIMPLE_FAULTS } from './line-faults.js';
import { LiveTrial } from './live-trial.js';
import { aschRecording, fleetRecordings, litecoindRecordings } from './recordings.js';

const FAULTS_OF_A_KIND = 100;
const MAX_COPIES = 40;

const { values } = parseArgs({
  options: {
    fleet: { type: 'string' },
    asch: { type: 'string', multiple: true, default: [] },
    litecoind: { type: 'string' },
  },
});
const recordings = [
  ...(values.fleet ? fleetRecordings(values.fleet) : []),
  ...values.asch.map(aschRecording),
  ...(values.litecoind ? litecoindRecordings(values.litecoind) : []),
];

/** The byte offsets at which each contender raises an alarm. */
type Alarms = Record<'detector' | 'network' | 'table', number[]>;

for (const recording of recordings) {
  const trial = await LiveTrial.train(recording, learn);
  const run = (events: typeof trial.clean): Alarms => {
    const found = trial.detectorAlarms(events);
    return {
      detector: found.map(({ event }) => event.offset),
      network: found
        .filter(({ anomaly }) => anomaly.by === 'network')
        .map(({ event }) => event.offset),
      table: trial.tableAlarms(events),
    };
  };
  const falseAlarms = run(trial.clean);
  const columns = Object.keys(falseAlarms) as (keyof Alarms)[];
  const row = (count: (column: keyof Alarms) => number): Record<string, number> =>
    Object.fromEntries(columns.map((column) => [column, count(column)]));

  const rows: Record<string, object> = { 'false alarms': row((each) => falseAlarms[each].length) };
  for (const [name, fault] of Object.entries({ ...SIMPLE_FAULTS, ...CONTEXT_FAULTS })) {
    const random = seededRandom(1);
    const trials: { range: readonly [number, number]; alarms: Alarms }[] = [];
    for (let copy = 0; copy < MAX_COPIES && trials.length < FAULTS_OF_A_KIND; copy++) {
      const { events, faults } = trial.inject(fault, random);
      const kept = faults.slice(0, FAULTS_OF_A_KIND - trials.length);
      const end = kept.at(-1)?.[1];
      if (end === undefined) continue;
      const alarms = run(events.filter(({ offset }) => offset <= end));
      trials.push(...kept.map((range) => ({ range, alarms })));
    }
    // An alarm that the untouched log raises too finds nothing.
    const found = (column: keyof Alarms): number =>
      trials.filter(({ range: [from, to], alarms }) =>
        alarms[column].some((at) => at >= from && at <= to && !falseAlarms[column].includes(at)),
      ).length;
    rows[name] = { ...row(found), of: trials.length };
  }
  console.log(`${recording.name}: ${trial.clean.length} entries scored`);
  console.table(rows);
}
