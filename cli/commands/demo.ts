import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { Clinic } from '../demo/clinic.js';
import { DemoFleet } from '../demo/demo-fleet.js';
import { inJson, inWords, type Narrator } from '../demo/narrator.js';
import { type Scene, SCENES, stage } from '../demo/scenes.js';
import { durationOption } from '../flag-values.js';
import { untilStopped } from '../until-stopped.js';

const READ_EVERY_MS = 20;
const WRITE_EVERY_MS = 2000;
/** A quicker beat than this would make the job too frequent to be learnt within its scene. */
const BEAT_MS = 2500;
const JOB_BEATS = 0.4;
const JUST_BEFORE_MS = 250;

const beatsPerLine = ({ job }: Scene): number => (job ? 2 : 1);

/** Plays the scenes in turn, and again for as long as there is time. */
async function play(
  fleet: DemoFleet,
  narrator: Narrator,
  duration: number,
  signal: AbortSignal,
): Promise<void> {
  const addresses = await fleet.start(signal);
  narrator.started(addresses, fleet.configFile);
  const clinic = new Clinic(addresses.listen);
  clinic.write();
  const timers = [
    setInterval(() => clinic.read(), READ_EVERY_MS),
    setInterval(() => clinic.write(), WRITE_EVERY_MS),
  ];
  const beats = SCENES.reduce((sum, scene) => sum + scene.lines * beatsPerLine(scene), 0);
  const rounds = Math.max(1, Math.floor(duration / (beats * BEAT_MS)));
  const beatMs = duration / (rounds * beats);
  // Each wait ends at a fixed time, so that the job keeps to its schedule.
  let due = performance.now();
  const wait = (ms: number): Promise<void> =>
    sleep(Math.max(0, (due += ms) - performance.now()), undefined, { signal });

  const playLine = async (scene: Scene): Promise<void> => {
    const lineMs = beatsPerLine(scene) * beatMs;
    await wait(lineMs / 2);
    const node = fleet.nodes.find(({ name }) => name === scene.job);
    node?.send({ type: 'stall', ms: JOB_BEATS * beatMs });
    const beforeJob = node && clinic.latestAnswers(JUST_BEFORE_MS);
    await wait(lineMs / 2);
    narrator.count(scene, { ...clinic.takeCount(), beforeJob });
  };

  try {
    for (let round = 0; round < rounds; round++) {
      for (const scene of SCENES) {
        stage(scene, fleet.nodes);
        narrator.scene(scene);
        for (let line = 0; line < scene.lines; line++) await playLine(scene);
      }
    }
    narrator.ended();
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
