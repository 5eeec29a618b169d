import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { Clinic } from '../demo/clinic.js';
import { DemoFleet } from '../demo/demo-fleet.js';
import { inJson, inWords, type Narrator } from '../demo/narrator.js';
import { SCENES, stage } from '../demo/scenes.js';
import { durationOption } from '../flag-values.js';
import { untilStopped } from '../until-stopped.js';

const READ_EVERY_MS = 20;
const WRITE_EVERY_MS = 2000;
const LONGEST_SCENE_MS = 10_000;
const LINES_PER_SCENE = 4;

/** Plays the scenes in turn, and again for as long as there is time. */
async function play(
  fleet: DemoFleet,
  narrator: Narrator,
  duration: number,
  signal: AbortSignal,
): Promise<void> {
  const addresses = await fleet.start(signal);
  narrator.started(addresses);
  const clinic = new Clinic(addresses.listen);
  clinic.write();
  const timers = [
    setInterval(() => clinic.read(), READ_EVERY_MS),
    setInterval(() => clinic.write(), WRITE_EVERY_MS),
  ];
  const rounds = Math.ceil(duration / (SCENES.length * LONGEST_SCENE_MS));
  const lineMs = duration / (rounds * SCENES.length * LINES_PER_SCENE);
  try {
    for (let round = 0; round < rounds; round++) {
      for (const scene of SCENES) {
        stage(scene, fleet.nodes);
        narrator.scene(scene);
        for (let line = 0; line < LINES_PER_SCENE; line++) {
          await sleep(lineMs, undefined, { signal });
          narrator.count(scene, clinic.takeCount());
        }
      }
    }
  } finally {
    timers.forEach(clearInterval);
  }
}

export function register(program: Command): void {
  program
    .command('demo')
    .description('run simulated Asch nodes with real agents, the balancer and traffic')
    .addOption(durationOption('--duration', 'how long to run', '2m'))
    .option('--json', 'print JSON Lines: the addresses, then counts of answers')
    .action(async (options: { duration: number; json?: boolean }) => {
      const stopping = new AbortController();
      void untilStopped().then(() => stopping.abort());
      const fleet = new DemoFleet();
      try {
        await play(fleet, options.json ? inJson : inWords, options.duration, stopping.signal);
      } catch (error) {
        if (!stopping.signal.aborted) throw error;
      } finally {
        await fleet.stop();
      }
    });
}
