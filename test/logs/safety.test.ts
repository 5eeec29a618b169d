import { beforeAll, expect, test } from 'vitest';
import { VirtualFleet } from '../../bench/logs/virtual-fleet.js';
import { learn } from '../../src/logs/detection/learn.js';
import { findCycle } from '../../src/logs/live/cycle.js';
import { seededRandom } from '../../src/random.js';
import { learnOneLog, restartWith } from './learnt-fleet.js';

let state: Uint8Array;
beforeAll(async () => void (state = await learnOneLog()), 180_000);

const stamp = (time: number) => new Date(time).toISOString().slice(0, 22).replace('T', ' ');
const MALFORMED = '<error> accounts.js:63 () /api/accounts/open2 { SyntaxError: Unexpected end';

/** Has `a` write `lines(second)` as well as its own, and returns its highest penalty. */
async function worstPenalty(
  { fleet, a }: Awaited<ReturnType<typeof restartWith>>,
  seconds: number,
  lines: (second: number) => string[],
) {
  let worst = 0;
  for (let second = 0; second < seconds; second++) {
    a.extra = lines(second).reduce(
      (text, line) => `${text}${stamp(fleet.now + 990)} ${line}\n`,
      '',
    );
    await fleet.run(1);
    worst = Math.max(worst, a.assessment!.penalty!);
  }
  return worst;
}

test.each([
  ['one malformed POST', MALFORMED, 1000],
  ['a malformed POST every 20 s', MALFORMED, 20],
  ['a malformed POST in every slot', MALFORMED, 10],
  ['a malformed POST every second', MALFORMED, 1],
  ['a forged fatal line', '<fatal> app.js:1 () out of memory', 7],
  ['a forged step', '<debug> index.js:1 (d.saveChanges) BEGIN saveChanges ( serial = 1 )', 7],
  ['a routine rare line', 'INF creating state snapshot height=600 module=server', 30],
  ['a routine line that says Error', 'INF Error reconnecting to peer. Trying again tries=1', 30],
])('%s is reported, and costs nothing', async (_, line, every) => {
  const setup = await restartWith(state);
  expect(await worstPenalty(setup, 70, (second) => (second % every ? [] : [line]))).toBe(0);
  expect(setup.a.assessment!.anomalies).not.toEqual([]);
});

test('a rare line is not reported again after retraining', async () => {
  const setup = await restartWith(state, { train: learn });
  const snapshot = (second: number) => (second ? [] : ['INF creating state snapshot height=600']);
  expect(await worstPenalty(setup, 70, snapshot)).toBe(0);
  expect(await worstPenalty(setup, 10, snapshot)).toBe(0);
  expect(setup.a.assessment!.anomalies).toHaveLength(1);
}, 180_000);

test('a boot ends a penalty, and the catching up after it costs nothing', async () => {
  const setup = await restartWith(state);
  const { fleet, a, penalties } = setup;
  a.hung = true;
  await fleet.run(45);
  expect(penalties()[0]).toBeGreaterThan(0.4);
  a.hung = false;
  a.fault = 'skipped-step';
  const boot = 'loading opening binding checking mounting warming joining serving'.split(' ');
  const lines = (second: number) => (second ? [] : boot.map((verb) => `<info> ${verb}`));
  // The step never comes again, as when the node was restarted at another log level.
  expect(await worstPenalty(setup, 120, lines)).toBe(0);
});

test('a node that is drained or down is not blamed for its silence', async () => {
  const setup = await restartWith(state);
  setup.fleet.setCondition('a', false, '1.5.6');
  setup.a.hung = true;
  expect(await worstPenalty(setup, 60, () => [])).toBe(0);
  setup.fleet.setCondition('a', true, '1.5.6');
  setup.a.hung = false;
  expect(await worstPenalty(setup, 40, () => [])).toBe(0);
});

test('followers that fall silent with their forger are not blamed', async () => {
  const setup = await restartWith(state);
  for (const node of setup.fleet.nodes) node.hung = true;
  setup.fleet.setCondition('c', false, '1.5.6');
  expect(await worstPenalty(setup, 60, () => [])).toBe(0);
});

test('a log that is no longer written does not cost its node traffic for good', async () => {
  const { fleet, a, penalties } = await restartWith(state);
  fleet.nodes.splice(1);
  a.hung = true;
  await fleet.run(1300);
  expect(penalties()).toEqual([0]);
});

test('only what keeps a beat is part of the cycle', () => {
  const random = seededRandom(1);
  const entries = Array.from({ length: 40 }, (_, slot) => {
    const request = 10_000 * (slot + random());
    return [
      [1, 10_000 * slot],
      [2, 10_000 * slot + 5],
      [3, request],
      [4, request + 5],
    ] as const;
  })
    .flat()
    .sort((a, b) => a[1] - b[1]);
  const sequence = { templates: entries.map(([id]) => id), times: entries.map(([, time]) => time) };
  expect([...findCycle([sequence])]).toEqual([
    [1, { periodMs: 10_000, prompt: false }],
    [2, { periodMs: 10_000, prompt: true }],
  ]);
});

test('status warns of a log that yields no times, or next to no templates', async () => {
  const fleet = new VirtualFleet({ names: ['a'] });
  const a = fleet.nodes[0]!;
  a.hung = true;
  const events = Array.from({ length: 30 }, (_, offset) => ({ template: 10_001, offset }));
  fleet.watch.observe('a', { type: 'log', at: fleet.now, file: '/odd.log', events });
  await fleet.run(1);
  expect(a.assessment!.warnings).toEqual([
    expect.stringMatching(/^\/odd\.log: no times were read/),
    expect.stringMatching(/^\/odd\.log: every entry falls under one template/),
  ]);
});
