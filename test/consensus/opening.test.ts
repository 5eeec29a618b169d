import { expect, test } from 'vitest';
import { canServe } from '../../balancer/consensus/view.js';
import { scriptedFleet } from '../support/scripted-fleet.js';

/** Starts with 100 on disk. Ids above that come only once they are let through. */
async function restart(heights: number[]) {
  let letThrough = () => {};
  const held = new Promise<void>((resolve) => (letThrough = resolve));
  const blockId = async (_: unknown, __: unknown, at: number) => {
    if (at > 100) await held;
    return `trunk-${at}`;
  };
  const rig = await scriptedFleet(heights, { savedHeight: 100, adapter: { blockId } });
  return { ...rig, letThrough };
}

test.each([
  [[120, 115, 110], 115],
  [[120, 115, 105, 105], 115],
  [[120, 115], 115],
])('with nodes at %j, a saved height is not served while ids are slow', async (heights, shown) => {
  const { ledger, run, letThrough } = await restart(heights);
  const floors: number[] = [];
  ledger.listeners.add(() => void (canServe(ledger.view) && floors.push(ledger.view.floor)));
  await run(8000);
  letThrough();
  await run(1000);
  expect(Math.min(...floors)).toBeGreaterThanOrEqual(shown);
  expect(ledger.view.height).toBeGreaterThanOrEqual(shown);
});

test('a lone lead beside an absent node is not waited for without end', async () => {
  const { ledger, run } = await scriptedFleet([140, 101, 101, 101], {
    savedHeight: 100,
    before: ([, , , absent]) => (absent!.isDown = true),
  });
  await run(500);
  expect(canServe(ledger.view)).toBe(false);
  await run(7000);
  expect([canServe(ledger.view), ledger.view.floor]).toEqual([true, 101]);
});
