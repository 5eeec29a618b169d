// Lines per CPU second, start-up included, at two sizes: node dist/bench/logs/speed.js DATA
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { AschLog } from '../../src/simulator/logs/asch-log.js';
import { readGzip, runLogs, scratch } from './run-cli.js';

function write(name: string, copies: number, text: () => string): { path: string; lines: number } {
  const path = join(scratch, `${name}-${copies}.log`);
  let lines = 0;
  for (let i = 0; i < copies; i++) {
    const part = text();
    lines += part.split('\n').length - 1;
    appendFileSync(path, part);
  }
  return { path, lines };
}

const hdfs = readGzip(join(process.argv[2] ?? '.', 'hdfs-raw-2pct', 'HDFS_2pct.log.gz'));
const log = new AschLog({ seed: 1, start: Date.UTC(2027, 0, 1) });
const asch = (): string =>
  Array.from({ length: 3000 }, () =>
    log
      .nextBlock()
      .map(({ text }) => text)
      .join(''),
  ).join('');
const model = join(scratch, 'model.json');
runLogs('train', write('training', 1, asch).path, '--out', model);

const results = [1, 10].flatMap((copies) => {
  const files = { hdfs: write('hdfs', copies, () => hdfs), asch: write('asch', copies, asch) };
  const measure = (name: keyof typeof files, command: string, ...flags: string[]): object => {
    const { path, lines } = files[name];
    const { cpuSeconds, peakMb } = runLogs(command, path, ...flags);
    return { command, log: name, lines, linesPerCpuSecond: Math.round(lines / cpuSeconds), peakMb };
  };
  return [
    measure('hdfs', 'templates'),
    measure('asch', 'templates'),
    measure('asch', 'detect', '--model', model),
  ];
});
console.table(results);
