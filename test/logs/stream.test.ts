import { expect, test } from 'vitest';
import { Detector } from '../../src/logs/detection/detector.js';
import { learn } from '../../src/logs/detection/learn.js';
import { seededRandom } from '../../src/random.js';

// As in bitcoind's log, a block is checked by the same steps (2, 3, 4) when it is made and connected.
const BLOCK = [1, 2, 3, 4, 5, 6, 2, 3, 4, 7, 8, 9];
const TRANSACTION = [20, 21, 22];

/** Each piece of work starts after a random wait. `change` may alter its steps and their gaps. */
function logOf(
  seed: number,
  works: number,
  maxWaitMs: number,
  change: (steps: number[], work: number) => number[] = (steps) => steps,
  gapMs: (work: number) => number = () => 3,
) {
  const random = seededRandom(seed);
  const log = { templates: [] as number[], times: [] as number[], works: [] as number[] };
  let time = 0;
  for (let work = 0; work < works; work++) {
    time += 200 + Math.round(random() * maxWaitMs);
    const isBlock = random() < 0.6 || work % 4 === 3;
    for (const template of change(isBlock ? BLOCK : TRANSACTION, work)) {
      log.templates.push(template);
      log.times.push((time += gapMs(work)));
      log.works.push(work);
    }
  }
  return log;
}

const trained = learn({ sequences: [logOf(1, 200, 5000)], sessions: false });

/** The pieces of work in which something is found. */
async function found({ templates, times, works }: ReturnType<typeof logOf>, by?: string) {
  const detector = new Detector<number>(await trained);
  const track = {};
  templates.forEach((template, i) => detector.push(track, { template, time: times[i] }, works[i]!));
  const anomalies = detector.flush().filter(({ anomaly }) => !by || anomaly.by === by);
  detector.dispose();
  return [...new Set(anomalies.map(({ place }) => place))];
}

test('work that starts at random raises no alarm', { timeout: 180_000 }, async () => {
  expect(await found(logOf(2, 400, 7000))).toEqual([]);
});

test('each of 30 deleted lines is found', { timeout: 180_000 }, async () => {
  const cut = (steps: number[], work: number) =>
    work % 4 === 3 ? steps.toSpliced((work >> 2) % (steps.length - 1), 1) : steps;
  const works = await found(logOf(3, 120, 5000, cut));
  expect(works.filter((work) => work % 4 === 3)).toHaveLength(30);
});

test('the network finds what no pair or gap shows', { timeout: 180_000 }, async () => {
  const skip = (steps: number[], work: number) => (work === 7 ? steps.toSpliced(4, 5) : steps);
  const slow = (work: number) => (work === 19 ? 400 : 3);
  const log = logOf(4, 24, 5000, skip, slow);
  expect(await found(log, 'network')).toEqual(expect.arrayContaining([7, 19]));
  expect(await found(log, 'lookup')).toEqual([]);
});
