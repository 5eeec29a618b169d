import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MemoryBudget } from '../../balancer/server/memory-budget.js';
import { JsonLimits } from '../../src/chains/json-limits.js';
import { fuzzing } from '../support/fuzzing.js';

const MB = 2 ** 20;

function fill(budget: MemoryBudget, client: string, bytes: number) {
  while (budget.reserve(client).grow(bytes));
  return budget.byClient().get(client) ?? 0;
}

test('a greedy client gets half of what is free, and leaves room for others and for smaller requests', () => {
  const budget = new MemoryBudget(512 * MB);
  expect(fill(budget, 'first', 8 * MB) / MB).toBe(216);
  expect(fill(budget, 'second', 8 * MB) / MB).toBe(112);
  expect(budget.reserve('third').grow(8 * MB)).toBe(true);
  expect(budget.reserve('first').grow(64 * 1024)).toBe(true);
  expect(budget.reserve('first', 'bulk').grow(64 * 1024)).toBe(false);
});

test('a client that floods with small requests leaves room for another', () => {
  const budget = new MemoryBudget(64 * MB);
  for (const client of 'abcdef') fill(budget, client, 16 * 1024);
  expect(budget.reserve('polite').grow(16 * 1024)).toBe(true);
});

test('whatever is asked, the budget holds, a refusal counts nothing, and all is given back', () => {
  const step = fc.record({ slot: fc.nat(19), bytes: fc.oneof(fc.nat(200_000), fc.nat(9 * MB)) });
  const steps = fc.array(fc.tuple(fc.constantFrom('grow', 'shrink', 'release'), step), {
    size: 'large',
  });
  fc.assert(
    fc.property(steps, (actions) => {
      const budget = new MemoryBudget(32 * MB);
      const held = Array.from({ length: 20 }, (_, slot) => budget.reserve(`client ${slot % 4}`));
      for (const [action, { slot, bytes }] of actions) {
        const before = budget.used;
        if (held[slot]![action](bytes) === false) expect(budget.used).toBe(before);
        expect(budget.used).toBe(held.reduce((sum, { size }) => sum + size, 0));
        expect(budget.used).toBeLessThanOrEqual(budget.limit);
      }
      for (const reservation of held) reservation.release();
      expect([budget.used, budget.byClient().size]).toEqual([0, 0]);
    }),
    fuzzing(100),
  );
});

test('JSON is judged by its real depth, however it is cut into chunks', () => {
  const depthOf = (value: unknown): number =>
    typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},é', 'a'.repeat(39)) });
  fc.assert(
    fc.property(
      fc.jsonValue(),
      tricky,
      fc.integer({ min: 1, max: 400 }),
      fc.boolean(),
      (value, text, size, isOver) => {
        const inner = [text, value];
        const wraps = 256 - depthOf(inner) + Number(isOver);
        const bytes = Buffer.from(
          `${'['.repeat(wraps)}${JSON.stringify(inner)}${']'.repeat(wraps)}`,
        );
        const limits = new JsonLimits();
        let refusal;
        for (let at = 0; at < bytes.length; at += size) {
          refusal ??= limits.check(bytes.subarray(at, at + size));
        }
        expect(refusal !== undefined).toBe(isOver);
      },
    ),
    fuzzing(200),
  );
});
