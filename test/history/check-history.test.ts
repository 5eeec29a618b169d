import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkHistory } from '../../bench/history/check-history.js';
import { ReadLog } from '../../bench/history/read-log.js';
import type { History } from '../../bench/history/history.js';

const read = (start: number, end: number, height: number, label = height) => {
  return { name: 'a read', ledger: 'main', node: 'a', start, end, height, label };
};
const outage = (nodes: string[], more = {}) => {
  return {
    fault: 'a fault',
    nodes,
    ledger: undefined,
    mayFall: false,
    start: 0,
    end: 999,
    ...more,
  };
};
const kinds = (parts: Partial<History>) => {
  const empty = {
    reads: [],
    failedReads: [],
    falls: [],
    outages: [],
    appliedWrites: [],
    missingWrites: [],
    reportedWrites: new Set(),
  };
  return checkHistory({ nodes: ['a', 'b', 'c'], ...empty, ...parts }).map(({ kind }) => kind);
};

test('finds the same backwards reads as a comparison of every pair', () => {
  const anyRead = fc
    .tuple(fc.nat(50), fc.nat(10), fc.nat(5))
    .map(([start, length, height]) => read(10 * start, 10 * (start + length), height));
  const anyFall = fc.nat(50).map((at) => ({ at: 10 * at + 5, ledger: 'main', message: '' }));
  const property = fc.property(
    fc.array(anyRead, { maxLength: 30, size: 'max' }),
    fc.array(anyFall, { maxLength: 3 }),
    (reads, falls) => {
      const backwards = reads.filter((late) =>
        reads.some(
          (early) =>
            early.end < late.start &&
            early.height > late.height &&
            !falls.some(({ at }) => early.start < at && at < late.end),
        ),
      );
      const outages = [outage([], { mayFall: true })];
      expect(kinds({ reads, falls, outages })).toEqual(backwards.map(() => 'backwards'));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the reads that a log keeps go back in time if any did', () => {
  const anyRead = fc
    .tuple(fc.nat(50), fc.nat(10), fc.nat(2))
    .map(([start, length, height]) => read(start, start + length, height));
  const property = fc.property(fc.array(anyRead, { maxLength: 8 }), (reads) => {
    const log = new ReadLog();
    for (const one of reads.toSorted((a, b) => a.end - b.end)) log.keep(one);
    const { count, reads: kept } = log.take();
    expect(count).toBe(reads.length);
    expect(kinds({ reads: [...kept] }).length > 0).toBe(kinds({ reads }).length > 0);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('finds a write that went missing, unless it was reported', () => {
  const missingWrites = ['x', 'y'].map((id) => ({
    id,
    at: 1,
    name: 'a write',
    ledger: 'main',
  }));
  expect(kinds({ missingWrites, reportedWrites: new Set('x') })).toEqual(['vanished']);
});

test('finds a read from a false branch, and an altered one', () => {
  const reads = (['stray', 'altered'] as const).map((flaw) => ({ ...read(1, 2, 5), flaw }));
  expect(kinds({ reads, outages: [outage(['a'])] })).toEqual(['stray', 'altered']);
  expect(kinds({ reads, outages: [outage([], { mayFall: true })] })).toEqual(['altered']);
});

test('finds a label above the true height, and a doubled write', () => {
  expect(kinds({ reads: [read(0, 1, 5, 4), read(2, 3, 5, 6)] })).toEqual(['mislabelled']);
  expect(kinds({ appliedWrites: ['x', 'y', 'x'] })).toEqual(['doubled']);
});

test('excuses a failed read only when fewer than two nodes of its ledger were healthy', () => {
  const failedReads = [{ name: 'a read', ledger: 'main', start: 1, end: 2, reason: '503' }];
  expect(kinds({ failedReads, outages: [outage(['a']), outage(['b'])] })).toEqual([]);
  expect(kinds({ failedReads, outages: [outage(['a'])] })).toEqual(['failed']);
  const elsewhere = outage(['a', 'b'], { ledger: 'records' });
  expect(kinds({ failedReads, outages: [elsewhere] })).toEqual(['failed']);
});

test('finds a fall that no fault justifies', () => {
  const falls = [{ at: 5, ledger: 'main', message: 'it fell' }];
  expect(kinds({ falls, outages: [outage(['a'])] })).toEqual(['unjustified-fall']);
});
