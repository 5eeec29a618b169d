import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { systemClock } from '../../src/clock.js';
import { parseConfig } from '../../src/config/load-config.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { openPage } from '../support/browser.js';
import { runCli, scratchDir } from '../support/cli.js';
import { exportPath } from './read-export.js';
import { samplesOf, spiky, writeLoadCsv } from './support.js';

const backtest = (file: string, flags: string) => runCli(['backtest', file, ...flags.split(' ')]);

it("scores every origin of the last fifth, in the file's units", async () => {
  const file = join(scratchDir(), 'ramp.csv');
  const rows = Array.from({ length: 100 }, (_, t) => `${t},${10 * t}`);
  writeFileSync(file, `timestamp,requests\n${rows.join('\n')}`);
  const { stdout } = await backtest(
    file,
    '--model last-value --target requests --horizon 4 --period 5s --segments 2 --json',
  );
  const [result] = JSON.parse(stdout).results;
  expect(result).toMatchObject({ file, model: 'last-value', origins: 17, mae: 25, mse: 750 });
  expect(result.msse).toBe((15 ** 2 + 35 ** 2) / 2);
  // The value a period earlier is always 50 short.
  expect(result.q).toBeCloseTo((0.6 * (2 * 27.386)) / 77.386 + 0.4 * (50 / 75), 2);
});

it("prints a sorted table and a config for the winner, with a model's own flags", async () => {
  const file = writeLoadCsv(spiky(600));
  const { stdout } = await backtest(file, '--model last-value,ridge --lags 2');
  const [table, verdict, config] = stdout.trim().split('\n\n');
  const [, header, ...rows] = table.split('\n').map((line) => line.trim().split(/ +/));
  expect(header.join()).toBe('Model,Routing,Q,MAE,RMSE,MSE,MAPE,RMSPE,Time');
  expect(rows.map(([model]) => model)).toEqual(['ridge', 'last-value']);
  // With the job five steps back, two lags cannot see it coming.
  expect(Number(rows[0][1])).toBeGreaterThan(0.4);
  expect(verdict).toMatch(/^ridge wins.*To route by it:$/);
  const pools = 'pools: { main: { chain: asch, nodes: [{ name: a, url: "http://127.0.0.1:1" }] } }';
  expect(parseConfig(`${pools}\n${config}`, { file: 'test.yaml' }).health).toMatchObject({
    forecaster: 'ridge',
    options: { ridge: { lags: '2' } },
  });
});

it('does not advise leaving the default for a tie', async () => {
  const { stdout } = await backtest(writeLoadCsv(new Array(100).fill(0.5)), '--json');
  expect(JSON.parse(stdout).winner).toBe('lof-arima-bp');
});

it("reads each node of a balancer's stored history", async () => {
  const dataDir = scratchDir();
  const store = await HistoryStore.open({
    dataDir,
    clock: systemClock,
    onProblem: expect.unreachable,
  });
  const zigzag = Array.from({ length: 100 }, (_, t) => (t % 2 === 0 ? 0.25 : 0.75));
  for (const sample of samplesOf(zigzag)) store.addSample('a', sample);
  for (const sample of samplesOf(zigzag.fill(0.5))) store.addSample('b', sample);
  await store.close();

  const { stdout } = await backtest(dataDir, '--model last-value --json');
  expect(JSON.parse(stdout).results).toMatchObject([
    { node: 'a', mae: 0.25 },
    { node: 'b', mae: 0, q: 1 },
  ]);
  expect((await backtest(dataDir, '--node c')).stderr).toContain('Its nodes are a, b.');
});

it('scores rows that have no times, but asks for --step before it counts in time', async () => {
  const flags = '--model last-value --horizon 1 --test 0.5';
  const file = exportPath('vmstat.txt');
  expect((await backtest(file, flags)).stdout).toContain('confirm it on that');
  expect((await backtest(file, `${flags} --period 2s`)).stderr).toContain('Give --step');
  expect((await backtest(file, `${flags} --period 2s --step 1s`)).stdout).toContain('To route');
});

it.each([
  ['--model prophet', /no model "prophet"/],
  ['--horizon 30', /too few for a horizon of 30/],
  ['--segments 3', /--horizon must be one of 6, 12, 24/],
  ['--target qps', /no column "qps"/],
  ['--report /no/such/folder/report.html', /no such file or directory/],
])('refuses %s in words', async (flags, message) => {
  const { code, stdout, stderr } = await backtest(writeLoadCsv(spiky(100)), flags);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('    at ');
});

it('writes a report that plots with no network, and shows names as text', async (context) => {
  const file = writeLoadCsv(spiky(400), '<img src=x>.csv');
  const report = join(scratchDir(), 'report.html');
  await runCli(['backtest', file, '--model', 'last-value,ridge', '--report', report]);

  const { page, errors } = await openPage(context);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  const { href } = pathToFileURL(report);
  await page.goto(href);

  expect(await page.textContent('h2')).toBe(file);
  expect(await page.locator('.u-label').allTextContents()).toEqual([
    'time',
    'actual',
    'last-value',
    'ridge',
  ]);
  const drawing = () => page.locator('canvas').evaluate((canvas) => canvas.toDataURL());
  const furthest = await drawing();
  await page.selectOption('#ahead', 'nearest');
  await expect.poll(drawing).not.toBe(furthest);
  expect({ errors, requests }).toEqual({ errors: [], requests: [href] });
});

it("names the winner in the report, in dark mode, with Q on a phone's screen", async (context) => {
  const report = join(scratchDir(), 'report.html');
  await backtest(writeLoadCsv(spiky(400)), `--model last-value,arima-bp,ridge --report ${report}`);
  const viewport = { width: 360, height: 740 };
  const { page } = await openPage(context, { viewport, colorScheme: 'dark' });
  await page.goto(pathToFileURL(report).href);

  const scores = (await page.locator('.scroll td:nth-child(2)').allTextContents()).map(Number);
  expect(scores).toHaveLength(3);
  expect(scores).toEqual(scores.toSorted((a, b) => a - b));
  const best = await page.locator('.scroll td').first().textContent();
  expect(best).not.toBe('last-value');
  expect(await page.textContent('.winner pre')).toBe(`health:\n  forecaster: ${best}`);
  const q = await page.getByRole('columnheader', { name: 'Q', exact: true }).boundingBox();
  expect(q.x + q.width).toBeLessThan(viewport.width);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(viewport.width);
  const background = await page.evaluate<string>('getComputedStyle(document.body).backgroundColor');
  expect(Math.max(...background.match(/\d+/g).map(Number))).toBeLessThan(64);
});
