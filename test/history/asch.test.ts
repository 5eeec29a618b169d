import { expect, test } from 'vitest';
import { startAschSubject } from '../../bench/history/asch-subject.js';
import { runHistory, type RunOptions } from '../../bench/history/run-history.js';

const BLOCK_TIME = 500;
const LONG = { timeout: 400_000 };

/** Plays each of the matching faults once. */
async function run(nodes: number, names: RegExp, options: Partial<RunOptions> = {}) {
  const subject = await startAschSubject(BLOCK_TIME, nodes);
  const faults = subject.faults.filter(({ name }) => names.test(name));
  const isDone = (counts) => counts.faults >= faults.length;
  return runHistory(
    { ...subject, faults },
    { seed: 1, clients: 4, restMs: 10, isDone, ...options },
  );
}

const kindsIn = ({ violations }) => violations.map(({ kind }) => kind);
const WRITE_FAULTS = /the forger restarts|promoted|drops two blocks/;

test.concurrent('five nodes keep the guarantees through the faults of one', LONG, async () => {
  const names = /^(?!the |all but)/;
  const report = await run(5, names, { direct: { perSecond: 1000, uncachedShare: 0.1 } });
  expect(report.violations.slice(0, 5)).toEqual([]);
  expect(Math.min(report.uncachedReads, report.reads - report.socketReads)).toBeGreaterThan(30);
  expect(Math.min(report.writes, report.restarts)).toBeGreaterThan(0);
});

test.concurrent('three nodes keep them through the faults of the whole fleet', LONG, async () => {
  const report = await run(3, /^(the |all but)/);
  expect(report.violations.slice(0, 5)).toEqual([]);
  expect(Math.min(report.falls, report.kills, report.reportedWrites)).toBeGreaterThan(0);
});

test.concurrent('a pool of two keeps them when its nodes split', LONG, async () => {
  const report = await run(2, /^(forks|swaps|invents|jumps|freezes|dies)/);
  expect(report.violations.slice(0, 5)).toEqual([]);
  expect(report.uncachedReads).toBeGreaterThan(30);
});

test.concurrent('writes go missing unreported with tracking off', LONG, async () => {
  expect(kindsIn(await run(3, WRITE_FAULTS, { tracksWrites: false }))).toContain('vanished');
});

test.concurrent('reads go back in time with the height rule off', LONG, async () => {
  const options = { pool: { maxLag: 1_000_000 }, isDone: ({ episodes }) => episodes >= 2 };
  expect(kindsIn(await run(5, /all but one fall behind/, options))).toContain('backwards');
});
