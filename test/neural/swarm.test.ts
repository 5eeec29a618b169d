import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inertia, searchSwarm } from '../../src/forecast/algorithms/swarm.js';
import { seededRandom } from '../../src/random.js';

const SPACE = { dimensions: 2, min: 2, max: 50 };
const bowl = ([x, y]: readonly number[]) => (x - 37) ** 2 + (y - 9) ** 2;

async function search(seed: number, particles: number, rounds: number, allowed = Infinity) {
  const tried: (readonly number[])[] = [];
  const best = await searchSwarm({
    ...SPACE,
    particles,
    rounds,
    random: seededRandom(seed),
    evaluate: async (positions) => {
      const affordable = positions.slice(0, allowed - tried.length);
      tried.push(...affordable);
      return affordable.map(bowl);
    },
  });
  return { best, tried };
}

test('inertia falls quadratically from 0.9 to 0.3', () => {
  expect([0, 15, 30].map((round) => inertia(round, 30).toFixed(2))).toEqual([
    '0.90',
    '0.75',
    '0.30',
  ]);
});

test('the published swarm finds the minimum, and reuses repeated positions', async () => {
  const { best, tried } = await search(1, 50, 30);
  expect(best).toEqual([37, 9]);
  expect(tried.length).toBeLessThan(1000);
});

test('it tries whole sizes in range once each, and returns the best even if cut short', async () => {
  const small = fc.integer({ min: 1, max: 12 });
  const allowance = fc.integer({ min: 1, max: 150 });
  await fc.assert(
    fc.asyncProperty(fc.nat(), small, small, allowance, async (...settings) => {
      const { best, tried } = await search(...settings);
      expect(tried.flat().every((x) => Number.isInteger(x) && x >= 2 && x <= 50)).toBe(true);
      expect(new Set(tried.map(String)).size).toBe(tried.length);
      expect(bowl(best)).toBe(Math.min(...tried.map(bowl)));
    }),
    { seed: 1 },
  );
});
