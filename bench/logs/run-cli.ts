import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { builtFile } from '../../src/built-file.js';

export const scratch = mkdtempSync(join(tmpdir(), 'chainvane-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

export const readGzip = (path: string): string => gunzipSync(readFileSync(path)).toString();

/** Runs `chainvane logs …` to its end. Its cost is CPU time, which a busy machine leaves alone. */
export function runLogs<Row>(...args: string[]): {
  rows: Row[];
  cpuSeconds: number;
  peakMb: number;
} {
  const usageFile = join(scratch, 'usage.json');
  const hook = `import { writeFileSync } from 'node:fs';
    process.on('exit', () => writeFileSync(${JSON.stringify(usageFile)}, JSON.stringify(process.resourceUsage())));`;
  const node = [
    '--import',
    `data:text/javascript,${encodeURIComponent(hook)}`,
    builtFile('cli/main.js'),
  ];
  const output = execFileSync(process.execPath, [...node, 'logs', ...args, '--json'], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  const usage = JSON.parse(readFileSync(usageFile, 'utf8')) as NodeJS.ResourceUsage;
  return {
    rows: output
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as Row),
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMb: Math.round(usage.maxRSS / 1024),
  };
}
