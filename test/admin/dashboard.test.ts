import { expect, it } from 'vitest';
import { startEvmPool } from '../evm/mock-pool.js';
import { storePast } from '../plan/support.js';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { openPage } from '../support/browser.js';
import { scratchDir } from '../support/cli.js';
import { FLOWING, startWatchedPool, textOf } from './support.js';

it('follows the fleet live, shows all text as text, and explains its chart', async (context) => {
  const { page, errors } = await openPage(context, { colorScheme: 'light' });
  const lb = await startWatchedPool({ chain: FLOWING });
  const origins = new Set<string>();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await page.goto(lb.admin);
  await textOf(page, '.pool .badge').toBe('Healthy');
  await textOf(page, '[data-node=a] .load').toMatch(/100\s+0\s+60%\s+→ 60%/);
  await textOf(page, '.key').toMatch(/Last minute\s+Next 10 s\s+Residual load is what is left/);
  await lb.answerers(BALANCE);
  await textOf(page, '.figures').toMatch(/Failed\s+0%/);
  await textOf(page, '[aria-label=Clients]').toContain('127.0.0.1');

  const markup = '<img src=x onerror=alert(1)>';
  lb.balancer.record({ kind: 'anomaly', node: 'c', message: markup });
  await lb.b.stop();
  await textOf(page, '.pool .badge').toBe('Needs attention');
  await textOf(page, '.conditions').toContain('b refuses connections');
  await textOf(page, '.events').toContain(`c: ${markup}`);
  await page.getByLabel('Needs attention').check();
  await textOf(page, '.nodes tbody').toMatch(/^b\s.*down/s);

  const background = () =>
    page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor);
  const light = await background();
  await page.getByLabel('Theme').selectOption('Dark');
  await expect.poll(background).not.toBe(light);
  expect(errors).toEqual([]);
  expect([...origins]).toEqual([lb.admin]);
});

it('gives a node a page, with its load drawn, its stalls and its own history', async (context) => {
  const { page, errors } = await openPage(context);
  const lb = await startWatchedPool({ chain: FLOWING });
  for (const node of 'ab')
    lb.balancer.record({ kind: 'anomaly', node, message: `${node} was odd` });
  await page.goto(lb.admin);
  await page.getByRole('link', { name: 'a', exact: true }).click();
  await textOf(page, '.figures').toMatch(/CPU\s+40%.*Memory\s+40%.*Residual load\s+60%/s);
  await textOf(page, '.events').toMatch(/^(?!.*b was odd).*a was odd/s);
  await textOf(page, '[aria-label="Foreseen stalls"]').toContain('None is foreseen');
  // The forecast's purple is on the canvas, and is gone from the stored hour.
  const hasForecast = () =>
    page.locator('canvas').evaluate((canvas: HTMLCanvasElement) => {
      const { data } = canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height);
      return new Uint32Array(data.buffer).includes(0xffea3393);
    });
  await expect.poll(hasForecast).toBe(true);
  await page.getByRole('button', { name: '1 h' }).click();
  await textOf(page, '[aria-label=Load] .card-head small').toBe('One sample a second');
  await expect.poll(hasForecast).toBe(false);
  expect(errors).toEqual([]);
});

it("finds an EVM pool's failed request, and explains one by its id", async (context) => {
  const { page, errors } = await openPage(context);
  const lb = await startEvmPool([0, 0, 5]);
  lb.stub('eth_call', () => ({ raw: { status: 200, body: '<html>' } }));
  await lb.rpc('eth_call', { to: '0x1' }, 'latest');
  const good = await lb.post('{"jsonrpc":"2.0","id":1,"method":"eth_getBalance","params":["0x1"]}');
  await page.goto(`${lb.admin}/#/requests`);
  await textOf(page, '.requests').toMatch(/eth_getBalance.*eth_call/s);
  await page.getByRole('button', { name: 'Failed' }).click();
  await page.locator('.requests a:only-child', { hasText: 'eth_call' }).click();
  await textOf(page, '.requests').not.toContain('eth_getBalance');
  await textOf(page, '.explained').toContain('answered with a fault of its own');

  await page.getByLabel('Request id').fill(` ${good.headers.get('x-request-id')} `);
  await page.keyboard.press('Enter');
  await textOf(page, '.explained').toMatch(/answered at height 1000.*c was at height 995/s);
  expect(errors).toEqual([]);
  await page.getByLabel('Request id').fill('nonsense');
  await page.keyboard.press('Enter');
  await textOf(page, '.explain').toContain('No recent request has this id');
});

it('filters and pages the stored timeline', async (context) => {
  const { page } = await openPage(context);
  const lb = await startAschPool({ chain: FLOWING });
  await fetch(`${lb.admin}/api/nodes/b/drain`, { method: 'POST' });
  for (let count = 0; count < 60; count++)
    lb.balancer.record({ kind: 'anomaly', message: `odd ${count}` });
  await page.goto(`${lb.admin}/#/timeline`);
  await textOf(page, '.events').toMatch(/^(?!.*drained).*odd 59/s);
  await page.getByRole('button', { name: 'Older' }).click();
  await textOf(page, '.events').toMatch(/odd 0\s.*b was drained/s);
  await page.getByLabel('Events shown').selectOption('Operations');
  await textOf(page, '.events').toMatch(/^(?!.*odd).*b was drained/s);
});

it('draws the capacity plan, and marks the hours that are short of nodes', async (context) => {
  const { page } = await openPage(context);
  const dir = scratchDir();
  storePast(dir, { days: 8, demand: (hour) => (hour >= 10 && hour < 12 ? 400 : 30) });
  const { nodes } = await startFleet(3, FLOWING);
  const pool = poolOf(nodes, { plan: { nodeCapacity: 100 } });
  const lb = await startBalancer({ dataDir: dir, pools: { main: pool } }, { dir });
  await lb.balancer.planner.refresh();
  await page.goto(`${lb.admin}/#/capacity`);
  await textOf(page, '[aria-label="Capacity plan"]').toContain('It is short of nodes from');
  const tones = await page
    .locator('.plan [data-tone]')
    .evaluateAll((all) => all.map((hour) => hour.getAttribute('data-tone')));
  expect([tones.length, tones[3], tones[10]]).toEqual([24, 'good', 'bad']);
});
