import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { startAschPool } from '../support/asch-pool.js';
import { openPage } from '../support/browser.js';
import { textOf } from './support.js';

it('signs in and out, with a denial only for a wrong token', async (context) => {
  const { page } = await openPage(context);
  const lb = await startAschPool({ config: { admin: { token: 'admin-token' } } });
  await page.goto(lb.admin);
  await page.locator('#token:focus').waitFor();
  await page.keyboard.type('admin-token\n');
  await page.getByLabel('Drain a').waitFor();
  await page.reload();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.locator('#token:focus').waitFor();
  expect(await page.locator('main').count()).toBe(0);
  await page.reload();
  await page.locator('#token:focus').waitFor();
  expect(lb.eventKinds()).not.toContain('denial');

  await page.keyboard.type('wrong\n');
  await textOf(page, '[role=alert]').toBe('That token was refused.');
  expect(lb.eventKinds()).toContain('denial');
});

it('drains by keyboard alone, and asks before the last node goes', async (context) => {
  const { page } = await openPage(context);
  const lb = await startAschPool({ nodes: 2, pool: { writers: ['b'] } });
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.goto(lb.admin);
  await textOf(page, '[data-node=b] .badge').toBe('healthy');
  await page.getByLabel('Drain b').press('Enter');
  await textOf(page, '#risk').toContain('b is the last writer');
  await press('Escape', '/', 'Tab', 'Tab', 'Tab', 'Enter');
  await textOf(page, '[data-node=a] button:focus').toBe('Undrain');
  await press('Tab', 'Tab', 'Enter');
  await textOf(page, '#risk').toContain('b is the last holder');
  await press('Escape');
  await page.locator('[data-node=b] button:focus').waitFor();
  expect(lb.node('b').drained).toBe(false);

  await press('Enter');
  await page.locator('dialog[open]').waitFor();
  await press('Tab', 'Enter');
  await textOf(page, '.pool .badge').toBe('Not serving');
});

it('acts once on a double click, however quickly the balancer answers', async (context) => {
  const { page } = await openPage(context);
  const lb = await startAschPool();
  const posts: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  await page.goto(lb.admin);
  await page.getByLabel('Drain c').click();
  await textOf(page, '[data-node=c] button').toBe('Undrain');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.getByLabel('Drain b').dblclick();
  await textOf(page, '[data-node=b] button').toBe('Undrain');
  expect(posts).toHaveLength(2);
  await fetch(`${lb.admin}/api/nodes/c/drain`, { method: 'POST' });
  expect(lb.eventKinds().filter((kind) => kind.includes('drain'))).toEqual(['drain', 'drain']);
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
    for (const path of ['/api/status', '/api/events', '/metrics']) {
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
    expect(await page.frameLocator('iframe').locator('.headline').count()).toBe(0);
    const [response] = await Promise.all([page.waitForResponse(drain), page.click('button')]);
    expect(response.status()).toBe(403);
    await page.waitForURL(drain);
  }
  expect(lb.node('a').drained).toBe(false);

  await page.goto(lb.admin);
  await page.getByLabel('Drain c').click();
  await expect.poll(() => lb.node('c').drained).toBe(true);
});
