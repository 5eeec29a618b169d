import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { openPage } from '../support/browser.js';
import { startFleet } from '../simulator/fleet.js';
import { startWatchedPool } from './support.js';

const textOf = (page: Page, selector: string) =>
  expect.poll(() => page.locator(selector).innerText());
const FLOWING = { forging: 'slots' as const, blockTime: 1000 };

it('follows the fleet live, shows all text as text, and owns up to an outage', async (context) => {
  const { page, errors } = await openPage(context, { colorScheme: 'light' });
  const lb = await startWatchedPool({ chain: FLOWING });
  const origins = new Set<string>();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await page.goto(lb.admin);
  await textOf(page, '.verdict').toBe('Healthy');
  await textOf(page, '[data-node=a] .reading').toMatch(/60%\s+→ 60%/);
  await textOf(page, '#accuracy').toContain('last-value errs as much as');
  // Both the past and the future of the chart have ink on them.
  const inked = (canvas: HTMLCanvasElement) =>
    [0.85, 0.95].map((x) =>
      canvas
        .getContext('2d')!
        .getImageData(x * canvas.width, 0, 1, canvas.height)
        .data.some(Boolean),
    );
  await expect
    .poll(() => page.locator('[data-node=a] canvas').evaluate(inked))
    .toEqual([true, true]);
  await lb.answerers(BALANCE);
  await textOf(page, '.figures').toContain('0% failed');

  const markup = '<img src=x onerror=alert(1)>';
  lb.balancer.record({ kind: 'anomaly', node: 'c', message: markup });
  await lb.b.stop();
  await textOf(page, '.verdict').toBe('Serving, needs attention');
  await textOf(page, '.reasons').toContain('b refuses connections');
  await textOf(page, '#timeline').toContain(`c: ${markup}`);
  await page.getByLabel('Needs attention').check();
  await textOf(page, 'tbody').toMatch(/^b\s.*down/s);

  const background = () =>
    page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor);
  const light = await background();
  await page.getByLabel('Theme').selectOption('Dark');
  expect(await background()).not.toBe(light);
  expect(errors).toEqual([]);
  expect([...origins]).toEqual([lb.admin]);

  await lb.close();
  await textOf(page, '#outage').toContain('What you see is from');
});

it('signs in, drains and forces by keyboard alone', async (context) => {
  const { page } = await openPage(context);
  const lb = await startAschPool({ nodes: 2, config: { admin: { token: 'admin-token' } } });
  const { keyboard } = page;
  await page.goto(lb.admin);
  for (const [token, problem] of [
    ['wrong', ''],
    ['admin-token', 'That token was refused.'],
  ]) {
    await page.locator('#token:focus').waitFor();
    await textOf(page, '#sign-in-problem').toBe(problem);
    await keyboard.type(`${token}\n`);
  }
  await textOf(page, '#connection').toBe('Live');
  await page.reload();
  await textOf(page, '[data-node=b] .badge').toBe('healthy');

  for (const key of ['/', 'Tab', 'Tab', 'Tab', 'Enter']) await keyboard.press(key);
  await textOf(page, '[data-node=a] button:focus').toBe('Undrain');
  for (const key of ['Tab', 'Enter']) await keyboard.press(key);
  await textOf(page, '#confirm-reason').toContain('b is the last holder');
  await keyboard.press('Escape');
  await page.locator('[data-node=b] button:focus').waitFor();
  expect(lb.node('b').drained).toBe(false);

  await keyboard.press('Enter');
  await page.locator('dialog[open]').waitFor();
  for (const key of ['Tab', 'Enter']) await keyboard.press(key);
  await textOf(page, '.verdict').toBe('Not serving');
  await keyboard.press('Enter');
  await expect.poll(() => [lb.node('a').drained, lb.node('b').drained]).toEqual([true, false]);
});

it('fits 100 nodes on a phone, and draws only the charts in sight', async (context) => {
  const { page, errors } = await openPage(context, { viewport: { width: 360, height: 740 } });
  const { nodes } = await startFleet(1);
  const hundred = Array.from({ length: 100 }, (_, index) => ({
    name: `records-node-${index}.a-rather-long-cluster-name.internal`,
    url: nodes[0]!.url,
  }));
  const lb = await startBalancer({ pools: { main: poolOf(hundred) } });
  await page.goto(lb.admin);
  await expect.poll(() => page.locator('tbody tr').count()).toBe(100);
  await page.locator('canvas').first().waitFor();
  expect(await page.locator('canvas').count()).toBeLessThan(10);
  const rightEdges = await page
    .locator('td, th, select, input')
    .evaluateAll((all) => all.map((part) => part.getBoundingClientRect().right));
  expect(Math.max(...rightEdges)).toBeLessThanOrEqual(360);
  await page.getByLabel('Filter nodes').fill('NODE-42');
  await textOf(page, '.filtered').toBe('1 of 100 nodes match the filter');
  expect(errors).toEqual([]);
});

it('can be neither read, driven nor framed by a page on another origin', async (context) => {
  const { page } = await openPage(context);
  const lb = await startAschPool();
  const site = createServer((_, response) =>
    response.setHeader('content-type', 'text/html').end('<body>'),
  );
  await once(site.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void site.close());
  const drain = `${lb.admin}/api/nodes/a/drain`;

  // Another port is the same site, and another host name is not.
  for (const host of ['127.0.0.1', 'localhost']) {
    await page.goto(`http://${host}:${(site.address() as AddressInfo).port}`);
    for (const path of ['/api/status', '/api/live', '/metrics']) {
      const read = page.evaluate(async (url) => (await fetch(url)).text(), lb.admin + path);
      await expect(read).rejects.toThrow('Failed to fetch');
    }
    await page.evaluate(
      (url) => fetch(url, { method: 'POST', mode: 'no-cors' }).then(String, String),
      drain,
    );
    await page.setContent(
      `<iframe src="${lb.admin}"></iframe><form method="post" action="${drain}"><button>Go</button></form>`,
    );
    expect(await page.frameLocator('iframe').locator('#connection').count()).toBe(0);
    const [response] = await Promise.all([page.waitForResponse(drain), page.click('button')]);
    expect(response.status()).toBe(403);
    await page.waitForURL(drain);
  }
  expect(lb.node('a').drained).toBe(false);

  await page.goto(lb.admin);
  await page.getByLabel('Drain a').click();
  await expect.poll(() => lb.node('a').drained).toBe(true);
});
