import { beforeAll, expect, test } from 'vitest';
import { FleetReplay } from './fleet-replay.js';

// The fixtures are extracts: hashes and column lists are cut short, and one request in ten is kept.
// The balancer is never told that a node is down or drained, so the logs alone must show a restart.
const replay = new FleetReplay();
const during = (node: string, from: string, to: string) =>
  replay.history[node]!.filter(({ clock }) => clock >= from && clock <= to);
const penalty = (...period: Parameters<typeof during>) =>
  Math.max(...during(...period).map((second) => second.penalty));
const reports = (...period: Parameters<typeof during>) =>
  during(...period).flatMap(({ anomalies }) => anomalies.map(({ message }) => message));

beforeAll(async () => {
  const logs = { a: ['a', 'a-side'], b: ['b', 'b-side'] };
  await replay.play(logs, '17:12:40', '17:18:30');
  replay.mayTrain = false;
  await replay.play(logs, '17:18:30', '17:28:30');
  await replay.play({ b: ['banned-b'] }, '17:07:16', '17:09:00');
}, 400_000);

test('ordinary use and the end of a round cost nothing', () => {
  expect(during('a', '17:19:00', '17:19:00')[0]!.note).toBe('main: watching; side: watching');
  expect(penalty('a', '17:12:40', '17:25:08')).toBe(0);
  expect(penalty('b', '17:12:40', '17:21:09')).toBe(0);
});

test('a malformed POST is reported, and costs nothing', () => {
  expect(reports('a', '17:20:34', '17:20:35')).toEqual([expect.stringContaining('(error)')]);
  expect(penalty('a', '17:20:34', '17:22:00')).toBe(0);
});

test('a paused node is found and penalised', () => {
  expect(reports('b', '17:21:09', '17:21:40').join()).toMatch(/none came/);
  expect(penalty('b', '17:21:09', '17:21:40')).toBeGreaterThan(0.4);
});

test.each([
  ['a', '17:25:08', '17:25:40', /none came.*show side/],
  ['b', '17:24:30', '17:24:41', /never held.*show main/],
])('the dead side chain of %s is found', (node, from, to, report) => {
  expect(reports(node, from, to)).toContainEqual(expect.stringMatching(report));
});

test.each([
  ['b', '17:24:42', '17:25:17'],
  ['b', '17:26:16', '17:28:30'],
  ['a', '17:26:11', '17:28:30'],
])('restarts and drains of %s from %s cost nothing', (...period) => {
  expect(penalty(...period)).toBe(0);
});

test('a follower that has banned its forger is found', () => {
  const onMain = (from: string, to: string) =>
    reports('b', from, to).filter((message) => message.includes('show main'));
  expect(onMain('17:07:45', '17:08:19')).toEqual([]);
  expect(onMain('17:08:20', '17:08:31')).not.toEqual([]);
});
