import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { readState } from '../../agent/logs/state-file.js';
import { decodeSavedLog } from '../../src/logs/live/saved-log.js';
import { detectFile } from '../../src/logs/offline/detect-file.js';
import { readModelFile } from '../../src/logs/offline/model-file.js';
import { readEntries } from '../../src/logs/reading/read-entries.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { AschLog, type LogFault } from '../../src/simulator/logs/asch-log.js';
import { scratchDir } from '../support/cli.js';
import { restartWith } from './learnt-fleet.js';

// Each of these files was written by release 0.1.0.
const released = (name: string) =>
  fileURLToPath(new URL(`../fixtures/released/${name}`, import.meta.url));
const json = (name: string) => JSON.parse(readFileSync(released(name), 'utf8'));
const renamed = ({ chatter, ...rest }: { chatter: number[] }) => ({ ...rest, background: chatter });

test('log model file 1 opens whole, and finds what it found', async () => {
  const file = await readModelFile(released('log-model-1.json'));
  const { shapes, model } = json('log-model-1.json');
  expect(file).toEqual({ shapes, model: renamed(model) });

  const log = new AschLog({ seed: 2, start: Date.UTC(2027, 0, 1) });
  const faults: Record<number, LogFault> = {
    10: 'skipped-step',
    25: 'stalled-commit',
    40: 'unknown-error',
  };
  const lines = Array.from({ length: 60 }, (_, i) => log.nextBlock(faults[i])).flat();
  const path = join(scratchDir(), 'sick.log');
  writeFileSync(path, lines.map(({ text }) => text).join(''));
  const reasons = [];
  for await (const batch of detectFile(path, file))
    reasons.push(...batch.map(({ reason }) => reason));
  expect(reasons).toEqual(['unlikely', 'timing', 'unseen']);
});

test('agent state 1 opens whole, and each line keeps its id', async () => {
  const path = join(scratchDir(), 'logs-a.json');
  copyFileSync(released('agent-state-1.json'), path);
  const state = await readState(path);
  expect(state).toEqual(json('agent-state-1.json'));

  const miner = new TemplateMiner(state.shapes, true);
  const ids = [];
  for await (const batch of readEntries(released('agent-state-1.txt')))
    ids.push(...batch.map(({ message, level }) => miner.add(message, level)));
  expect(ids).toEqual([1, 2, 3, 3, 5, 6, 7, 8, 9]);
});

test("the balancer's saved log 1 opens whole, and is scored at once", async () => {
  const state = readFileSync(released('watched-log-1.json'));
  const { edition, model, journal, learntFrom } = json('watched-log-1.json');
  expect(decodeSavedLog(state)).toEqual({
    scope: edition,
    model: renamed(model),
    journal: renamed(journal),
    learntFrom,
  });
  const { fleet, a, penalties } = await restartWith(state);
  a.fault = 'skipped-step';
  await fleet.run(20);
  expect(penalties().map((penalty) => penalty > 0.3)).toEqual([true, false, false]);
});
