import { autoOptions } from './auto/options.js';
import { liveOptions } from './neural/live/options.js';
import { trainingOptions } from './neural/options.js';
import { MODEL_FLAGS } from './registry.js';

const optionFor = (flag: string): string =>
  flag.replace(/^--(no-)?| .*/g, '').replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** Every option that some built-in forecaster reads. They share one list, as `auto` hands its on. */
export const FORECASTER_OPTIONS = [
  ...new Set([
    ...MODEL_FLAGS.map(({ flag }) => optionFor(flag)),
    ...[autoOptions, liveOptions, trainingOptions].flatMap(({ shape }) => Object.keys(shape)),
  ]),
];
