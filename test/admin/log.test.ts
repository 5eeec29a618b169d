import { expect, it } from 'vitest';
import { createLog, logEvent, type LogOptions } from '../../balancer/log.js';

function logged(options: LogOptions, message = 'b refuses connections') {
  const lines: string[] = [];
  const log = createLog({ ...options, destination: { write: (line) => void lines.push(line) } });
  logEvent(log, { at: 0, kind: 'reload', message: 'The config was reloaded' });
  logEvent(log, { at: 0, kind: 'down', pool: 'main', ledger: 'records', node: 'b', message });
  return lines;
}

it('writes events as JSON lines with their own fields and a level', () => {
  expect(logged({ json: true }).map((line) => JSON.parse(line))).toEqual([
    { level: 'info', at: expect.any(Number), kind: 'reload', message: 'The config was reloaded' },
    expect.objectContaining({ level: 'error', kind: 'down', pool: 'main', node: 'b' }),
  ]);
});

it('leaves out what is under the level, and keeps each event to one line of text', () => {
  expect(logged({ level: 'warn' }, 'b said 100%s\nINFO all is well')).toEqual([
    expect.stringMatching(
      /Z ERROR down \[main\/records] b said 100%s INFO all is well node="b"\n$/,
    ),
  ]);
});
