import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { startFleet } from '../simulator/fleet.js';
import { startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { openPage } from '../support/browser.js';
import { FLOWING, startWatchedPool, textOf } from './support.js';

const PHONE = { width: 360, height: 740 };
const LAPTOP = { width: 1100, height: 700 };

const placesOf = (page: Page) =>
  page
    .locator('button:visible, input, select')
    .evaluateAll((all) => all.map((one) => JSON.stringify(one.getBoundingClientRect())));

it.for([LAPTOP, PHONE])(
  'moves no control when trouble comes, at $width px',
  async (viewport, context) => {
    const { page } = await openPage(context, { viewport });
    const lb = await startAschPool({ chain: FLOWING });
    await page.goto(lb.admin);
    await textOf(page, '.pool .badge').toBe('Healthy');
    const before = await placesOf(page);
    await lb.balancer.reload(() => expect.unreachable('A long reason. '.repeat(30)));
    await Promise.all(lb.nodes.map((node) => node.stop()));
    await textOf(page, '.pool .badge').toBe('Not serving');
    expect(await placesOf(page)).toEqual(before);
    await lb.close();
    await textOf(page, '.headline').toContain('What you see is from');
    expect(await placesOf(page)).toEqual(before);
  },
);

it('keeps the rows under the pointer while a node joins, and drains the one aimed at', async (context) => {
  const { page } = await openPage(context);
  const { nodes } = await startFleet(4, FLOWING);
  const lb = await startBalancer({ pools: { main: poolOf(nodes.slice(1)) } });
  await page.goto(lb.admin);
  await page.getByLabel('Drain c').hover();
  await lb.reload({ pools: { main: poolOf(nodes) } });
  await textOf(page, '.figures').toContain('/ 4');
  await page.mouse.down();
  await page.mouse.up();
  await expect.poll(() => [...'abcd'].filter((name) => lb.node(name).drained)).toEqual(['c']);
  await page.mouse.move(0, 0);
  await page.getByLabel('Drain a').waitFor();
});

it("puts a dead second pool's verdict on the first screen, and keeps it there", async (context) => {
  const { page, errors } = await openPage(context, { viewport: PHONE });
  const { nodes } = await startFleet(2, { forging: 'manual' });
  const hundred = Array.from({ length: 100 }, (_, index) => ({
    name: `records-node-${index}.a-rather-long-cluster-name.internal`,
    url: nodes[0]!.url,
  }));
  await nodes[1]!.stop();
  const lb = await startBalancer(
    {
      pools: {
        main: poolOf(hundred, { prefix: '/one' }),
        second: poolOf([nodes[1]!], { prefix: '/two' }),
      },
    },
    { ready: false },
  );
  await page.goto(lb.admin);
  await expect.poll(() => page.locator('[data-node]').count()).toBe(100);
  await textOf(page, '[data-pool=second] .badge').toBe('Not serving');
  expect((await page.locator('[data-pool=second]').boundingBox())!.y).toBeLessThan(400);
  await page.locator('[data-node]').last().scrollIntoViewIfNeeded();
  await textOf(page, '.headline').toMatch(/Not serving Pool second/);
  expect((await page.locator('.headline').boundingBox())!.y).toBeGreaterThan(0);

  await page.getByLabel('Filter nodes').fill('NODE-42');
  await textOf(page, '[aria-label=Nodes] .card-head small').toBe('1 of 100 match');
  const pages = await page
    .locator('.top nav a, [data-node] a')
    .evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
  for (const href of pages) {
    await page.goto(href);
    await page.locator('main .card-head').first().waitFor();
    const rightEdges = await page
      .locator('.card, .nodes td, button, select, input, .top a')
      .evaluateAll((all) => all.map((part) => part.getBoundingClientRect().right));
    expect(Math.max(...rightEdges), href).toBeLessThanOrEqual(PHONE.width);
  }
  expect(errors).toEqual([]);
});

it('fits nine-digit heights and their lag in their column at any width', async (context) => {
  const { page } = await openPage(context);
  const lb = await startWatchedPool({
    chain: { height: 987_654_321, recordsHeight: 876_543_210 },
    before: ([, b]) => b!.records.lag(15_000),
  });
  await page.goto(lb.admin);
  await textOf(page, '[data-node=b] .heights').toMatch(/987,654,321.*876,528,210\s+−15K/s);
  for (const width of [1440, 1260, 1100, 1020, 768, 360]) {
    await page.setViewportSize({ width, height: 800 });
    const spilling = await page
      .locator('.nodes :is(td, th), .nodes tr')
      .evaluateAll((all) =>
        all
          .filter((cell) => cell.scrollWidth > cell.clientWidth + 1)
          .map((cell) => cell.textContent),
      );
    expect(spilling, `${width} px`).toEqual([]);
  }
});
