import { copyFileSync, mkdirSync, readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SavedState } from '../../balancer/consensus/saved-state.js';
import { tipAt } from '../../balancer/consensus/tip.js';
import { startFleet } from '../simulator/fleet.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { scratchDir } from '../support/cli.js';

const RELEASED = new URL('../fixtures/released/state-1.json', import.meta.url);

function withReleasedState() {
  const dir = scratchDir();
  const data = join(dir, 'chainvane-data');
  mkdirSync(data);
  copyFileSync(RELEASED, join(data, 'state.json'));
  return { dir, data };
}

test('the state that release 0.1.0 wrote opens whole, and is written back the same', async () => {
  const { data } = withReleasedState();
  const saved = new SavedState(data, () => expect.unreachable());
  expect([saved.servedTip('main/records')!.head.height, saved.isDrained('c')]).toEqual([60, true]);
  await saved.saveDrained('c', true);
  const read = (file: string | URL) => JSON.parse(readFileSync(file, 'utf8'));
  expect(read(join(data, 'state.json'))).toEqual(read(RELEASED));
});

test('a balancer that starts on that state keeps its heights and its drain', async () => {
  const { dir } = withReleasedState();
  const { nodes } = await startFleet(3, { forging: 'manual' });
  for (const node of nodes) node.records.lag(3);
  const { ask, node, served, eventKinds } = await startBalancer(
    { pools: { main: poolOf(nodes, { blockTime: '300ms' }) } },
    { dir },
  );
  expect([served(), served('records'), node('c').drained]).toEqual([100, 60, true]);
  expect((await ask('/api/chains/records/blocks/height')).status).toBe(503);
  for (const each of nodes) each.heal();
  await expect.poll(async () => (await ask('/api/chains/records/blocks/height')).height).toBe(60);
  expect(eventKinds().filter((kind) => /reorg|wrong-network|abandoned/.test(kind))).toEqual([]);
});

test('a file that cannot be written is reported once, and is written when it can be', async () => {
  const data = join(scratchDir(), 'data');
  const problems: string[] = [];
  const saved = new SavedState(data, (problem) => problems.push(problem));
  const tip = tipAt({ height: 7, id: 'seven' }, undefined);
  mkdirSync(join(data, 'state.json'), { recursive: true });
  await saved.saveServed('main/main', tip);
  await saved.saveServed('main/main', tip);
  expect([saved.isDurable, problems.length]).toEqual([false, 1]);
  rmdirSync(join(data, 'state.json'));
  await saved.saveDrained('a', true);
  expect([saved.isDurable, saved.problem]).toEqual([true, undefined]);
  expect(new SavedState(data, () => {}).servedTip('main/main')!.head.id).toBe('seven');
});
